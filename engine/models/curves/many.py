"""The fit of more groups than a joint covariance could be held for: its parts, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np

from engine.arrays import Floats
from engine.models.curves.fitting import CurveFit, CurveSurface, null_deviance, total_log_likelihood
from engine.models.curves.identifiability import Identifiability
from engine.models.curves.recognition import Match
from engine.models.curves.scatter import with_group_scatter
from engine.models.curves.setup import MAX_ESTIMATES, Setup
from engine.models.curves.spec import CurveModel
from engine.models.curves.starts import Start
from engine.models.families import GAUSSIAN
from engine.models.fitted import Estimates, Likelihood, Mean, Remark
from engine.models.links import IDENTITY
from engine.numerics.least_squares import result_at
from engine.numerics.linearized import Linearized
from engine.problems import Refusal
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class GroupSolution:
    """What the whole needs of one group's fit."""

    values: Floats
    errors: Floats
    rss: float
    deviance: float
    df: int
    remarks: dict[int, Remark]

    @staticmethod
    def of(fit: CurveFit) -> "GroupSolution":
        found, solution = fit.estimates, fit.solution
        errors = found.errors if found.rank else np.full(len(found.values), np.nan)
        if fit.outcome:  # only t is left to allow for sigma by maximum likelihood being too small
            errors = errors / np.sqrt(fit.calibration.wald)
        return GroupSolution(
            found.values, errors, fit.squares, solution.deviance, fit.df_residual, dict(found.remarks)
        )


def refuse_joint(*_: object) -> NoReturn:
    raise Refusal(
        f"That needs one joint fit of all groups, which may have at most {MAX_ESTIMATES} parameters. "
        "Filter the rows to fewer groups."
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Estimates(Estimates):
    """The root has no columns, so only the standard errors are known."""

    own_errors: Floats
    total_rank: int

    @property
    def rank(self) -> int:
        return self.total_rank

    @property
    def errors(self) -> Floats:
        return self.own_errors

    def contrast(self, weights: Floats, names: tuple[str, ...] = ()) -> Estimates:
        refuse_joint()


class _Surface(CurveSurface):
    def gradient(self, table: Table) -> Floats:
        refuse_joint()


def side_by_side(
    model: CurveModel, setup: Setup, match: Match | None, groups: Sequence[GroupSolution]
) -> CurveFit:
    layout, estimated = setup.layout, model.weighting != "sd"
    values, errors = np.empty((2, len(layout.names)))
    values[layout.slots], errors[layout.slots] = (
        [each.values for each in groups],
        [each.errors for each in groups],
    )
    remarks = {
        int(layout.slots[group, index]): remark
        for group, each in enumerate(groups)
        for index, remark in each.remarks.items()
    }
    squares, deviances, df = np.array([(each.rss, each.deviance, each.df) for each in groups]).T
    root, none, rank = np.empty((len(values), 0)), np.zeros(len(values), bool), setup.sample.n - int(df.sum())
    surface = _Surface(layout, values, root)
    fitted = layout.mean(values, setup.sample.table)

    def weighted(setup: Setup, precisions: Floats) -> CurveFit:
        deviance, scale = (
            float(precisions @ deviances),
            float(precisions @ squares / df.sum()) if estimated else 1.0,
        )
        solution = result_at(Linearized(values, deviance, np.empty((0, len(values) + 1))), True, 0)
        total_df = float(df.sum()) if estimated else np.inf
        maximum = total_log_likelihood(setup, deviance, estimated)
        return CurveFit(
            model=model,
            sample=setup.sample,
            estimates=_Estimates(
                layout.names, values, root, scale, total_df, remarks, own_errors=errors, total_rank=rank
            ),
            likelihood=Likelihood(
                maximum, rank, deviance, refuse_joint, null_deviance=partial(null_deviance, setup)
            ),
            mean=Mean(surface, IDENTITY, setup.problem.family or GAUSSIAN, fitted, scale, estimated),
            layout=layout,
            problem=setup.problem,
            match=match,
            start=Start("search", values, solution),
            solution=solution,
            identifiability=Identifiability(root, none, none, np.nan),
            joint=False,
        )

    if not estimated:
        return weighted(setup, np.ones(len(groups)))
    fit = with_group_scatter(setup, squares, df, weighted)
    maximum = None if setup.sample.n_censored else fit.likelihood.maximum
    return replace(fit, likelihood=replace(fit.likelihood, maximum=maximum, calibration=None))
