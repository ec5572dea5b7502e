"""The rows in which a paper lists the coefficients of one or more models, and their scale."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.formula.spelling import display
from engine.formula.tree import Node, Number, apply
from engine.inference.parameters import Parameters
from engine.models.design.layout import ColumnLayout, Regressor
from engine.models.design.splines import base_name
from engine.models.fitted import Fit, TermBlock
from engine.report.prose.dates import parameter_labels

REFERENCE = -1  # in place of a parameter's index
TIMES = " × "


@dataclass(frozen=True)
class Coefficient:
    label: str
    group: str = ""  # the category or interaction that it is a level of
    indexes: dict[int, int] = field(default_factory=dict)  # of its parameter, by the models that have it


# The keys of a group and of its member, which are the same however a formula orders or codes them; the row;
# and the parameter's index.
_Entry = tuple[Hashable, Hashable, Coefficient, int]


def ratio_name(fit: Fit) -> str:
    """What exp(coefficient) is, where that is how the model is reported."""
    mean = fit.mean
    if mean is None or fit.design is None or not fit.design.layout.terms.terms:
        return ""
    if fit.outcome:
        return fit.outcome.ratio
    if mean.link.name != "log":
        return mean.link.ratio
    family = mean.family
    return "Risk ratio" if family.proportions else "Rate ratio" if family.discrete else "Ratio of means"


def plural_of(ratio: str) -> str:
    return ratio.replace("atio", "atios")


def as_reported(fit: Fit, parameters: Parameters) -> Parameters:
    """The estimates and limits as ratios, where the link gives them."""
    if not ratio_name(fit):
        return parameters
    with np.errstate(over="ignore"):
        estimate, lower, upper = np.exp([parameters.estimate, parameters.lower, parameters.upper])
    return replace(parameters, estimate=estimate, lower=lower, upper=upper)


def coefficient_rows(fits: Sequence[Fit], intercepts: bool = True) -> list[Coefficient]:
    """In order of first appearance, with each group's rows together. An intercept is never a ratio."""
    groups: dict[Hashable, dict[Hashable, Coefficient]] = {}
    for model, fit in enumerate(fits):
        for group, member, row, index in _entries(fit, intercepts and not ratio_name(fit)):
            groups.setdefault(group, {}).setdefault(member, row).indexes.setdefault(model, index)
    return [row for members in groups.values() for row in members.values()]


def _entries(fit: Fit, intercept: bool) -> Iterator[_Entry]:
    labels, listed = parameter_labels(fit), 0
    for block in fit.blocks or ([TermBlock("", fit.design.layout, 0)] if fit.design else []):
        listed, prefix = block.start + len(block.layout.regressors), f"{block.title}: " * bool(block.title)
        own = [label.removeprefix(prefix) for label in labels]
        for group, member, row, index in _block_entries(block, own, intercept):
            titled = replace(row, group=prefix + row.group) if row.group else Coefficient(prefix + row.label)
            yield (block.title, group), member, titled, index
    if not ratio_name(fit):
        yield from ((name, None, Coefficient(name), i) for i, name in enumerate(labels) if i >= listed)


def _block_entries(block: TermBlock, labels: Sequence[str], intercept: bool) -> Iterator[_Entry]:
    layout = block.layout
    levels = {level for each in layout.regressors if len(each.term) == 1 for level in each.cell}
    for index, regressor in enumerate(layout.regressors, block.start):
        if regressor.cell:
            unit = labels[index].removeprefix(regressor.name)  # of a slope on dates
            yield from _level_entries(layout, regressor, index, unit, levels)
        elif regressor.term or intercept:
            label = labels[index].replace(":", TIMES) if len(regressor.term) > 1 else labels[index]
            yield regressor.monomial, None, Coefficient(label), index


def _level_entries(
    layout: ColumnLayout, regressor: Regressor, index: int, unit: str, in_main_effects: set[tuple[Node, int]]
) -> Iterator[_Entry]:
    codes = dict(regressor.cell)
    factors = [factor for factor in layout.factors if factor.source in codes]
    numbers = sorted(
        display(apply("^", n, Number(k))) if k > 1 else base_name(n) for n, k in regressor.monomial
    )
    title = TIMES.join([*(factor.name for factor in factors), *numbers]) + unit
    group = regressor.monomial, frozenset(factor.name for factor in factors)

    def entry(levels: dict[str, str], index: int) -> _Entry:
        return group, frozenset(levels.items()), Coefficient(TIMES.join(levels.values()), title), index

    first = factors[0]
    if len(regressor.term) == 1 and (first.source, first.reference) not in in_main_effects:
        yield entry({first.name: first.levels[first.reference]}, REFERENCE)
    yield entry({factor.name: factor.levels[codes[factor.source]] for factor in factors}, index)
