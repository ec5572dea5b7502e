"""Writing files so that a crash or a full disk never damages an earlier version."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.wording import quoted


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.tmp")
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
