"""SPSS, Stata and SAS files: labels, declared missing values and dates."""

import json
import mmap
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from engine.arrays import Floats, Mask
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing import readstat_process
from engine.table.importing.grid import Cell, Cells, as_text, check_size
from engine.table.importing.named_columns import named_table
from engine.table.importing.notes import offering
from engine.table.importing.statistical_dates import as_time
from engine.table.importing.tabulate import ImportedTable, unique_names
from engine.table.source import ImportOptions, Note
from engine.table.table import Column, Kind, Table
from engine.wording import listing, quoted

MOST_UNLABELLED = 0.05  # of the rows of a category; a mistyped code does not make it a measurement
XPORT_RECORD = 80  # bytes

# By pyreadstat's name for each format: its signature, and the program that writes it.
FORMATS = {
    "sav": (rb"\$FL[23]@", "SPSS"),
    "por": (
        rb"(?s)(?=.{0,220}SPSS PORT FILE|\xc1\xe2\xc3\xc9\xc9@\xe2\xd7\xe2\xe2).{400,520}SPSSPORT",
        "SPSS",
    ),
    "dta": (rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01", "Stata"),
    "sas7bdat": (rb"\x00{12}\xc2\xea\x81\x60", "SAS"),
    "xport": (rb"HEADER RECORD\*{7}LIB", "SAS"),
}


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    label: str
    format: str
    value_labels: list[tuple[Cell, str]]
    missing: list[tuple[Cell, Cell]]  # SPSS's declared ranges; ReadStat gives `.a` and the like as NaN
    texts: list[str] | None  # of a string variable, whose values are indexes into them
    values: Floats


def statistical_format(start: bytes) -> str | None:
    return next((reader for reader, (signature, _) in FORMATS.items() if re.match(signature, start)), None)


def read_statistical(reader: str, path: str, options: ImportOptions) -> ImportedTable:
    variables = _variables(reader, path)
    notes: list[Note] = []
    names = unique_names([variable.name for variable in variables], True, notes)
    columns: list[Column | tuple[str, Cells]] = []
    found: dict[str, list[str]] = {remark: [] for remark in _REMARKS}
    for name, variable in zip(names, variables, strict=True):
        checkpoint()
        column, remarks = _column(replace(variable, name=name), FORMATS[reader][1], options)
        columns.append(column)
        for remark in remarks:
            found[remark].append(name)
    notes += [_note(remark, names, options) for remark, names in found.items() if names]
    result = named_table(columns, len(variables[0].values) if variables else 0, options, notes)
    labelled = zip(result.table.columns, variables, strict=True)
    table = Table.of(replace(column, label=" ".join(each.label.split())) for column, each in labelled)
    return replace(result, table=table)


def _variables(reader: str, path: str) -> list[Variable]:
    damaged = Refusal(f"It is a file of {FORMATS[reader][1]}, but damaged, cut short or protected.")
    with TemporaryFile() as answer:
        if not readstat_process.run(reader, path, answer, checkpoint):
            raise damaged
        answer.seek(0)
        header = json.loads(answer.readline())
        n_rows = header["n_rows"]
        if n_rows * header["n_columns"] > readstat_process.MAX_CELLS:
            raise Refusal(f"It has more than {readstat_process.MAX_CELLS:,} cells, which is the limit.")
        check_size(n_rows, header["n_columns"])
        if reader == "xport" and not _is_whole_transport(path, n_rows * header["row_bytes"]):
            raise damaged
        return [
            Variable(**entry, values=np.frombuffer(answer.read(8 * n_rows))) for entry in header["variables"]
        ]


def _is_whole_transport(path: str, n_bytes: int) -> bool:
    """Such a file does not count its rows, and ReadStat would take a second data set for more of them."""
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"HEADER RECORD*******OBS") + XPORT_RECORD
        if content.find(b"HEADER RECORD*******MEMB", start) >= 0:
            raise Refusal("It holds several data sets. Export each to a transport file of its own.")
        return len(content) % XPORT_RECORD == 0 and not content[start + n_bytes :].strip(b" \0")


