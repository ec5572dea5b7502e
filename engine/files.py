"""Writing files so that a crash or a full disk never damages an earlier version."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.wording import quoted

ABANDONED_SECONDS = 3600
RETRY_SECONDS = (0.05, 0.15, 0.4)
Stamp = tuple[int, ...]

_open_drafts: dict[Path, BinaryIO] = {}


class ChangedOnDisk(Refusal):
    """Something else has written to the file that was to be replaced."""


def stamp_of(path: Path) -> Stamp | None:
    """A value that changes whenever the file is written; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def check_unchanged(path: Path, stamp: Stamp | None) -> None:
    if stamp_of(path) not in (stamp, None):
        raise ChangedOnDisk(f"{quoted(path.name)} has been changed by another window or program.")


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    stem = f".{target.name[:100]}.fitwright-"
    draft = target.with_name(f"{stem}{uuid.uuid4().hex[:8]}.tmp")
    _sweep(target.parent, stem)
    stamp = stamp_of(target)
    checkpoint()
    try:
        if stamp and _is_read_only(target):  # a rename would replace it all the same
            raise Refusal(f"{quoted(target.name)} is read-only. Save under another name.")
        with draft.open("xb") as file:
            _open_drafts[draft] = file
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        checkpoint()
        check_unchanged(target, stamp)
        _replace(draft, target)
    except OSError as error:
        raise Refusal(f"{quoted(target.name)} could not be written: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):  # it has been renamed, or a later save will sweep it away
            _with_retries(draft.unlink)
        _open_drafts.pop(draft, None)


def remove_drafts() -> None:
    """For a process that is about to end without waiting for the threads that are still writing."""
    for draft, file in list(_open_drafts.items()):
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    try:
        _with_retries(lambda: draft.replace(target))
    except PermissionError as error:
        # The folder took the draft and the file is not read-only, so on Windows the file is in use.
        if getattr(error, "winerror", None) and target.is_file():
            raise Refusal(
                f"{quoted(target.name)} is open in another program, such as Excel. "
                "Close it there, or save under another name."
            ) from error
        raise


def _with_retries(change: Callable[[], object]) -> None:
    """On Windows, a virus scanner or indexer holds a new file for a moment."""
    for pause in RETRY_SECONDS:
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()


def _is_read_only(path: Path) -> bool:
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)  # root has access to everything


def _sweep(folder: Path, stem: str) -> None:
    """Remove what a killed process left. A recent draft may belong to one that is still writing."""
    with suppress(OSError):
        for draft in folder.glob(f"{glob.escape(stem)}????????.tmp"):
            if draft.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                draft.unlink()
