import os
from pathlib import Path

import pytest

from engine.files import ChangedOnDisk, remove_drafts, replacing
from engine.problems import Refusal


def test_a_save_clears_only_its_own_abandoned_drafts(tmp_path):
    abandoned, busy, foreign = (
        tmp_path / name
        for name in (".a[1].fitwright-0123abcd.tmp", ".a[1].fitwright-4567abcd.tmp", ".a[1].0123abcd.tmp")
    )
    for path in (abandoned, busy, foreign):
        path.touch()
    for path in (abandoned, foreign):
        os.utime(path, (0, 0))
    with replacing(tmp_path / "a[1]") as file:
        file.write(b"new")
    assert set(tmp_path.iterdir()) == {tmp_path / "a[1]", busy, foreign}


def test_a_file_that_changes_during_the_writing_is_left_alone(tmp_path):
    with pytest.raises(ChangedOnDisk), replacing(path := tmp_path / "a"):
        path.write_text("theirs")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "theirs")


def hold(monkeypatch, method, times):
    """Make a method of Path fail at first, as it does on Windows while another program has the file open."""
    error, usual = PermissionError(13, "Access denied"), getattr(Path, method)
    error.winerror, errors = 5, [error] * times

    def held(*arguments):
        if errors:
            raise errors.pop()
        return usual(*arguments)

    monkeypatch.setattr(Path, method, held)
    monkeypatch.setattr("engine.files.RETRY_SECONDS", (0, 0))


def test_a_file_that_excel_holds_is_named_as_such_and_no_draft_stays(tmp_path, monkeypatch):
    (path := tmp_path / "a.xlsx").write_text("old")
    hold(monkeypatch, "replace", 99)
    hold(monkeypatch, "unlink", 1)
    with pytest.raises(Refusal, match="open in another program"), replacing(path) as file:
        file.write(b"new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_save_outlasts_a_virus_scanner(tmp_path, monkeypatch):
    hold(monkeypatch, "replace", 2)
    with replacing(tmp_path / "a") as file:
        file.write(b"new")
    assert (tmp_path / "a").read_text() == "new"


def test_a_process_can_end_in_the_middle_of_a_write_without_a_trace(tmp_path):
    writing = replacing(tmp_path / "a")
    writing.__enter__().write(b"half")
    remove_drafts()
    assert not list(tmp_path.iterdir())
