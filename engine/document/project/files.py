"""Save and load a whole document. A project may come from anyone, so nothing in it is taken on trust."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from engine.arrays import Integers
from engine.document import Analysis, Document, Worksheet
from engine.document.project.archive import Damaged, Reader, Writer
from engine.document.project.migrations import VERSION, migrate
from engine.document.project.records import decode, encode
from engine.files import replacing
from engine.problems import Notice, Refusal
from engine.table.dataset import Dataset
from engine.wording import quoted

S = TypeVar("S", bound=Worksheet)

SUFFIX = ".fitwright"
FORMAT = "fitwright-project"
MANIFEST = "project.json"

MAX_MODELS = 1000  # of a sheet
MAX_MANIFEST_BYTES = 2**28
# Large projects are stored unpacked, which is also far quicker, so that only a zip bomb unpacks this much.
MAX_PACKED_BYTES = 2**23
MAX_EXPANSION = 20
FREE_BYTES = 2**27

_UNREADABLE = (ValueError, OverflowError, RuntimeError, EOFError, BadZipFile, zlib.error)


def save_project(document: Document, path: str | Path) -> None:
    source = document.data.source
    if source and Path(path).exists() and any(_same_file(Path(path), Path(each)) for each in source.paths):
        raise Refusal(f"{quoted(Path(path).name)} is where the data came from. Save under another name.")
    size = _bulk(document)
    packing = ZIP_DEFLATED if size < MAX_PACKED_BYTES else ZIP_STORED
    with replacing(path) as file, ZipFile(file, "w", packing, compresslevel=1) as archive:
        content = encode(document, Writer(archive, size))
        manifest = json.dumps({"format": FORMAT, "version": VERSION, "document": content}, indent=1)
        if len(manifest) > MAX_MANIFEST_BYTES or any(
            len(sheet.analyses) > MAX_MODELS for sheet in document.sheets
        ):
            raise Refusal("The project has too many models, edits or pasted cells to be saved.")
        archive.writestr(MANIFEST, manifest, ZIP_STORED)


def load_project(path: str | Path) -> tuple[Document, tuple[Notice, ...]]:
    """The document, with a notice for each model that could not be restored."""
    name = quoted(Path(path).name)
    try:
        with ZipFile(path) as archive:
            _check_size(archive, Path(path).stat().st_size)
            return _load_document(_read_manifest(archive, name), Reader(archive))
    except OSError as error:
        raise Refusal(f"{name} cannot be opened: {error.strerror or error}.") from error
    except Damaged as error:
        raise Refusal(f"The project {name} is damaged: {error}.") from error
    except _UNREADABLE as error:
        raise Refusal(f"{name} is damaged, cut short, or not a Fitwright project.") from error


def _same_file(one: Path, other: Path) -> bool:
    # Only a like name is looked up: a shared project can name any path, one on a network too.
    return one.resolve().name.casefold() == other.name.casefold() and other.exists() and one.samefile(other)


def _bulk(document: Document) -> int:
    """About how many bytes the tables take."""
    analyses = [each for sheet in document.sheets for each in sheet.analyses]
    tables = [rows for each in analyses for rows in (each.new_rows, each.unknowns)]
    tables += [table for sheet in document.sheets for table in (sheet.table, sheet.data.imported)]
    columns = {id(column.values): column for table in tables if table for column in table.columns}.values()
    return sum(column.values.nbytes + sum(len(level) for level in column.levels) for column in columns)


def _check_size(archive: ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise Damaged("it is packed in a way that projects never are")
    if sum(member.file_size for member in members) > FREE_BYTES + MAX_EXPANSION * file_size:
        raise Damaged(f"it unpacks to more than {MAX_EXPANSION} times its size")


def _read_manifest(archive: ZipFile, name: str) -> dict[str, Any]:
    manifest = None
    if MANIFEST in archive.namelist():
        if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
            raise Damaged(f"{MANIFEST} is too large")
        with archive.open(MANIFEST) as member:
            manifest = json.loads(member.read(archive.getinfo(MANIFEST).file_size + 1))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise Refusal(f"{name} is not a Fitwright project.")
    version, content = manifest.get("version"), manifest.get("document")
    if type(version) is int and version > VERSION:
        raise Refusal(
            f"{name} was saved by a newer Fitwright (format {version}; this one reads up to {VERSION}). "
            "Update Fitwright to open it."
        )
    if type(version) is not int or version < 1 or not isinstance(content, dict):
        raise Damaged("its version or its document is missing")
    _check_models(content)
    migrate(content, version)
    return content


def _check_models(sheet: Any) -> None:
    if not isinstance(sheet, dict) or not isinstance(sheet.get("analyses"), list):
        raise Damaged("its list of models is missing")
    if len(sheet["analyses"]) > MAX_MODELS:
        raise Damaged(f"it has more than {MAX_MODELS:,} models")


def _load_document(content: dict[str, Any], reader: Reader) -> tuple[Document, tuple[Notice, ...]]:
    notices: list[Notice] = []
    entries = content.pop("other_sheets", [])
    if not isinstance(entries, list):
        raise Damaged("its other sheets are not a list")
    document = _load_sheet(Document, content, reader, notices)
    others = tuple(_load_sheet(Worksheet, entry, reader, notices) for entry in entries)
    if any(sheet.name is None for sheet in others):
        raise Damaged("one of its other sheets is not a sheet")
    return replace(document, other_sheets=others), tuple(dict.fromkeys(notices))


def _load_sheet(record: type[S], content: Any, reader: Reader, notices: list[Notice]) -> S:
    _check_models(content)
    sheet: S = decode(record, {**content, "analyses": []}, reader, "document")
    _check_data(sheet.data, sheet.excluded)
    analyses: dict[str, Analysis] = {}
    current = 0
    for place, entry in enumerate(content["analyses"]):
        try:
            analysis = _load_analysis(entry, reader, analyses)
        except _UNREADABLE as error:
            notices.append(_lost_model(entry, place, error))
        else:
            current = len(analyses) if place == sheet.current else current
            analyses[analysis.name] = analysis
    if not analyses:
        from engine.document.first_model import first_document  # the window starts without the fitting code

        return replace(sheet, analyses=first_document(sheet.data).analyses, current=0)
    return replace(sheet, analyses=tuple(analyses.values()), current=current)


def _check_data(data: Dataset, excluded: Integers) -> None:
    if not data.table.columns:
        raise Damaged("its table has no columns")
    if data.source and len(data.source.file_rows) != data.imported.n_rows:
        raise Damaged("its row numbers do not fit its table")
    if any(name not in data.table for name, _ in data.computed):
        raise Damaged("a computed column is not in its table")
    if np.any((excluded < 0) | (excluded >= data.table.n_rows)) or np.any(excluded[1:] <= excluded[:-1]):
        raise Damaged("the excluded rows are not rows of the table")


def _load_analysis(entry: Any, reader: Reader, earlier: dict[str, Analysis]) -> Analysis:
    analysis: Analysis = decode(Analysis, entry, reader, "analyses")
    if analysis.name in earlier:
        raise Damaged("another model has the same name")
    if not 0 < analysis.model.level < 1:
        raise Damaged("its level is not between 0 and 1")
    return analysis


def _lost_model(entry: Any, place: int, error: Exception) -> Notice:
    name = entry.get("name") if isinstance(entry, dict) else None
    model = f"The model {quoted(name)}" if isinstance(name, str) else f"Model number {place + 1}"
    reason = error if isinstance(error, Damaged) else "a part of it cannot be read"
    return Notice("model-lost", f"{model} could not be restored: {reason}.")
