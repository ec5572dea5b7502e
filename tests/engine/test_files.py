import os

import pytest

from engine.files import ChangedOnDisk, remove_drafts, replacing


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


def test_a_process_can_end_in_the_middle_of_a_write_without_a_trace(tmp_path):
    writing = replacing(tmp_path / "a")
    writing.__enter__().write(b"half")
    remove_drafts()
    assert not list(tmp_path.iterdir())
