"""The groups that get a Kaplan-Meier curve each: the levels of a predictor, or the thirds of a number."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Integers
from engine.formula.tree import names_in
from engine.lazy import lazy
from engine.models.fitted import Fit, design_of
from engine.models.outcomes.kaplan_meier import KaplanMeier, LogRank, log_rank
from engine.models.outcomes.times import events_of
from engine.report.content import Choice
from engine.report.grouping import MOST_VALUES, Grouping, by_levels, has_at_most
from engine.report.scene import Scene
from engine.table.categories import as_category
from engine.table.table import Column
from engine.wording import apart_from, trimmed

MOST_CURVES = 12


@dataclass(frozen=True, eq=False)
class SurvivalGroups:
    fit: Fit
    grouping: Grouping
    codes: Integers  # of the sample's rows

    @property
    def labels(self) -> list[str]:
        return [self.grouping.label(index) for index in range(len(self.grouping.levels))]

    @lazy
    def places(self) -> list[Integers]:
        return [np.flatnonzero(self.codes == code) for code in range(len(self.grouping.levels))]

    @lazy
    def curves(self) -> list[KaplanMeier]:
        times, events = self.fit.sample.y, events_of(self.fit.sample)
        return [KaplanMeier.of(times[places], events[places]) for places in self.places]

    @property
    def strata(self) -> str | None:
        """Of the test. Strata that are themselves compared do not stratify it."""
        name = strata_of(self.fit)
        return None if name == self.grouping.name else name

    @lazy
    def test(self) -> LogRank | None:
        if len(self.grouping.levels) < 2:
            return None
        sample = self.fit.sample
        strata = as_category(sample.table[self.strata], sample.n).values if self.strata else None
        return log_rank(sample.y, events_of(sample), self.codes, strata)


def strata_of(fit: Fit) -> str | None:
    return getattr(fit.model, "strata", None)


def chosen_groups(scene: Scene) -> tuple[Choice, SurvivalGroups]:
    """At first those of the first category in the model; failing that, of its first number."""
    fit, table = scene.fit, scene.fit.sample.table
    layout = design_of(fit).layout
    predictors = [name for term in layout.terms.terms for node in term for name in names_in(node)]
    factors = [name for factor in layout.factors for name in names_in(factor.source)]
    names = dict.fromkeys(name for name in [*predictors, strata_of(fit) or ""] if name in table)
    most = {name: MOST_CURVES if name in factors or name not in predictors else MOST_VALUES for name in names}
    few = [name for name in names if has_at_most(table[name], most[name])]
    cut = [name for name in predictors if name in names and name not in few and table[name].kind == "number"]
    options = [
        *((name, name) for name in few),
        *((name, f"{name}, in thirds") for name in dict.fromkeys(cut)),
    ]
    choice = scene.choice("curves-by", "Curves by", [*options, ("", "All rows")])
    if choice.value in few:
        grouping = by_levels(table[choice.value], scene.table[choice.value])
        return choice, SurvivalGroups(fit, grouping, grouping.codes(table))
    if choice.value:
        return choice, SurvivalGroups(fit, *_in_thirds(table[choice.value]))
    return choice, SurvivalGroups(fit, Grouping("", ("All rows",), (0,)), np.zeros(fit.sample.n, np.intp))


def _in_thirds(column: Column) -> tuple[Grouping, Integers]:
    """Tied values stay together, so there may be only two groups."""
    values, name = column.values, column.name
    cuts = np.quantile(values, [1 / 3, 2 / 3], method="inverted_cdf")
    cuts = np.unique(np.minimum(cuts, values[values < values.max()].max()))
    low, high = apart_from(cuts[-1], cuts[[0, -1]].tolist(), 4, trimmed)
    middle = [f"{low} < {name} ≤ {high}"] * (len(cuts) - 1)
    levels = (f"{name} ≤ {low}", *middle, f"{name} > {high}")
    return Grouping(name, levels, tuple(range(len(levels)))), np.searchsorted(cuts, values)
