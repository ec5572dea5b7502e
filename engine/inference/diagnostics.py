"""Tests on the residuals of a Gaussian model, and measures of collinearity."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Term
from engine.inference.influence import Influence
from engine.inference.shapiro_wilk import shapiro_wilk
from engine.inference.statistics import is_least_squares
from engine.inference.tails import chi_squared_p, f_p
from engine.models.fitted import Fit, design_of, mean_of, population_predictor
from engine.numerics.cholesky import inverse_root
from engine.numerics.dense import LARGE, lanczos_condition, pseudo_inverse_columns
from engine.numerics.scaling import row_norms, row_units

FEWEST_FOR_OMNIBUS = 8


@dataclass(frozen=True)
class Diagnostics:
    durbin_watson: float = np.nan
    jarque_bera: float = np.nan
    jarque_bera_p: float = np.nan
    omnibus: float = np.nan
    omnibus_p: float = np.nan
    skew: float = np.nan
    kurtosis: float = np.nan
    breusch_pagan: float = np.nan
    breusch_pagan_p: float = np.nan
    condition_number: float = np.nan
    shapiro_wilk: float = np.nan
    shapiro_wilk_p: float = np.nan


def diagnose(fit: Fit, residuals: Floats, exact: bool) -> Diagnostics:
    """From the weighted residuals. Those of an exact fit are rounding errors, and are not tested."""
    n, scatter = len(residuals), residuals.std()
    if exact or not fit.df_residual or scatter == 0:
        return Diagnostics(condition_number=condition_number(fit))
    scores = (residuals - residuals.mean()) / scatter
    squares = scores * scores
    skew, kurtosis = float(squares @ scores) / n, float(squares @ squares) / n
    jarque_bera = n / 6 * (skew**2 + (kurtosis - 3) ** 2 / 4)
    omnibus = _skew_z(skew, n) ** 2 + kurtosis_z(kurtosis, n) ** 2 if n >= FEWEST_FOR_OMNIBUS else np.nan
    # A subject's residuals are bound to be related, and their spread depends on how many rows it has.
    independent = not fit.random
    return Diagnostics(
        float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals)) if independent else np.nan,
        jarque_bera,
        chi_squared_p(jarque_bera, 2),
        omnibus,
        chi_squared_p(omnibus, 2),
        skew,
        kurtosis,
        *(_breusch_pagan(fit, (residuals / scatter) ** 2) if independent else (np.nan, np.nan)),
        condition_number(fit) if independent else np.nan,
        *shapiro_wilk(scores),
    )


def _skew_z(skew: float, n: float) -> float:
    """D'Agostino's normal score."""
    y = skew * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    beta = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w_squared = np.sqrt(2 * (beta - 1)) - 1
    return float(np.arcsinh(y * np.sqrt((w_squared - 1) / 2)) / np.sqrt(np.log(w_squared) / 2))


def kurtosis_z(kurtosis: float, n: float) -> float:
    """Anscombe and Glynn's normal score."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    x = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = (
        6
        * (n * n - 5 * n + 2)
        / ((n + 7) * (n + 9))
        * np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    )
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    return float(
        (1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / (1 + x * np.sqrt(2 / (a - 4))))) / np.sqrt(2 / (9 * a))
    )


def _breusch_pagan(fit: Fit, squares: Floats) -> tuple[float, float]:
    """Koenker's form: n R² of the squared residuals on the model's columns and a constant."""
    surface, table, n = mean_of(fit).surface, fit.sample.table, len(squares)
    squares = squares - squares.mean()
    if squares @ squares < 1e-20:
        return np.nan, np.nan
    along, constant = surface.moments(table, squares), surface.moments(table, np.full(n, n**-0.5))
    if not (fit.design and is_least_squares(fit) and fit.sample.weights is None):  # else they are orthonormal
        if (root := inverse_root(surface.cross_products(table, None, squares)[0])) is None:
            return np.nan, np.nan
        along, constant = along @ root, constant @ root
    explained, df = along @ along, len(along) - 1
    if (unspanned := 1 - constant @ constant) > 1e-8:  # the model has no constant of its own
        explained, df = explained + (along @ constant) ** 2 / unspanned, df + 1
    if df < 1:
        return np.nan, np.nan
    statistic = float(n * explained / (squares @ squares))
    return statistic, chi_squared_p(statistic, df)


def bend_p(fit: Fit, influence: Influence, x: Floats | None = None) -> float:
    """Ramsey's test that the square of x, or else of the fit, adds nothing. NaN where the model has it."""
    mean, weights, df = mean_of(fit).working, influence.information, fit.df_residual - 1
    if x is None:  # a subject's own fit follows its errors, so its square would seem to explain them
        x = population_predictor(fit) if fit.random else mean.predictor
    if df < 3 or not np.ptp(x) > 0:
        return np.nan
    square = ((x - x.mean()) / np.ptp(x)) ** 2
    whole = float(weights @ square**2)
    rest = whole - influence.fitted_squares(square)
    if not rest > 1e-6 * whole:
        return np.nan
    gain = float(influence.pearson @ (np.sqrt(weights) * square)) ** 2 / rest
    return f_p(gain * df / max(influence.pearson_squares - gain, 1e-300), 1, df)


def condition_number(fit: Fit) -> float:
    """Of the weighted design in the user's own units; that of its inverse root is the same."""
    root = fit.estimates.root
    if not root.size or not np.isfinite(root).all():
        return np.inf
    if len(root) > LARGE:
        return lanczos_condition(root)
    units = row_units(root)
    inverse = np.linalg.inv(root / units[:, None]) * (units.min() / units)
    return _largest_stretch(root) / float(units.min()) * _largest_stretch(inverse)


def _largest_stretch(matrix: Floats) -> float:
    """The 2-norm, several times sooner than by singular values."""
    size = np.abs(matrix).max()
    scaled = matrix / size
    return float(size * np.sqrt(np.linalg.eigvalsh(scaled @ scaled.T)[-1]))


def _log_determinant(rows: Floats) -> float:
    """Of the rows' cross-product."""
    if len(rows) == 1:
        return float(np.log(rows[0] @ rows[0]))
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(rows.T, mode="r")))).sum())


def inflation_factors(fit: Fit) -> dict[Term, float]:
    """Variance inflation by term: Fox and Monette's generalized factor where a term has several columns."""
    layout = design_of(fit).layout
    first = int(bool(layout.columns_of(())))  # thresholds or a baseline can take the intercept's place
    root = fit.estimates.root[first : len(layout.regressors)]
    if not layout.terms.intercept or len(layout.terms.terms) < 2 or not np.isfinite(root).all():
        return {}
    places = {term: np.array(layout.columns_of(term)) - first for term in layout.terms.terms}
    # A term has the same factor as all the others together, which may have far fewer columns.
    places = {
        term: rows if 2 * len(rows) <= len(root) else np.delete(np.arange(len(root)), rows)
        for term, rows in places.items()
    }
    needed = np.unique(np.concatenate(list(places.values())))
    # Rows of these two have the estimates' correlation matrix and its inverse as cross-products.
    factor: Floats = root / row_norms(root)[:, None]
    inverse = pseudo_inverse_columns(factor, needed).T
    return {
        term: float(
            np.exp(_log_determinant(factor[rows]) + _log_determinant(inverse[needed.searchsorted(rows)]))
        )
        for term, rows in places.items()
    }
