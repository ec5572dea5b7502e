import os

from engine.files import replacing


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
