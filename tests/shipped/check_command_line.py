"""Each build's command line gives what the source gives. FITWRIGHT_PROGRAM names a build to check instead."""

import json
import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from PyInstaller.archive.readers import CArchiveReader

from engine import cli, examples
from engine.document.project import save_project
from scripts.notices import KEPT_TEXTS, NOTICES
from tests.shipped.desktop import EXAMPLES, ROOT, Command, bare_environment

OTHER = os.environ.get("FITWRIGHT_PROGRAM")


@pytest.fixture(params=["native"] if OTHER else ["native", "windows"])
def command(request, tmp_path):
    if OTHER:
        return Command([Path(OTHER).resolve()], dict(os.environ))
    if request.param == "windows":
        return request.getfixturevalue("windows").command_line
    return Command([request.getfixturevalue("program")], bare_environment(tmp_path))


def numbers(value, path=""):
    """Every number in a result, by its path, but for estimates that the data do not determine."""
    if isinstance(value, dict) and value.keys() >= {"estimate", "se"} and value["se"] is None:
        value = value | {"estimate": None}
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: number for key, item in items for at, number in numbers(item, f"{path}/{key}").items()}
    return {path: float(value)} if isinstance(value, int | float) else {}


def is_only_limit(path, found):
    """Whether this is the finite limit of an interval that is open at its other end."""
    owner, _, key = path.rpartition("/")
    return key in ("lower", "upper") and not {f"{owner}/lower", f"{owner}/upper"} <= found.keys()


def assert_as_from_source(command, *arguments):
    with redirect_stdout(StringIO()) as printed:
        assert cli.run([*map(str, arguments), "--json"]) == 0
    expected = numbers(json.loads(printed.getvalue()))
    # Another system's libraries round otherwise, and so its searches stop at other points: most of all
    # those for the limit of an interval that has an open end.
    assert numbers(command.result(*arguments)) == {
        path: pytest.approx(number, rel=1e-2 if is_only_limit(path, expected) else 1e-4, abs=1e-6)
        for path, number in expected.items()
    }


@pytest.mark.parametrize("example", examples.EXAMPLES, ids=lambda example: example.title)
def test_every_example_is_fitted(command, tmp_path, example):
    save_project(example.document(), project := tmp_path / "example.fitwright")
    one_of_each_kind = {analysis.model.kind_folder: analysis for analysis in reversed(example.analyses)}
    for analysis in one_of_each_kind.values():
        assert_as_from_source(command, "fit", project, "--model", analysis.name)


@pytest.mark.parametrize(
    "arguments",
    [
        ("fit", "links.csv", "z ~ x", "--family", "gaussian", "--link", "log", "--rows"),
        ("fit", "power.csv", "y = a*x/(b + x)", "--bound", "b=0:1"),
        ("distribution", "tips.csv", "tip"),
        ("inspect", "tips.xlsx"),
    ],
)
def test_results_are_those_from_source(command, arguments):
    subcommand, name, *rest = arguments
    assert_as_from_source(command, subcommand, EXAMPLES / name, *rest)


def test_redirected_output_keeps_its_letters(command, tmp_path):
    data = shutil.copy(EXAMPLES / "tips.csv", tmp_path / "μέτρα.csv")
    assert "σ" in command.output("fit", data, "tip ~ order")
    refused = command.run("fit", data, "tip ~ λ")
    assert (refused.returncode, "λ" in refused.stderr) == (2, True)


@pytest.mark.parametrize("n_rows", [10, 600_000])  # a large file goes through pandas
def test_it_starts_itself_to_read_spss_files(command, tmp_path, n_rows):
    path = tmp_path / "trial.sav"
    frame = pd.DataFrame({"arm": [1, 2] * (n_rows // 2), "y": range(n_rows)})
    pyreadstat.write_sav(frame, path, variable_value_labels={"arm": {1: "placebo", 2: "drug"}})
    assert command.result("inspect", path)["n_rows"] == n_rows


def test_every_module_is_bundled(command):
    """Kinds of model and their forms are imported by name."""
    bundled = CArchiveReader(str(command.start[-1])).open_embedded_archive("PYZ.pyz").toc
    files = (file.relative_to(ROOT) for top in ("engine", "gui") for file in (ROOT / top).rglob("*.py"))
    modules = {".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files}
    assert not modules - set(bundled)


def test_nothing_that_fitwright_imports_was_trimmed_away(command):
    system = "windows" if command.start[-1].suffix == ".exe" else sys.platform
    lines = (ROOT / "build" / system / "build" / "warn-build.txt").read_text("utf-8").splitlines()
    left_out = [line for line in lines if line.startswith("excluded module")]
    assert left_out
    assert not [line for line in left_out if re.search(r"(by|,) (engine|gui)\.", line)]


def test_the_notices_hold_whole_licences(command):
    notices = next(command.start[-1].parent.parent.rglob(NOTICES)).read_text("utf-8")
    assert all(text.read_text("utf-8") in notices for text in KEPT_TEXTS.iterdir())
    sections = {section.split()[0].lower(): section for section in notices.split("=" * 100)}
    for name in ("python", "numpy", "scipy", "pyqtgraph", "python-docx", "lxml", "pyreadstat", "qtawesome"):
        assert "warrant" in sections[name].lower()
