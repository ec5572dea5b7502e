"""Bring the JSON of an earlier format up to date, one format at a time.

A step changes the document's JSON in place. It knows the fields, ids and wording of its own format, and
none of today's records, so that it stays true when those change. To add one, write it and list it in
MIGRATIONS. A malformed model is passed over, since the loader refuses it without losing the others.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from engine.document.project.archive import Damaged
from engine.formula.rewriting import name_tokens, respelled
from engine.formula.spelling import quote_name, unused_name
from engine.formula.tokens import tokenize
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.wording import quoted

Json = dict[str, Any]

_MALFORMED = (LookupError, TypeError, AttributeError)
_VIEW_IDS = {
    "Fit": "fit",
    "Observed vs predicted": "fit.observed",
    "Linearization": "fit.linearization",
    "Start values": "fit.starts",
    "Suggest a curve": "fit.suggestions",
    "Summary": "summary",
    "Likelihood": "summary.likelihood",
    "Leverage": "leverage",
    "Influence": "leverage.influence",
    "Residuals": "residuals",
    "Patterns": "residuals.patterns",
    "Distribution": "residuals.distribution",
    "Compare": "compare",
    "Drop one term": "compare.drop-one",
    "All models": "compare.all-models",
    "Groups": "compare.groups",
    "Predict": "predict",
    "Inverse prediction": "predict.inverse",
}
_AGAINST_IDS = {
    "": "null",
    "simpler:Normal errors": "simpler:normal",
    "simpler:Laplace errors": "simpler:laplace",
    "simpler:Normal": "simpler:normal",
    "simpler:Laplace": "simpler:laplace",
    "simpler:Exponential": "simpler:exponential",
}
_OWN_ROWS = ("new_rows", "unknowns")


def migrate(document: Json, version: int) -> None:
    try:
        for earlier in range(version, VERSION):
            for step in MIGRATIONS[earlier]:
                step(document)
    except _MALFORMED as error:
        raise Damaged(f"it does not follow format {version}") from error


def _sheets(document: Json) -> list[Json]:
    return [document, *document.get("other_sheets", [])]


def _each_analysis(change: Callable[[Json], None]) -> Callable[[Json], None]:
    """The step that makes this change to the analyses of every sheet."""

    def step(document: Json) -> None:
        for sheet in _sheets(document):
            for analysis in sheet["analyses"]:
                with suppress(*_MALFORMED):
                    change(analysis)

    return step


def _give_sheets_their_models(document: Json) -> None:
    """Format 1 had one list of models. Each goes to the sheets that showed it or have its columns."""
    others = document["other_sheets"] = document["data"].pop("other_sheets", [])[::-1]  # latest first
    if not others:
        return
    shared, sheets = document["analyses"], _sheets(document)
    for sheet in others:
        if sheet["data"].pop("other_sheets", []):
            raise Damaged("one of its other sheets is not a sheet")
    shown = [document.get("current", 0), *(_place_of(sheet.pop("model"), shared) for sheet in others)]
    names = [_column_names(sheet["data"]["table"]) for sheet in sheets]
    for sheet in sheets:
        sheet.update(analyses=[], current=0)
    for place, analysis in enumerate(shared):
        copies = {0: analysis}
        with suppress(*_MALFORMED):
            copies = _copies(analysis, names, [each == place for each in shown])
            _leave_rows_to_one_sheet([(sheets[index], copy) for index, copy in copies.items()])
        for index, copy in sorted(copies.items()):
            if shown[index] == place:
                sheets[index]["current"] = len(sheets[index]["analyses"])
            sheets[index]["analyses"].append(copy)


def _place_of(name: str, analyses: list[Any]) -> int | None:
    places = (
        place for place, each in enumerate(analyses) if isinstance(each, dict) and each.get("name") == name
    )
    return next(places, None)


def _column_names(table: Json) -> set[str]:
    return {column["name"] for column in table["columns"]}


def _copies(analysis: Json, names: list[set[str]], shown: list[bool]) -> dict[int, Json]:
    """A copy for each sheet that gets the model, by the sheet's index. Those that showed it come first."""
    checkpoint()
    read = _columns_read(analysis["model"], names)
    homes = [index for index, columns in enumerate(names) if shown[index] or (read and read <= columns)]
    copies = {index: deepcopy(analysis) for index in sorted(homes or [0], key=lambda index: not shown[index])}
    for index, copy in copies.items():
        if index:
            _respell(copy["model"], read, names[index])
    return copies


