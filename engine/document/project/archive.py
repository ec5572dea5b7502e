"""The parts of a project that grow with the rows. They move in pieces, so that a job can be cancelled."""

import json
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from engine.progress import checkpoint

PIECE_BYTES = 2**22
LEVELS_PER_LINE = 10_000


class Damaged(ValueError):
    """The project does not follow the format. The message completes the words "it is damaged:"."""


class Writer:
    def __init__(self, archive: ZipFile, expected_bytes: int) -> None:
        self._archive = archive
        self._expected_bytes = max(expected_bytes, 1)
        self._written_bytes = 0
        self._members: dict[int, str] = {}  # tables share most of their columns, which are stored once

    def array(self, values: NDArray[Any], dtype: str) -> str:
        if id(values) not in self._members:
            name = self._members[id(values)] = f"arrays/{len(self._members)}"
            step = PIECE_BYTES // 8
            with self._archive.open(name, "w", force_zip64=True) as member:
                for start in range(0, len(values), step):
                    checkpoint(min(self._written_bytes / self._expected_bytes, 1))
                    piece = np.ascontiguousarray(values[start : start + step], dtype)
                    self._written_bytes += member.write(piece.view(np.uint8).data)
        return self._members[id(values)]

    def levels(self, levels: tuple[str, ...]) -> str:
        if id(levels) not in self._members:
            name = self._members[id(levels)] = f"levels/{len(self._members)}"
            with self._archive.open(name, "w", force_zip64=True) as member:
                for start in range(0, len(levels), LEVELS_PER_LINE):
                    checkpoint()
                    member.write(json.dumps(levels[start : start + LEVELS_PER_LINE]).encode() + b"\n")
        return self._members[id(levels)]


class Reader:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._total_bytes = max(sum(member.file_size for member in archive.infolist()), 1)
        self._read_bytes = 0
        self._arrays: dict[tuple[str, str], NDArray[Any]] = {}
        self._levels: dict[str, tuple[str, ...]] = {}

    def array(self, name: str, dtype: str) -> NDArray[Any]:
        if (name, dtype) not in self._arrays:
            content = np.empty(self._size(name), np.uint8)
            with self._archive.open(name) as member:
                for start in range(0, len(content), PIECE_BYTES):
                    checkpoint(min(self._read_bytes / self._total_bytes, 1))
                    content[start : start + PIECE_BYTES] = np.frombuffer(member.read(PIECE_BYTES), np.uint8)
                    self._read_bytes += min(PIECE_BYTES, len(content) - start)
            if len(content) % np.dtype(dtype).itemsize:
                raise Damaged(f"the part {name} has the wrong size")
            self._arrays[name, dtype] = content.view(dtype)
        return self._arrays[name, dtype]

    def levels(self, name: str) -> tuple[str, ...]:
        if name not in self._levels:
            self._size(name)
            levels: dict[str, None] = {}
            with self._archive.open(name) as member:
                for line in member:
                    checkpoint()
                    batch, before = json.loads(line), len(levels)
                    if not isinstance(batch, list) or not all(isinstance(level, str) for level in batch):
                        raise Damaged(f"the part {name} is not a list of labels")
                    levels.update(dict.fromkeys(batch))
                    if len(levels) != before + len(batch):
                        raise Damaged(f"the part {name} repeats a label")
            self._levels[name] = tuple(levels)
        return self._levels[name]

    def _size(self, name: str) -> int:
        try:
            return self._archive.getinfo(name).file_size
        except KeyError:
            raise Damaged(f"the part {name} is missing") from None
