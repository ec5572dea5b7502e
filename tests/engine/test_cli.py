import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import resources
from engine import cli
from engine.document.project import save_project
from tests.engine.helpers import document, fit, survey

EXAMPLES = resources.FOLDER / "examples"
TIPS = str(EXAMPLES / "tips.csv")


def run_json(capsys, *arguments):
    assert cli.run([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_worked_example(capsys, tmp_path):
    (tmp_path / "new.csv").write_text("order\n10\n20\n")
    found = run_json(
        capsys,
        "fit",
        TIPS,
        "tip ~ order",
        "--against",
        "tip ~ 1",
        "--predict",
        str(tmp_path / "new.csv"),
        "--rows",
    )
    assert [round(row["estimate"], 3) for row in found["parameters"]] == [0.559, 0.143]
    assert round(found["comparison"]["statistic"], 3) == 139.549
    assert found["predictions"][0]["fit"] == pytest.approx(0.5591 + 1.4262, abs=1e-3)
    assert sum(found["rows"]["leverage"]) == pytest.approx(2)


def test_text_reports(capsys):
    assert (
        cli.run(["fit", TIPS, "tip = a*order^b", "--against", "tip = a*order", "--rows"])
        == cli.run(["inspect", TIPS])
        == 0
    )
    text = capsys.readouterr().out
    assert "profile likelihood" in text and "50 rows, 2 columns" in text


def test_a_saved_model_is_refitted_with_its_exclusions(capsys, tmp_path):
    frame, path = survey(), tmp_path / "work.fitwright"
    save_project(document(frame, "y ~ x", "y ~ z", excluded=np.array([0, 1])), path)
    found = run_json(capsys, "fit", str(path), "--model", "Model 2")
    assert (found["n"], found["n_excluded"]) == (118, 2)
    assert found["deviance"] == pytest.approx(fit(frame[2:], "y ~ z").fit.likelihood.deviance)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tip ~ bill"], "bill"),
        ([], "Give a model"),
        (["tip ~ order", "--level", "95"], "between 0 and 1"),
        (["tip ~ order", "--start", "a=1"], "does not apply"),
        (["tip ~ order", "--against", "tip ~ poly(order, 2)"], "smaller"),
        (["tip = a*order", "--start", "a=one"], "must be a number"),
        (["tip ~ order", "--predict", str(EXAMPLES / "line.csv")], "order"),
    ],
)
def test_a_refusal_is_one_message_and_status_two(capsys, arguments, words):
    assert cli.run(["fit", TIPS, *arguments]) == 2
    output = capsys.readouterr()
    assert words in output.err and output.err.count("\n") == 1 and not output.out


def test_redirected_output_is_utf8_whatever_the_code_page(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert cli.run(["fit", TIPS, "tip ~ order"]) == 0
    assert "σ" in written.getvalue().decode("utf-8")


def test_a_plain_fit_imports_neither_qt_nor_libraries_that_it_does_not_use():
    unused = {"PySide6", "chardet", "orjson", "scipy.optimize", "scipy.sparse", "scipy.stats", "xlsxwriter"}
    script = (
        f"import sys, main; main.main(['fit', {TIPS!r}, 'tip ~ order'])\n"
        f"assert not {unused} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(resources.FOLDER).parent, check=True, capture_output=True
    )


def test_a_reader_that_closes_the_pipe_causes_no_traceback():
    root, tips = Path(__file__).parents[2], resources.FOLDER / "examples" / "tips.csv"
    command = [sys.executable, root / "main.py", "fit", tips, "tip ~ order"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("y ~ x", ["--family", "poisson", "--method", "ml"], "by maximum likelihood"),
        ("y ~ x", ["--family", "binomial", "--method", "reml"], "by maximum likelihood"),
        ("y ~ x", ["--family", "poisson", "--event", "0"], "An event is a level"),
        ("y = a + b*x", ["--share", "b"], "--group"),
    ],
)
def test_an_option_that_can_have_no_effect_is_refused(capsys, tmp_path, model, options, message):
    (tmp_path / "data.csv").write_text("x,y\n1,0\n2,1\n3,0\n4,1\n")
    assert cli.run(["fit", str(tmp_path / "data.csv"), model, *options]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("lower", [0, 1])
def test_the_event_of_a_response_in_numbers_can_be_the_lower(lower):
    frame = {"y": np.array([0, 1, 1, 1] * 2) + lower}
    for event, odds in ((lower, 1 / 3), (lower + 1, 3)):
        found = fit(frame, "y ~ 1", family="binomial", event=str(event))
        assert np.exp(found.fit.estimates.values) == pytest.approx([odds])
