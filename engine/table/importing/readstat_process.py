"""Run ReadStat in a process of its own, of which this file is also the program.

ReadStat is written in C and keeps the interpreter's lock. In its own process it cannot freeze the window, it
can be cancelled, and a damaged file that crashes it or exhausts its memory loses no work. The answer is a
line of JSON and then an array for each variable. So that the process starts quickly, the top of this file
imports nothing of the engine.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

COMMAND = "--readstat"  # the standalone application has no interpreter to start, so it starts itself
MAX_CELLS = 200_000_000
FEW_CELLS = 1_000_000  # lists of these are quicker than importing pandas
SECONDS, SECONDS_PER_MB = 60, 20
MEMORY, MEMORY_PER_BYTE = 2**31, 1000


def run(reader: str, path: str, answer: IO[bytes], waiting: Callable[[], None]) -> bool:
    """Have pyreadstat's `read_<reader>` write to `answer`, and tell whether it finished."""
    program = [COMMAND] if getattr(sys, "frozen", False) else ["-P", __file__]
    deadline = time.monotonic() + SECONDS + SECONDS_PER_MB * Path(path).stat().st_size / 1e6
    with subprocess.Popen(
        [sys.executable, *program, reader, path],
        stdin=subprocess.DEVNULL,
        stdout=answer,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        try:
            while time.monotonic() < deadline:
                waiting()
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.05) == 0
            return False
        finally:
            process.kill()


def serve(reader: str, path: str) -> int:
    _limit_resources(Path(path).stat().st_size)
    with os.fdopen(1, "wb", closefd=False) as answer:  # a windowed program has no sys.stdout
        write_answer(reader, path, answer)
    return 0


def write_answer(reader: str, path: str, answer: IO[bytes]) -> None:
    try:
        n_rows, data, meta = _read(reader, path)
    except UnicodeDecodeError:  # older files do not say what their encoding is
        n_rows, data, meta = _read(reader, path, "cp1252")
    names = meta.column_names
    columns = [] if data is None else [_variable(name, data[name], meta) for name in names]
    header = {"n_rows": n_rows, "n_columns": len(names), "variables": [entry for entry, _ in columns]}
    header["row_bytes"] = sum(meta.variable_storage_width.values())
    answer.write(json.dumps(header).encode() + b"\n")
    for _, values in columns:
        answer.write(values.tobytes())


def _limit_resources(file_size: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY + MEMORY_PER_BYTE * file_size,) * 2)


def _read(reader: str, path: str, encoding: str = "") -> tuple[int, Any, Any]:
    """The number of rows, the columns by name (None if they have too many cells), and the metadata."""
    import pyreadstat

    def read(**options: Any) -> Any:
        options |= {"encoding": encoding} if encoding and reader != "por" else {}
        options |= {"user_missing": True} if reader == "sav" else {}
        with Path(path).open("rb") as file:
            return getattr(pyreadstat, f"read_{reader}")(file, disable_datetime_conversion=True, **options)

    _, meta = read(metadataonly=True, output_format="dict")
    claimed, most = max(meta.number_rows or 0, 0), MAX_CELLS // max(len(meta.column_names), 1)
    if claimed > most or not meta.column_names:
        return claimed, None, meta
    few = (claimed * len(meta.column_names) or Path(path).stat().st_size) < FEW_CELLS
    data, meta = read(row_limit=most + 1, output_format="dict" if few else "pandas")
    n_rows = len(data[meta.column_names[0]])
    if n_rows < claimed:
        raise EOFError
    return n_rows, data if n_rows <= most else None, meta


def _variable(name: str, cells: Any, meta: Any) -> tuple[dict[str, Any], np.ndarray]:
    """The fields of a `Variable`, and its values."""
    texts = None
    if meta.readstat_variable_types[name] == "string":
        places: dict[str, int] = {}
        cells = [places.setdefault(cell if isinstance(cell, str) else "", len(places)) for cell in cells]
        texts = list(places)
    entry = {
        "name": name or "",
        "label": meta.column_names_to_labels.get(name) or "",
        "format": meta.original_variable_types.get(name) or "",
        "value_labels": list(meta.variable_value_labels.get(name, {}).items()),
        "missing": [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())],
        "texts": texts,
    }
    return entry, np.asarray(cells, dtype=float)


if __name__ == "__main__":
    sys.exit(serve(*sys.argv[1:]))
