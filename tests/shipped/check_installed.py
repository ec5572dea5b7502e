"""Installed outside the checkout, from a wheel and from a git URL. FITWRIGHT_PYTHON names another Python."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.shipped.desktop import ROOT, Desktop


def pip(environment, *arguments):
    subprocess.run([environment / "bin" / "pip", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([os.environ.get("FITWRIGHT_PYTHON", sys.executable), "-m", "venv", folder], check=True)
    return folder


def from_wheel(environment, folder):
    pip(environment, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def from_git(_, folder):
    """A repository of the files as they are now, committed or not."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv*", "build", "dist", ".*cache"))
    author = ["-c", "user.name=Check", "-c", "user.email=check@example.org"]
    for command in (["init", "--quiet"], ["add", "."], [*author, "commit", "--quiet", "--message", "All"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_the_window_opens_with_its_examples_and_help(environment, spots, tmp_path, source):
    pip(environment, "uninstall", "--yes", "fitwright")
    pip(environment, "install", source(environment, tmp_path / "source"))
    shutil.rmtree(tmp_path / "source")
    with Desktop(tmp_path, environment / "bin" / "fitwright") as desktop:
        desktop.await_title("Fitwright")
        desktop.click(*spots["Tips"])
        desktop.await_title("tips.xlsx – Fitwright")
        desktop.export_report(tmp_path / "report.html")
        desktop.summon("F1", "Fitwright Help")
    assert "0.1426" in (tmp_path / "report.html").read_text("utf-8")
    (manual,) = environment.glob("lib/*/site-packages/resources/help")
    assert (manual / "first-analysis.md").exists() and (manual / "images" / "fit.png").exists()
