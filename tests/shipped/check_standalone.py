"""The packed application, unpacked somewhere else and used with no Python at hand."""

import json
import re
import shutil
import subprocess
import sys

import docx
import pandas as pd
import pyreadstat
import pytest
from pypdf import PdfReader

from tests.shipped.desktop import ROOT, Desktop, bare_environment

EXAMPLES = ROOT / "resources" / "examples"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved here é")
    archive = max((ROOT / "dist").glob("*.tar.gz"), key=lambda path: path.stat().st_mtime)
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    return folder / "fitwright" / "fitwright"


def result(home, *command):
    return json.loads(subprocess.check_output([*command, "--json"], env=bare_environment(home)))


def test_a_whole_job_by_keys_and_mouse(program, spots, tmp_path):
    project = tmp_path / "tips.fitwright"
    with Desktop(tmp_path, program) as desktop:
        desktop.await_title("Fitwright")
        desktop.summon("ctrl+o", "Open data or a project")
        desktop.type(shutil.copy(EXAMPLES / "tips.xlsx", tmp_path))
        desktop.await_title("tips.xlsx – Fitwright")
        desktop.keys("ctrl+d")
        desktop.await_title("tips.xlsx* – Fitwright")
        desktop.click(*spots["GLM"])
        desktop.keys("ctrl+m")
        desktop.await_title("tips.xlsx* – Fitwright")
        desktop.click(*spots["formula"])
        desktop.type("tip = a*order^b + c")
        desktop.export_report(tmp_path / "report.pdf")
        for name in ("figure.svg", "figure.tif"):  # TIFF needs a plug-in of Qt's
            desktop.summon("ctrl+e", "Export plot")
            desktop.keys("alt+s")
            desktop.await_title("Save the plot")
            desktop.save_as(tmp_path / name)
        desktop.summon("ctrl+s", "Save the project")
        desktop.save_as(project)
        desktop.await_title("tips.fitwright – Fitwright")
        desktop.quit()
    with Desktop(tmp_path, program, project) as desktop:
        desktop.await_title("tips.fitwright – Fitwright")
        desktop.export_report(tmp_path / "again.html")
        desktop.export_report(tmp_path / "again.docx")
        desktop.summon("F1", "Fitwright Help")

    line, glm, curve = (result(tmp_path, program, "fit", project, "--model", f"Model {n}") for n in (1, 2, 3))
    assert line["parameters"][1]["estimate"] == pytest.approx(0.1426, abs=1e-4)
    assert (glm["intervals"], glm["sigma"]) == ("profile", None)  # as of a gamma model
    assert [parameter["name"] for parameter in curve["parameters"]] == ["a", "b", "c"]
    power = f"{curve['parameters'][1]['estimate']:.4f}"
    assert power in "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    assert power in (tmp_path / "again.html").read_text("utf-8")
    word = docx.Document(tmp_path / "again.docx")
    assert any(power in cell.text for table in word.tables for row in table.rows for cell in row.cells)
    assert word.inline_shapes
    assert (tmp_path / "figure.tif").read_bytes().startswith(b"II*")
    assert ">order</text>" in (tmp_path / "figure.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ("fit", "links.csv", "z ~ x", "--family", "gaussian", "--link", "log", "--rows"),
        ("fit", "power.csv", "y = a*x/(b + x)", "--bound", "b=0:1"),
        ("fit", "tips.csv", "tip ~ order", "--errors", "laplace"),
        ("distribution", "tips.csv", "tip"),
        ("inspect", "tips.xlsx"),
    ],
)
def test_results_are_those_from_source(program, tmp_path, arguments):
    command, name, *rest = arguments
    job = command, EXAMPLES / name, *rest
    assert result(tmp_path, program, *job) == result(tmp_path, sys.executable, ROOT / "main.py", *job)


@pytest.mark.parametrize("n_rows", [10, 600_000])  # a large file goes through pandas
def test_it_starts_itself_to_read_spss_files(program, tmp_path, n_rows):
    path = tmp_path / "trial.sav"
    frame = pd.DataFrame({"arm": [1, 2] * (n_rows // 2), "y": range(n_rows)})
    pyreadstat.write_sav(frame, path, variable_value_labels={"arm": {1: "placebo", 2: "drug"}})
    assert result(tmp_path, program, "inspect", path)["n_rows"] == n_rows


def test_nothing_that_fitwright_imports_was_trimmed_away():
    lines = (ROOT / "build" / "build" / "warn-build.txt").read_text("utf-8").splitlines()
    left_out = [line for line in lines if line.startswith("excluded module")]
    assert left_out
    assert not [line for line in left_out if re.search(r"(by|,) (engine|gui)\.", line)]


def test_notices_and_desktop_entry(program, tmp_path):
    notices = program.with_name("THIRD-PARTY-NOTICES.txt").read_text("utf-8")
    assert all(f"\n{name} " in notices for name in ("pyqtgraph", "python-docx", "lxml", "pyreadstat"))
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    subprocess.run([program.with_name("add-to-desktop")], env=environment, check=True)
    entry = (tmp_path / ".local/share/applications/fitwright.desktop").read_text("utf-8")
    assert f'Exec="{program}" %f' in entry
