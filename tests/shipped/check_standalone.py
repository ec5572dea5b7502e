"""The Linux archive, unpacked somewhere else and used with no Python at hand."""

import shutil
import subprocess

import docx
import pytest
from pypdf import PdfReader

from tests.shipped.desktop import EXAMPLES, Command, Desktop, bare_environment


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
            desktop.export_figure(tmp_path / name)
        desktop.summon("ctrl+s", "Save the project")
        desktop.save_as(project)
        desktop.await_title("tips.fitwright – Fitwright")
        desktop.quit()
    with Desktop(tmp_path, program, project) as desktop:
        desktop.await_title("tips.fitwright – Fitwright")
        desktop.export_report(tmp_path / "again.html")
        desktop.export_report(tmp_path / "again.docx")
        desktop.summon("F1", "Fitwright Help")

    command = Command([program], bare_environment(tmp_path))
    line, glm, curve = (command.result("fit", project, "--model", f"Model {n}") for n in (1, 2, 3))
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


def test_the_desktop_entry(program, tmp_path):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    subprocess.run([program.with_name("add-to-desktop")], env=environment, check=True)
    entry = (tmp_path / ".local/share/applications/fitwright.desktop").read_text("utf-8")
    assert f'Exec="{program}" %f' in entry
