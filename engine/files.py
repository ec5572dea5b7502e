"""Writing files so that a crash or a full disk never damages an earlier version."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.wording import quoted

ABANDONED_SECONDS = 3600


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    stem = f".{target.name[:100]}.fitwright-"
    draft = target.with_name(f"{stem}{uuid.uuid4().hex[:8]}.tmp")
    _sweep(target.parent, stem)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        checkpoint()
        draft.replace(target)
    except OSError as error:
        raise Refusal(f"{quoted(target.name)} could not be written: {error.strerror or error}.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def _sweep(folder: Path, stem: str) -> None:
    """Remove what a killed process left. A recent draft may belong to one that is still writing."""
    with suppress(OSError):
        for draft in folder.glob(f"{glob.escape(stem)}????????.tmp"):
            if draft.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                draft.unlink()