_OFFERS: dict[str, tuple[str, Kind]] = {
    "labels": ("Read the codes as numbers", "number"),
    "partly": ("Read as categories", "category"),
}
_REMARKS = {
    "missing": "Left out the values that the file declares to be missing in {}.",
    "labels": "Read {} as categories, with the file's value labels in the order of their codes.",
    "partly": "Read {} as numbers, since only some of the values have labels.",
    "hours": "Read the times in {} as hours, so that 1:30 is 1.5.",
}


def _note(remark: str, names: list[str], options: ImportOptions) -> Note:
    text = _REMARKS[remark]
    note = Note(text.format(listing([*map(quoted, names)], 4)), columns=tuple(names), redacted=text)
    if remark not in _OFFERS:
        return note
    label, kind = _OFFERS[remark]
    kinds = dict(options.kinds) | dict.fromkeys(names, kind)
    return offering(note, label, replace(options, kinds=tuple(kinds.items())))


def _column(
    variable: Variable, program: str, options: ImportOptions
) -> tuple[Column | tuple[str, Cells], list[str]]:
    name, kind = variable.name, dict(options.kinds).get(variable.name)
    declared = _is_declared_missing(variable)
    values = np.where(declared | np.isinf(variable.values), np.nan, variable.values)
    remarks = ["missing"] if declared.any() else []
    if variable.value_labels and kind in (None, "category"):
        category, labelled = _labelled(variable, values, options.missing_for(name), kind is not None)
        if category:
            return category, remarks + ["labels"] * (variable.texts is None)
        remarks += ["partly"] if labelled and variable.texts is None else []
    if variable.texts is not None:
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        return (name, Cells.of_codes(codes, variable.texts)), remarks
    time = as_time(name, values, variable.format, program)
    if time is None or (kind == "number" and time.kind == "date"):
        return (name, Cells(values)), remarks
    if kind == "category":
        distinct, codes = np.unique(time.values, return_inverse=True)
        return (name, Cells.of_codes(codes, map(time.spell, distinct))), remarks
    return time, remarks + ["hours"] * (time.kind == "number")


def _is_declared_missing(variable: Variable) -> Mask:
    if variable.texts is not None:
        codes = {str(low).strip() for low, _ in variable.missing}
        return np.array([text.strip() in codes for text in variable.texts], bool)[variable.values.astype(int)]
    declared = np.zeros(len(variable.values), bool)
    for low, high in variable.missing:  # an open end may come as NaN
        declared |= ~((variable.values < float(low)) | (variable.values > float(high)))
    return declared & ~np.isnan(variable.values)


def _labelled(
    variable: Variable, values: Floats, missing: tuple[str, ...], forced: bool
) -> tuple[Column | None, bool]:
    """The category, unless the variable is a measurement; and whether any value has a label."""
    labels = {
        code: " ".join(label.split()) for code, label in variable.value_labels if label and label.strip()
    }
    present = ~np.isnan(values)
    distinct, places, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    if len(distinct) > 2 * len(labels) + 1 and not forced:
        return None, bool(np.isin(distinct, [code for code in labels if not isinstance(code, str)]).any())
    codes = distinct.tolist() if variable.texts is None else [variable.texts[int(at)] for at in distinct]
    kept = [
        at
        for at in sorted(range(len(codes)), key=codes.__getitem__)
        if (codes[at] != "" or "" in labels) and not {as_text(codes[at]), labels.get(codes[at])} & {*missing}
    ]
    bare = [at for at in kept if codes[at] not in labels]
    nearly_all = 2 * len(bare) < len(kept) and counts[bare].sum() <= MOST_UNLABELLED * counts[kept].sum()
    if not (nearly_all or forced or variable.texts is not None):
        return None, len(bare) < len(kept)
    texts = [labels.get(codes[at], as_text(codes[at])) for at in kept]
    uses = Counter(texts)
    levels = [
        text if uses[text] == 1 else f"{text} ({as_text(codes[at])})"
        for text, at in zip(texts, kept, strict=True)
    ]
    recode, indexes = np.full(len(codes), -1, np.int32), np.full(len(values), -1, np.int32)
    recode[kept] = np.arange(len(kept))
    indexes[present] = recode[places]
    return Column(variable.name, "category", indexes, tuple(levels)), True