def _columns_read(model: Json, names: list[set[str]]) -> set[str]:
    """Format 1 spelled every equation for the sheet in view, with backticks on the columns that it lacked."""
    known = names[:1] if model["kind"] in ("curve", "likelihood") else names
    tokens = [*name_tokens(model["formula"]), *name_tokens(model.get("offset") or "")]
    read = {t.text for t in tokens if t.kind == "column" or any(t.text in columns for columns in known)}
    return read | {model[option] for option in ("weights", "trials", "group") if model.get(option)}


def _respell(model: Json, read: set[str], columns: set[str]) -> None:
    """On its own sheet a column needs no backticks, and a parameter must not have a column's name."""
    spellings = {name: quote_name(name) for name in read & columns}
    if model["kind"] in ("curve", "likelihood"):
        used = {token.text for token in name_tokens(model["formula"])}
        clashing = (used & columns) - read - {"pi"}
        renamed = {name: unused_name(name, used | columns) for name in clashing}
        for setting in model.get("parameters", []):
            setting["name"] = renamed.get(setting["name"], setting["name"])
        for derived in model.get("derived", []):
            derived[1] = respelled(derived[1], renamed)
        spellings |= renamed
    model["formula"] = respelled(model["formula"], spellings)


def _leave_rows_to_one_sheet(copies: list[tuple[Json, Json]]) -> None:
    """Format 1 did not record whose unknowns and new rows they were, so the likeliest sheet is told that."""
    (sheet, first), *others = copies
    if not others or not any(first.get(key) for key in _OWN_ROWS):
        return
    for _, copy in others:
        copy.update(dict.fromkeys(_OWN_ROWS))
    text = (
        f"The unknowns and new rows of {quoted(first['name'])} were saved for all sheets at once, "
        "and are now this sheet's alone. Check that they belong here."
    )
    sheet["data"].setdefault("notes", []).append({"text": text, "serious": True, "redacted": text})


def _mark_what_notes_quote(document: Json) -> None:
    """Format 1 kept only the text of a note, so what it quotes is told from that release's wording."""
    for sheet in _sheets(document):
        names = [column["name"] for column in sheet["data"]["imported"]["columns"]]
        for note in sheet["data"].get("notes", []):
            if "redacted" not in note:
                note.update(_quoted_by(note["text"], names, note.get("serious", False)))


def _quoted_by(text: str, names: list[str], serious: bool) -> Json:
    if line := re.match(r"((?:Skipped|Left out|Took the column names|There are too few) [^“]*): “", text):
        return {"redacted": f"{line[1]}."}
    if re.match(r"Your change to |Dropped your correction |The file has changed", text):
        return {"redacted": "The last reload left something undone."}
    if "“" not in text or text.startswith("Read the sheet "):
        return {}
    shortened = {name: name if len(name) <= 40 else f"{name[:39]}…" for name in names}
    named = [name for name in names if f"“{shortened[name]}”" in text] if text.startswith("In “") else []
    redacted = f"The importer was in doubt about {'cells of {}' if named else 'some cells'}."
    return {"columns": named or names, "redacted": redacted if serious else ""}


def _keep_one_unit(document: Json) -> None:
    """A column in several units was read as numbers of one, and a reload must not make it a category."""
    for options in _import_options(document):
        options["one_unit"] = True


def _view_to_id(document: Json) -> None:
    view = document.get("view", "Fit")
    document["view"] = _VIEW_IDS.get(view, view)


