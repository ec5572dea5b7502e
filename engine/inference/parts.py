"""The results of groups that were fitted one by one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from engine.inference.diagnostics import Diagnostics
from engine.inference.influence import Influence
from engine.inference.parameters import Parameters, tests_zero
from engine.inference.part_profiles import PartProfiles
from engine.inference.prediction import Predictions
from engine.inference.result import Result
from engine.inference.tails import critical_value, two_sided_p
from engine.lazy import LazyList, lazy
from engine.models.fitted import mean_of
from engine.models.groups import group_places
from engine.models.region import Region
from engine.models.registry import kind_of
from engine.models.spec import INFERENCE_OPTIONS
from engine.problems import Notice
from engine.progress import checkpoint
from engine.table.table import Table


class ResultOfParts(Result):
    """Of groups that were fitted one by one: each has the intervals that it would have alone."""

    @lazy
    def parts(self) -> Sequence[Result | None]:
        whole = self.fit  # and not `self`, which would be a cycle
        options = {name: getattr(whole.model, name) for name in INFERENCE_OPTIONS}

        def result(index: int) -> Result | None:
            checkpoint()
            if (fit := whole.parts[index].fit) is None:
                return None
            model = replace(fit.model, **options)
            fit = fit if model == fit.model else replace(fit, model=model)
            return Result(
                fit, default_intervals="" if whole.joint else kind_of(model).default_intervals(whole)
            )

        return LazyList(result, len(whole.parts))

    @lazy
    def region(self) -> Region | None:
        return None

    @property
    def no_bands_reason(self) -> str:
        return ""

    @property
    def slow_bands(self) -> bool:
        return self.uncertainty.profiled

    @lazy
    def wald_estimates(self) -> Parameters:
        return self._gathered([each.wald_estimates for each in self.parts if each])

    @lazy
    def estimates(self) -> Parameters:
        if self.uncertainty.profiled:
            return self._profiles.finish()
        if self.uncertainty.calibrated:
            return kind_of(self.fit.model).limits_of_parts(self.fit, self.wald_estimates)
        return self.wald_estimates

    @lazy
    def _profiles(self) -> PartProfiles:
        return PartProfiles(self.fit, self.wald_estimates, self.uncertainty, self.parts)

    @property
    def provisional_estimates(self) -> Parameters:
        return self._profiles.so_far()

    def _gathered(self, found: list[Parameters]) -> Parameters:
        names, slots = (
            self.fit.estimates.names,
            np.array([p.slots for p in self.fit.parts if p.slots is not None]),
        )
        columns = np.empty((len(fields(Parameters)) - 1, len(names)))
        for column, field in zip(columns, fields(Parameters)[1:], strict=True):
            column[slots] = [getattr(each, field.name) for each in found]
        return Parameters(names, *columns)

    def predictions(self, table: Table, thorough: bool = True) -> Predictions:
        table.select(mean_of(self.fit).surface.columns)  # refuses a missing column by name
        (column,) = self.fit.model.group_columns
        codes = group_places(table[column], [part.level for part in self.fit.parts])
        found = np.full((len(fields(Predictions)), table.n_rows), np.nan)
        for code in np.unique(codes[codes >= 0]):
            if part := self.parts[code]:
                rows = np.flatnonzero(codes == code)
                # The likelihood region of a flat group is that of noise, and is slow to search.
                searched = thorough and self.fit.parts[code].verdict != "flat"
                found[:, rows] = list(vars(part.predictions(table.take(rows), searched)).values())
        return Predictions(*found)


class ResultOfManyParts(ResultOfParts):
    """Of a fit that is not joint. A group's own fit is put together only where that cannot be avoided."""

    @lazy
    def wald_estimates(self) -> Parameters:
        fit, uncertainty = self.fit, self.uncertainty
        if fit.model.robust:
            return self._gathered([each.wald_estimates for each in self.parts if each])
        parts = {index: part for index, part in enumerate(fit.parts) if part.slots is not None}
        typical = self.parts[max(parts, key=lambda i: (parts[i].verdict == "fitted", parts[i].r2))]
        assert typical is not None
        slots, values, se = (
            np.array([p.slots for p in parts.values()]),
            fit.estimates.values,
            fit.estimates.errors,
        )
        df = np.array([np.inf if uncertainty.intervals == "z" else part.df for part in parts.values()])
        withheld = [uncertainty.calibrated and part.verdict == "flat" for part in parts.values()]
        df = np.where(withheld, np.nan, df)
        statistic, p, margin = np.full((3, len(values)), np.nan)
        tested = tests_zero(typical.fit, typical.uncertainty)
        for each in np.unique(df[df > 0]):
            own = slots[df == each]
            with np.errstate(divide="ignore", invalid="ignore"):
                statistic[own] = np.where(tested, values[own] / se[own], np.nan)
            p[own], margin[own] = (
                two_sided_p(statistic[own], each),
                critical_value(uncertainty.level, each) * se[own],
            )
        return Parameters(fit.estimates.names, values, se, statistic, p, values - margin, values + margin)

    @lazy
    def influence(self) -> Influence:
        """Of each row in its own group's fit."""
        parts, whole = [each.influence for each in self.parts if each], Influence(self.fit)
        order = np.argsort(
            np.concatenate([p.fit.sample.rows for p in self.fit.parts if p.fit]), kind="stable"
        )
        for name in ("leverage", "standardized", "studentized", "cooks", "dffits"):
            setattr(whole, name, np.concatenate([getattr(each, name) for each in parts])[order])
        return whole

    @lazy
    def diagnostics(self) -> Diagnostics:
        return Diagnostics()

    @lazy
    def notices(self) -> tuple[Notice, ...]:
        return tuple(sorted(self.fit.notices, key=lambda notice: not notice.serious))
