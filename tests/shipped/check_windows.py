"""The Windows installer under Wine: install, do a whole job, upgrade and uninstall."""

import shutil

import docx
import pytest
from pypdf import PdfReader

from scripts import wine
from tests.shipped.desktop import EXAMPLES, newest, wait_for
from tests.shipped.windows import windows_path

COPY_AND_QUIT = """
from gui import application
running = application.Application([])
running.clipboard().setText("kept")
application._exit_promptly(running, 0)
"""
# Wine forgets the clipboard when its last program ends, so this one runs the other.
RUN_AND_PASTE = """
import ctypes, subprocess, sys
user = ctypes.windll.user32
user.GetDesktopWindow()
subprocess.run([sys.executable, "-c", sys.argv[1]], check=True)
user.GetClipboardData.restype = ctypes.c_wchar_p
while not user.OpenClipboard(None):  # Wine's own clipboard manager may have it open
    pass
print(user.GetClipboardData(13))  # CF_UNICODETEXT
"""


def test_a_whole_job_from_the_start_menu(windows, tmp_path):
    project, workbook = tmp_path / "my tips.fitwright", shutil.copy(EXAMPLES / "tips.xlsx", tmp_path)
    with windows.open(windows.shortcut) as desktop:
        desktop.await_title("Fitwright")
        desktop.summon("ctrl+o", "Open data or a project")
        desktop.type(windows_path(workbook))
        desktop.await_title("tips.xlsx – Fitwright")
        desktop.export_report(tmp_path / "report.pdf")
        for name in ("figure.svg", "figure.tif"):  # TIFF needs a plug-in of Qt's
            desktop.export_figure(tmp_path / name)
        desktop.summon("ctrl+s", "Save the project")
        desktop.save_as(project)
        desktop.await_title("my tips.fitwright – Fitwright")
        desktop.quit()
    with windows.open(project) as desktop:
        desktop.await_title("my tips.fitwright – Fitwright")
        desktop.export_report(tmp_path / "report.docx")
        desktop.await_title("my tips.fitwright – Fitwright")
        desktop.quit()

    slope = windows.command_line.result("fit", project)["parameters"][1]["estimate"]
    assert slope == pytest.approx(0.1426, abs=1e-4)
    assert "0.1426" in "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    assert docx.Document(tmp_path / "report.docx").inline_shapes
    assert (tmp_path / "figure.tif").read_bytes().startswith(b"II*")
    assert ">order</text>" in (tmp_path / "figure.svg").read_text("utf-8")
    assert not list(windows.local.glob("Microsoft/Windows/Fonts/*"))


def test_what_was_copied_outlives_the_program(windows):
    python = wine.PYTHON / "python.exe"
    assert windows.wine.output(python, "-c", RUN_AND_PASTE, COPY_AND_QUIT).strip() == "kept"


def test_an_upgrade_and_an_uninstall_leave_only_the_users_files(windows):
    (stale := windows.folder / "_internal" / "older.dll").touch()
    (own := windows.folder / "mine.fitwright").touch()
    with windows.open(windows.folder / "fitwright.exe") as desktop:
        desktop.await_title("Fitwright")
        assert windows.wine.run(newest("*-setup.exe"), "/S").returncode  # not while it is running
        assert stale.exists()
        desktop.quit()
    windows.install()
    assert not stale.exists() and own.exists()
    assert "uninstall.exe" in windows.registered()

    windows.uninstall()
    wait_for(lambda: list(windows.folder.iterdir()) == [own], "the uninstaller")
    assert not windows.shortcut.exists()
    assert (windows.local / "Fitwright" / "settings.ini").exists()