def _against_to_id(analysis: Json) -> None:
    against = analysis["settings"]["against"]
    zero = re.fullmatch(r"simpler:(.*) = 0", against, re.DOTALL)
    analysis["settings"]["against"] = (
        f"simpler:zero:{zero[1]}" if zero else _AGAINST_IDS.get(against, against)
    )


def _settings_to_styles(analysis: Json) -> None:
    """Titles and log scales were settings. Titles were plain text, and are now markup."""
    settings = analysis["settings"]
    for key in list(settings):
        found = re.fullmatch(r"(?!held\.|model:)(.+)\.(?:([xy])_(title|log)|title)", key, re.DOTALL)
        if found and (value := settings.pop(key)) != "":
            figure, axis, field = found.groups()
            style = analysis.setdefault("styles", {}).setdefault(figure, {})
            value = bool(value) if field == "log" else re.sub(r"[\\{}]", r"\\\g<0>", str(value))
            (style.setdefault(axis, {}) if axis else style)[field or "title"] = value


def _import_options(document: Json) -> list[Json]:
    """Those that each sheet was read with, and those that its notes offer."""
    found: list[Json | None] = []
    for sheet in _sheets(document):
        found.append((sheet["data"].get("source") or {}).get("options"))
        found += [note.get("other_options") for note in sheet["data"].get("notes", [])]
    return [options for options in found if options is not None]


def _keep_codes_as_numbers(document: Json) -> None:
    """Numbers such as 999 were never read as missing unasked, and a reload must not start to."""
    for options in _import_options(document):
        options["keep_codes"] = True


def _keep_years_last(document: Json) -> None:
    for options in _import_options(document):
        options["year_first"] = False


def _keep_code_page(document: Json) -> None:
    """Another guess would respell the names and labels that the models use."""
    for sheet in _sheets(document):
        for note in sheet["data"].get("notes", []):
            if said := re.fullmatch(r"Read the text as (?:cp|windows-)(125\d)\.", note["text"]):
                for options in _import_options({"data": sheet["data"]}):
                    options["encoding"] = f"cp{said[1]}"


def _keep_like_tables_pooled(document: Json) -> None:
    for options in _import_options(document):
        options["pool_blocks"] = True


def _keep_plates_as_grids(document: Json) -> None:
    for options in _import_options(document):
        options["plate"] = False


def _keep_dropping_censored(document: Json) -> None:
    """Cells such as <0.5 were missing or labels, and a reload must not change a fit unasked."""
    for options in _import_options(document):
        options["drop_censored"] = True


def _keep_scatter_pooled(analysis: Json) -> None:
    """The groups of a curve had one scatter."""
    if analysis["model"]["kind"] == "curve" and analysis["model"].get("group"):
        analysis["model"]["scatter"] = "pooled"


def _keep_bars_logical(analysis: Json) -> None:
    """(a | b) meant "a or b", and is now a random term."""
    model = analysis["model"]
    if model["kind"] in ("linear", "glm"):
        with suppress(Refusal):
            for token in reversed(tokenize(text := model["formula"])):
                if text[slice(*token.span)] == "|":
                    text = f"{text[: token.span[0]].rstrip()} or {text[token.span[1] :].lstrip()}"
            model["formula"] = text


# The steps from each format to the next, in order. After the first, the JSON has the sheets of format 2.
MIGRATIONS: dict[int, tuple[Callable[[Json], None], ...]] = {
    1: (
        _give_sheets_their_models,
        _mark_what_notes_quote,
        _keep_codes_as_numbers,
        _keep_one_unit,
        _keep_years_last,
        _keep_code_page,
        _keep_like_tables_pooled,
        _keep_plates_as_grids,
        _view_to_id,
        _each_analysis(_against_to_id),
        _each_analysis(_settings_to_styles),
        _each_analysis(_keep_scatter_pooled),
        _each_analysis(_keep_bars_logical),
    ),
    2: (_keep_dropping_censored,),
}
VERSION = max(MIGRATIONS) + 1
