"""A fit with all that follows from it, each part computed when first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.terms import Term
from engine.inference.anova import TermTests, term_tests
from engine.inference.checks import check
from engine.inference.classification.roc import Roc
from engine.inference.classification.trials import has_both_outcomes
from engine.inference.clusters import cluster_candidates
from engine.inference.comparison import RatioTest
from engine.inference.diagnostics import Diagnostics, diagnose
from engine.inference.influence import Influence
from engine.inference.means.adjusted import AdjustedMeans, predictors_named
from engine.inference.means.contrasts import PAIRWISE, contrasts_of
from engine.inference.means.marginal import marginal_effects
from engine.inference.outcomes import PseudoR2, pseudo_r2
from engine.inference.parameters import Parameters, wald_parameters, with_profiles
from engine.inference.prediction import (
    NO_BANDS,
    OPEN_BANDS,
    Predictions,
    predict,
    with_profile_bands,
    without_limits,
)
from engine.inference.score_influence import ScoreInfluence
from engine.inference.statistics import is_gaussian
from engine.inference.term_tests import drop_term
from engine.inference.uncertainty import Uncertainty, uncertainty_of
from engine.lazy import lazy
from engine.models.fitted import Fit, Remark, is_exact, mean_of
from engine.models.fitting import fit_model
from engine.models.region import Region
from engine.models.spec import Model
from engine.numerics.blocks import map_blocks
from engine.problems import Notice, Refusal
from engine.table.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

ROW_COLUMNS = ("fitted", "residual", "leverage", "standardized", "cooks")


class Result:
    def __init__(self, fit: Fit, groupings: Sequence[Column] = (), default_intervals: str = "") -> None:
        self.fit = fit
        self._default_intervals = default_intervals  # in place of its kind's
        self._drop_tests: dict[Term, RatioTest | None] = {}
        self.groupings = groupings  # columns of the whole table by which its rows may be clustered

    def parameters(self) -> pd.DataFrame:
        """One row a parameter: name, estimate, se, statistic, p, lower and upper."""
        import pandas as pd  # slow to import, and only scripts want frames

        return pd.DataFrame(self.parameter_columns())

    def rows(self) -> pd.DataFrame:
        """Diagnostics of the rows used, indexed by their row numbers, which count from 1."""
        import pandas as pd

        columns = list(self.row_columns().values())
        cells = np.empty((len(columns), len(columns[0])))
        map_blocks(
            lambda rows: np.stack([part[rows] for part in columns], out=cells[:, rows]), cells.shape[1]
        )
        index = pd.Index(self.fit.sample.table_rows + 1, name="row", copy=False)
        return pd.DataFrame(cells.T, index, ROW_COLUMNS, copy=False)

    def predict(self, table: Table) -> pd.DataFrame:
        """The fit, its limits and the leverage at each row of another table."""
        import pandas as pd

        return pd.DataFrame(
            vars(self.predictions(table)), index=pd.RangeIndex(1, table.n_rows + 1, name="row")
        )

    def parameter_columns(self) -> dict[str, Any]:
        """With `df` where each parameter has its own."""
        own_df = {"df": self.uncertainty.parameter_df} if self.uncertainty.satterthwaite else {}
        return vars(self.estimates) | own_df

    def means(self, by: str, slope: str = "", welch: bool = False) -> pd.DataFrame:
        """Adjusted means by "g" or "g | h", or the slopes of a column in their place."""
        return AdjustedMeans(self, predictors_named(by), slope, welch).table.frame(tested=bool(slope))

    def contrasts(self, by: str, which: str = PAIRWISE, slope: str = "", welch: bool = False) -> pd.DataFrame:
        """Of those means: "pairwise", "reference", or such as "(b + c)/2 - a"."""
        return contrasts_of(AdjustedMeans(self, predictors_named(by), slope, welch), which).table.frame()

    def marginal_effects(self) -> pd.DataFrame:
        return marginal_effects(self).frame()

    def row_columns(self) -> dict[str, Floats]:
        return {name: getattr(self.influence, name)[self.fit.sample.firsts] for name in ROW_COLUMNS}

    def predictions(self, table: Table, thorough: bool = True) -> Predictions:
        """Unless `thorough`, the limits are the delta method's where that is close, and else NaN."""
        table.select(mean_of(self.fit).surface.columns)  # refuses a missing column by name
        found = predict(self.fit, self.uncertainty, table)
        if self.region is not None and thorough:
            return with_profile_bands(self.fit, found, self.region, table)
        doubtful = self.no_bands_reason or (self.region is not None and not self.region.nearly_linear)
        return without_limits(found) if doubtful else found

    @lazy
    def region(self) -> Region | None:
        """The likelihood region, where limits are to come from it."""
        search, uncertainty = self.fit.likelihood.region, self.uncertainty
        if search is None or not uncertainty.profiled or self.exact:
            return None
        return search(uncertainty.cutoff() ** 2 * self.fit.estimates.scale)

    @property
    def slow_bands(self) -> bool:
        """Whether thorough predictions can differ from quick ones."""
        return self.region is not None

    @lazy
    def parts(self) -> Sequence[Result | None]:
        """In the order of the fit's parts; None for a group that has no fit."""
        return []

    @property
    def no_bands_reason(self) -> str:
        lost = Remark.UNIDENTIFIABLE in self.fit.estimates.remarks.values()
        if lost and self.uncertainty.calibrated and self.region is None and not self.exact:
            return NO_BANDS
        estimates = self.fit.estimates
        free = not estimates.remarks and all(
            map(self.fit.likelihood.is_unbounded, range(len(estimates.names)))
        )
        if free and estimates.names and self.uncertainty.calibrated:
            return OPEN_BANDS
        return ""

    @lazy
    def influence(self) -> Influence:
        if self.fit.outcome:
            return ScoreInfluence(self.fit, self.fit.outcome)
        if self.fit.random:
            from engine.inference.mixed_influence import MixedInfluence  # scipy.sparse is slow to import

            return MixedInfluence(self.fit)
        return Influence(self.fit)

    @lazy
    def uncertainty(self) -> Uncertainty:
        return uncertainty_of(self.fit, lambda: self.influence, self._default_intervals)

    @lazy
    def exact(self) -> bool:
        return is_exact(self.fit)

    @lazy
    def wald_estimates(self) -> Parameters:
        return wald_parameters(self.fit, self.uncertainty)

    @lazy
    def estimates(self) -> Parameters:
        """With the kind of interval that the model asks for; profiles are slow."""
        if not self.uncertainty.profiled:
            return self.wald_estimates
        return with_profiles(self.fit, self.wald_estimates, self.uncertainty, self.exact, self.region)

    @property
    def provisional_estimates(self) -> Parameters:
        """What can be shown until `estimates` are ready."""
        return self.wald_estimates

    @property
    def estimates_ready(self) -> bool:
        return not self.uncertainty.profiled or "estimates" in vars(self)

    def drop_test(self, term: Term) -> RatioTest | None:
        """The test against the model without this term, if that can be fitted."""
        if term not in self._drop_tests:
            try:
                self._drop_tests[term] = drop_term(self.fit, term)
            except Refusal:
                self._drop_tests[term] = None
        return self._drop_tests[term]

    @lazy
    def diagnostics(self) -> Diagnostics:
        return (
            diagnose(self.fit, self.influence.pearson, self.exact) if is_gaussian(self.fit) else Diagnostics()
        )

    @lazy
    def pseudo_r2(self) -> PseudoR2 | None:
        return pseudo_r2(self.fit)

    @lazy
    def roc(self) -> Roc | None:
        return Roc(self.fit) if has_both_outcomes(self.fit) else None

    @lazy
    def term_tests(self) -> TermTests:
        """Slow, unless the model is of least squares."""
        return term_tests(self.fit, self.uncertainty)

    @lazy
    def notices(self) -> tuple[Notice, ...]:
        return tuple(sorted([*self.fit.notices, *check(self)], key=lambda notice: not notice.serious))


def result_of(fit: Fit, groupings: Sequence[Column] = ()) -> Result:
    from engine.inference.parts import ResultOfManyParts, ResultOfParts  # they extend Result

    return (ResultOfManyParts if not fit.joint else ResultOfParts if fit.parts else Result)(fit, groupings)


def fit(table: Table, model: Model, keep: Mask | None = None) -> Result:
    """Fit a model to a table, or to the rows that `keep` marks. Raises Refusal where it cannot."""
    return result_of(fit_model(table, model, keep), cluster_candidates(table))
