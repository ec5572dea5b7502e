"""The files of a folder, and one table of the estimates that they give."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from math import nan
from pathlib import Path

import numpy as np

from engine.document import Document
from engine.document.store import FitStore
from engine.problems import Refusal
from engine.report.scene import Scene, import_notices
from engine.table.source import DATA_SUFFIXES
from engine.table.table import Column, Table, level_order
from engine.wording import quoted

MOST_FILES = 10_000


@dataclass(frozen=True)
class ResultRow:
    """One parameter; or, with a `problem`, a file or a model that gave none."""

    file: str
    sheet: str = ""
    model: str = ""
    parameter: str = ""
    estimate: float = nan
    se: float = nan
    lower: float = nan
    upper: float = nan
    p: float = nan
    n: float = nan
    problem: str = ""
    warnings: str = ""


def data_files(folder: Path) -> list[Path]:
    """Without those of subfolders, hidden ones, and the locks that Excel leaves."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in DATA_SUFFIXES
            and not path.name.startswith((".", "~$"))
            and not path.is_dir()
        ]
    except OSError as error:
        raise Refusal(f"{quoted(folder.name)} cannot be opened: {error.strerror or error}.") from error
    if not paths:
        raise Refusal(f"The folder {quoted(folder.name)} holds no data files.")
    if len(paths) > MOST_FILES:
        raise Refusal(
            f"The folder {quoted(folder.name)} holds more than {MOST_FILES:,} data files, the limit."
        )
    return sorted(paths, key=lambda path: level_order(path.name))


def result_rows(document: Document, store: FitStore) -> Iterator[ResultRow]:
    for index, analysis in enumerate(document.analyses):
        row = ResultRow(document.data.name, document.name or "", analysis.name)
        try:
            scene = Scene(replace(document, current=index), thorough=True, store=store)
            found, notices = scene.result.estimates, (*import_notices(document.data), *scene.result.notices)
        except Refusal as refusal:
            yield replace(row, problem=refusal.message)
            continue
        warnings = " ".join(notice.message for notice in notices if notice.serious)
        for place, name in enumerate(found.name):
            numbers = {
                key: getattr(found, key)[place].item() for key in ("estimate", "se", "lower", "upper", "p")
            }
            yield replace(row, parameter=name, n=scene.fit.sample.n, warnings=warnings, **numbers)


def results_table(rows: Sequence[ResultRow]) -> Table:
    """An open end of an interval is missing here, since a table holds no infinities."""
    return Table.of(
        (_labels if part.type is str else Column.of_numbers)(
            part.name, [getattr(row, part.name) for row in rows]
        )
        for part in fields(ResultRow)
        if part.name != "sheet" or any(row.sheet for row in rows)
    )


def _labels(name: str, texts: Iterable[str]) -> Column:
    places: dict[str, int] = {}
    codes = [places.setdefault(text, len(places)) if text else -1 for text in texts]
    return Column(name, "category", np.array(codes, np.int32), tuple(places))
