"""The notice for a model that takes censored times as if every one had ended in the event."""

from dataclasses import replace

from engine.arrays import Integers
from engine.formula.parser import is_formula
from engine.formula.rewriting import name_tokens
from engine.formula.terms import Terms, terms_of, write_formula
from engine.formula.tree import Name, Node, names_in
from engine.models.parsing import parse_model
from engine.models.spec import Model
from engine.problems import Notice, Remedy
from engine.table.categories import as_category
from engine.table.status import TimedStatus, timed_statuses
from engine.table.table import Table
from engine.wording import count, quoted


def status_offers(table: Table, model: Model, response: Node, rows: Integers) -> list[Notice]:
    names = [name for name in names_in(response) if name in table]
    if len(names) != 1 or model.status_column:
        return []
    if not (pairs := timed_statuses(table, names[0])):
        return []
    pair, status = pairs[0], as_category(table[pairs[0].status])
    marks = "may mark some times"
    if pair.event:
        used = status.values[rows]
        censored = used[(used >= 0) & (used != status.levels.index(pair.event))]
        if not len(censored):
            return []
        marks = f"= {status.levels[censored[0]]} marks {count(len(censored), 'time')}"
    message = (
        f"{quoted(pair.time)} looks like a time to an event, and {quoted(pair.status)} {marks} as censored. "
        "This model takes them as events, which makes the times too short."
    )
    return [Notice("status", message, (_remedy(model, pair),))]


def _remedy(model: Model, pair: TimedStatus) -> Remedy:
    own = model.with_status(pair.status, pair.event)
    if own != model and all(token.text != pair.status for token in name_tokens(model.formula)):
        return Remedy("Use as the status", own)
    terms = terms_of(model.formula).terms if is_formula(model.formula) else ()
    kept = tuple(term for term in terms if all(pair.status not in names_in(node) for node in term))
    formula = write_formula(Name(pair.time), Terms(True, kept))
    better = parse_model(formula, family="cox", status=pair.status, event=pair.event)
    return Remedy("Fit a survival model", replace(better, frequencies=model.frequencies, level=model.level))
