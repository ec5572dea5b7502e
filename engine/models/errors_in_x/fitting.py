"""Fit a line or curve with errors in both variables.

The criterion is no true likelihood, since each row brings an unknown of its own. The estimated true x spread
more widely than the true ones, so the usual covariance σ²(J'J)⁻¹ is too small. The right one is the sandwich
σ² H⁻¹ J'J H⁻¹, with the criterion's own Hessian H.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, ndtr, stdtrit

from engine.arrays import Floats, Integers, Mask
from engine.formula.tree import Node
from engine.models.curves.fitting import CurveFit, CurveSurface, root_and_remarks
from engine.models.curves.identifiability import Identifiability, identify
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.setup import Setup
from engine.models.curves.spec import CurveModel
from engine.models.curves.verdicts import verdicts
from engine.models.errors_in_x.angles import LineSearch
from engine.models.errors_in_x.problem import X_SD, Y_SD, OrthogonalProblem, Projection
from engine.models.errors_in_x.profiles import AdjustedProfile
from engine.models.errors_in_x.starts import Start, no_direction, start_of
from engine.models.families import GAUSSIAN
from engine.models.fitted import ROUNDING, Estimates, Fit, Likelihood, Mean, Outcome
from engine.models.linear.spec import LinearModel
from engine.models.links import IDENTITY
from engine.numerics.least_squares import CLOSE, EXACT, ROUGH, levenberg_marquardt, rounding_error
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.problems import Notice, Refusal
from engine.table.table import Table

MOST_REWEIGHTINGS = 100
MANY_ROWS = 5000
LEAST_SHARE = 0.1  # of a measured value, below which its estimate does not set a proportional SD
FLAT = 1e-6  # the Hessian over J'J, where the criterion has no curvature
# Nothing that is proved for least squares holds.
FAMILY = replace(GAUSSIAN, name="errors in both variables", normal=False, saturated=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class OrthogonalFit(Fit):
    model: LinearModel | CurveModel
    mean: Mean
    x: Node
    layout: ParameterLayout
    problem: OrthogonalProblem
    projection: Projection
    bias: Floats  # of the estimates, to first order; more rows do not lessen it
    vertical_statistic: float  # of a line, against a vertical one; infinite for a curve
    curve: CurveFit | None  # the same estimates, for what describes any curve

    @property
    def model_as_fitted(self) -> LinearModel | CurveModel:
        return self.curve.model_as_fitted if self.curve else self.model

    @property
    def measured_x(self) -> Floats:
        return self.problem.rows.columns[self.problem.x]

    @property
    def sigma(self) -> float:
        """The SD of x's errors, or their CV if proportional; 1 where the SDs are known."""
        return float(np.sqrt(self.mean.dispersion))

    @property
    def sds(self) -> tuple[Floats, Floats]:
        columns = self.problem.rows.columns
        return self.sigma * columns[X_SD], self.sigma * columns[Y_SD]

    @property
    def mswd(self) -> tuple[float, float]:
        """The mean square of the weighted deviations, and the chance of one so large."""
        squares = self.likelihood.deviance
        return squares / self.df_residual, float(chdtrc(self.df_residual, squares))


@np.errstate(all="ignore")
def fit_orthogonal(table: Table, model: LinearModel | CurveModel, keep: Mask | None) -> OrthogonalFit:
    start = start_of(table, model, keep)
    sample, (problem, solution) = start.sample, _solve(model, start)
    values, known = solution.values, identify(problem, solution.local)
    rank, estimated = known.root.shape[1], model.sd_ratio is not None
    sigma = np.sqrt(max(solution.deviance, 0.0) / (sample.n - rank)) if estimated else 1.0
    curvatures, axes = _hessian(problem, solution.local, known.root, sigma)
    if (curvatures < FLAT).any() and not start.ordinary:
        raise no_direction(model)
    curvatures[curvatures < FLAT] = 1.0  # no regular minimum, where J'J is all there is to go by
    basis = known.root @ axes
    known = replace(known, root=sigma * basis / curvatures)
    root, remarks = root_and_remarks(problem, values, known)
    estimates = Estimates(
        start.layout.names, values, root, 1.0, sample.n - rank if estimated else np.inf, remarks
    )
    by_hessian = replace(estimates, root=root * np.sqrt(curvatures) / (sigma or 1.0))
    profile = AdjustedProfile(problem, solution.deviance, estimates, by_hessian)
    if problem.straight and (rank == 2 or not start.ordinary):  # a line, however it is typed
        worst = LineSearch(problem.rows, problem.x, intercept=rank == 2).worst()
        profile = replace(profile, largest_rise=worst - solution.deviance)
    curve = start.ordinary and replace(start.ordinary, estimates=estimates, identifiability=known)
    vertical = np.inf if curve else profile.vertical_statistic()
    surface = CurveSurface(start.layout, values, known.root)
    projection = problem.project(problem.rows, values)
    # Rows fall outside a bend more often than inside: their mean distance is half the curvature.
    shifts = 0.0 if problem.straight else -sigma / 2 * problem.curvatures(projection.x, values)
    return OrthogonalFit(
        bias=root @ ((projection.jacobian * shifts).sum(axis=1) @ basis),
        model=model,
        sample=sample,
        estimates=estimates,
        likelihood=_likelihood(profile, rank + estimated, curve, vertical),
        mean=Mean(surface, IDENTITY, FAMILY, surface.predictor(sample.table), sigma**2, estimated),
        outcome=_outcome(projection, basis, sigma),
        notices=(*sample.notices, *_notices(start, problem, solution, known)),
        vertical_statistic=vertical,
        x=start.x,
        layout=start.layout,
        problem=problem,
        projection=projection,
        curve=curve,
    )


