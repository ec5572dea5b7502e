"""`fitwright fit PROJECT --data FILE_OR_FOLDER`."""

from argparse import Namespace
from dataclasses import asdict, fields, replace
from pathlib import Path

from engine.cli.text import blocks_text, json_text, notice_paragraphs
from engine.document import Document
from engine.document.project import SUFFIX
from engine.document.replay.applying import applied
from engine.document.replay.columns import Answers, Mismatch
from engine.document.store import FitStore
from engine.files import replacing
from engine.problems import Notice, Refusal
from engine.report.batch import ResultRow, data_files, result_rows, results_table
from engine.report.content import Cell, Paragraph
from engine.report.data import plain, warning_records
from engine.report.export.data import write_data
from engine.report.tables import grid
from engine.table.source import ImportOptions
from engine.wording import quoted

_SHOWN = [part.name for part in fields(ResultRow) if part.name not in ("sheet", "problem", "warnings")]

ONE_FILE_OPTIONS = (
    "against",
    "predict",
    "terms",
    "rows",
    "means",
    "slope",
    "contrasts",
    "welch",
    "marginal_effects",
)


def check_options(arguments: Namespace) -> None:
    """Refuse options that would have no effect."""
    given = [
        name for name in ("map", "stack", "no_stack", "project_sheet", "output") if getattr(arguments, name)
    ]
    if given and not arguments.data:
        raise Refusal(f"--{given[0].replace('_', '-')} needs --data.")
    if arguments.data and Path(arguments.file).suffix.lower() != SUFFIX:
        raise Refusal(f"--data applies a saved project, and {quoted(Path(arguments.file).name)} is none.")
    if not is_batch(arguments):
        if arguments.output:
            raise Refusal("--output is for the table of results of a folder.")
    elif given := [name for name in ONE_FILE_OPTIONS if getattr(arguments, name)]:
        raise Refusal(f"--{given[0].replace('_', '-')} is for one file, not a folder.")


def is_batch(arguments: Namespace) -> bool:
    return bool(arguments.data) and Path(arguments.data).is_dir()


def project_arguments(arguments: Namespace) -> Namespace:
    """With --data, it is the new data that --sheet and --table speak of."""
    if not arguments.data:
        return arguments
    return Namespace(**vars(arguments) | {"sheet": arguments.project_sheet, "table": None})


def on_other_data(project: Document, path: Path, arguments: Namespace) -> Document:
    if arguments.model or not is_batch(arguments):  # the columns of other models are then not needed
        project = replace(project, analyses=(project.analysis,), current=0, compositions=())
    chosen = ImportOptions(sheet=arguments.sheet, block=arguments.table)
    answers = _answers(project, arguments)
    try:
        document = applied(project, path, chosen, answers)
    except Mismatch as mismatch:
        maps = [f'--map "{each.name}={each.likely or "NEW"}"' for each in mismatch.missing]
        advice = (
            f"Say which is meant, such as {' '.join(maps)}."
            if maps
            else "Give --stack or --no-stack for each."
        )
        raise Refusal(f"{mismatch.message} {advice}") from mismatch
    present = [was for was, now in answers.columns if was != now and was in document.data.imported]
    if present and not is_batch(arguments):
        raise Refusal(f"The new data have a column {quoted(present[0])} too, so --map cannot replace it.")
    return document


def _answers(project: Document, arguments: Namespace) -> Answers:
    def pair(text: str) -> tuple[str, str]:  # either name may hold an equals sign
        names = [name for name in project.data.imported.names if text.startswith(f"{name}=")]
        if not names:
            raise Refusal(
                f"Write --map OLD=NEW, with a column of the project's file as OLD, not {quoted(text)}."
            )
        return (name := max(names, key=len)), text[len(name) + 1 :]

    stacked = dict.fromkeys(arguments.stack or (), True) | dict.fromkeys(arguments.no_stack or (), False)
    return Answers(tuple(map(pair, arguments.map or ())), stacked)


def folder_results(project: Document, notices: tuple[Notice, ...], arguments: Namespace) -> str:
    paths, output = data_files(Path(arguments.data)), arguments.output and Path(arguments.output)
    _answers(project, arguments)  # a mistake in them is no fault of any file
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise Refusal("The name after --output must end in .csv or .xlsx.")
    if output and output.exists():
        raise Refusal(f"{quoted(output.name)} exists already, and is not overwritten.")
    rows: list[ResultRow] = []
    for path in paths:
        try:
            rows += result_rows(on_other_data(project, path, arguments), FitStore())
        except Refusal as refusal:
            rows.append(ResultRow(path.name, problem=refusal.message))
    if all(row.problem for row in rows):
        raise Refusal(blocks_text([Paragraph("problem", "No file could be fitted."), *_remarks(rows)]))
    if output:
        with replacing(output) as file:
            write_data(results_table(rows), output.suffix, file)
    if arguments.json:
        return json_text({"results": plain([*map(asdict, rows)]), "warnings": warning_records(notices)})
    cells = ([_cell(getattr(row, name), name) for name in _SHOWN] for row in rows if not row.problem)
    return blocks_text(
        [grid("results", "Results", _SHOWN, cells), *_remarks(rows), *notice_paragraphs(notices)]
    )


def _cell(value: str | float, name: str) -> Cell:
    return Cell(value) if isinstance(value, str) else Cell.of_p(value) if name == "p" else Cell.of(value)


def _remarks(rows: list[ResultRow]) -> list[Paragraph]:
    texts = (
        f"{'Failed' if row.problem else 'Warning'}: {', '.join(filter(None, (row.file, row.model)))}: "
        + (row.problem or row.warnings)
        for row in rows
        if row.problem or row.warnings
    )
    return [Paragraph("notice", text) for text in dict.fromkeys(texts)]