def _solve(
    model: LinearModel | CurveModel, start: Start
) -> tuple[OrthogonalProblem, OptimizeResult[Linearized]]:
    """Proportional SDs follow the estimated true values, as in Linnet's weighted Deming regression."""
    problem, values = start.problem, start.values
    many = problem.n > MANY_ROWS
    if many and not problem.straight:  # a closer start saves passes over all the rows
        values = levenberg_marquardt(problem.thinned(MANY_ROWS), values, ROUGH).values
    for _ in range(MOST_REWEIGHTINGS):
        solution = levenberg_marquardt(problem, values, CLOSE if many else EXACT)
        if not np.isfinite(solution.deviance):
            message = "Some rows cannot be brought to the curve within their SDs, as where y's is zero."
            raise Refusal(message, model.exact_x)
        moved = np.linalg.norm(solution.local.factor @ (solution.values - values))
        slack = (ROUGH if many else 1e-7) * np.sqrt(solution.local.rss / problem.n)
        settled = problem is not start.problem and moved <= slack + rounding_error(solution.local)
        if not (model.proportional and model.sd_ratio) or settled:
            return problem, solution
        rows, values = problem.rows, solution.values
        true = problem.project(rows, values)
        x, y = np.fmax(true.x, LEAST_SHARE * rows.columns[problem.x]), np.fmax(true.y, LEAST_SHARE * rows.y)
        problem = problem.with_sds(x, model.sd_ratio * y)
    return problem, replace(solution, converged=False)


def _hessian(problem: OrthogonalProblem, at: Linearized, root: Floats, sigma: float) -> tuple[Floats, Floats]:
    """The Hessian's eigenvalues and axes where J'J is the identity, by differences of the gradient."""
    identity, rounding = np.eye(root.shape[1]), rounding_error(at)
    step = max(1e-4 * sigma, np.sqrt(rounding * sigma))  # in standard errors, times sigma
    if sigma < 1e4 * rounding or not step:  # with next to no scatter the two are the same
        return np.ones(len(identity)), identity

    def gradient(shift: Floats) -> Floats:
        point = problem.linearize(at.values + root @ shift)
        return -(point.target @ point.factor @ root) if np.isfinite(point.deviance) else np.nan * shift

    hessian = np.array([gradient(step * each) - gradient(-step * each) for each in identity]) / (2 * step)
    usable = hessian.size and np.isfinite(hessian).all()
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2 if usable else identity)
    return curvatures, axes


def _likelihood(
    profile: AdjustedProfile, n_parameters: int, curve: CurveFit | None, vertical: float
) -> Likelihood:
    likelihood, estimates = Likelihood(None, n_parameters, profile.least, profile.hold), profile.estimates
    if curve:
        own = curve.likelihood
        return replace(likelihood, limits=own.limits, multimodal=True, nonnegative=own.nonnegative)
    if vertical < stdtrit(estimates.df, 0.975) ** 2:  # the slopes that fit pass through infinity
        return replace(likelihood, is_unbounded=lambda _: True)
    return likelihood


def _outcome(projection: Projection, basis: Floats, sigma: float) -> Outcome:
    residuals = projection.distances / (sigma or 1.0)

    def gradient(rows: slice | Integers) -> Floats:
        return projection.jacobian[:, rows].T @ basis

    def scores(rows: slice | Integers) -> Floats:
        own = gradient(rows)
        return own * (residuals[rows] / np.maximum(1 - (own**2).sum(axis=1), ROUNDING))[:, None]

    return Outcome(
        cdf=lambda: (ndtr(residuals), ndtr(residuals)),
        scores=scores,
        leverage=lambda: (gradient(slice(None)) ** 2).sum(axis=1),
        exact_predictors=False,
    )


def _notices(
    start: Start, problem: OrthogonalProblem, solution: OptimizeResult[Linearized], known: Identifiability
) -> list[Notice]:
    if (curve := start.ordinary) is None:
        message = "The fit did not converge, so do not rely on its estimates."
        return [] if solution.converged else [Notice("not-converged", message)]
    setup = Setup(start.sample, start.layout, problem, curve.start.values, ())
    return list(verdicts(curve.model, setup, curve.start, solution, known, 1.0))
