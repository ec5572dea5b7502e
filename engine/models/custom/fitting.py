"""Fit a custom log-density."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.tree import Name
from engine.models.curves.equation import Equation, compiled
from engine.models.curves.setup import checked_settings, setting_numbers
from engine.models.custom.calibration import calibrate
from engine.models.custom.density import Density, read_density, within_domain
from engine.models.custom.dimensions import rescale
from engine.models.custom.normalization import find_response
from engine.models.custom.spec import CustomModel
from engine.models.custom.starts import find_start
from engine.models.fitted import Fit, Remark
from engine.models.fitted.estimates import remarks_from
from engine.models.maximum import Held, Maximum
from engine.models.response import Response
from engine.models.sample import Sample, draw_sample, refuse_rows
from engine.numerics.maximize import ROUGH, Bounds
from engine.numerics.result import OptimizeResult
from engine.problems import Notice, Refusal
from engine.table.expressions import bind
from engine.table.table import Table
from engine.wording import count, listing, number


@dataclass(frozen=True, eq=False, kw_only=True)
class CustomFit(Fit):
    model: CustomModel
    density: Density

    @property
    def nonsmooth(self) -> bool:
        return self.density.function.nonsmooth


def fit_custom(table: Table, model: CustomModel, keep: Mask | None = None) -> CustomFit:
    equation = read_density(model.formula, table)
    settings = checked_settings(equation, model)
    given, lower, upper, free = np.array([setting_numbers(setting) for setting in settings], float).T
    sample = _sample(table, model, keep, equation)
    if sample.n < (n_free := int(free.sum())):
        raise Refusal(f"{count(sample.n, 'row')} cannot determine {count(n_free, 'parameter')}.")
    node, columns = bind(equation.right, sample.table, equation.parameters)
    lower[free == 0] = upper[free == 0] = given[free == 0]
    rescaled = rescale(node, columns, equation.parameters)
    units = np.array([rescaled.units.get(name, 1.0) for name in equation.parameters])
    density = Density(
        compiled(within_domain(rescaled.node), equation.parameters),
        {name: x / rescaled.units[name] if name in rescaled.units else x for name, x in columns.items()},
        Bounds(lower / units, upper / units),
    )
    shown = Density(
        compiled(within_domain(rescaled.in_user_units), equation.parameters), columns, Bounds(lower, upper)
    )
    with np.errstate(all="ignore"):
        start = find_start(density, given / units)
        result = density.maximize(start)
        if not np.isfinite(result.log_likelihood):
            raise _undefined(density, start, sample)
        maximum = _maximum(density, result).rescaled(units, 0.0)
        response, discrete = find_response(shown, maximum.values, sample.table)
    if response is not None:
        sample = replace(sample, y=columns[response], response=Response(Name(response)))
    n_parameters = maximum.root.shape[1] + list(maximum.remarks.values()).count(Remark.AT_BOUND)
    return CustomFit(
        model=model,
        sample=sample,
        estimates=maximum.estimates(equation.parameters),
        likelihood=replace(
            maximum.likelihood(n_parameters),
            multimodal=True,
            calibration=partial(calibrate, density, result.values, maximum.remarks),
        ),
        mean=None,
        notices=(*sample.notices, *_notices(density, result, maximum, response is not None)),
        discrete=discrete,
        density=shown,
    )


def _sample(table: Table, model: CustomModel, keep: Mask | None, equation: Equation) -> Sample:
    """A category can be compared with a label here, and then its codes serve as numbers."""
    assert isinstance(equation.left, Name)
    last = table[equation.left.name]
    if last.kind != "category":
        return draw_sample(table, model, keep, equation.left, equation.columns)
    codes = replace(last, kind="number", values=np.where(last.missing, np.nan, last.values), levels=())
    sample = draw_sample(table.with_column(codes), model, keep, equation.left, equation.columns)
    return replace(sample, table=sample.table.with_column(last.take(sample.rows)))


def _undefined(density: Density, values: Floats, sample: Sample) -> Refusal:
    faulty = sample.rows[~np.isfinite(density.by_row(values))]
    if 0 < len(faulty) < sample.n:
        return refuse_rows(
            f"The log-density is undefined or infinite for {count(len(np.unique(faulty)), 'row')}",
            faulty,
            excludable=False,
        )
    return Refusal(
        "The log-density is undefined or infinite at every parameter value tried. Look for the logarithm "
        "of a negative number, a division by zero, or bounds that force one."
    )


def _maximum(density: Density, result: OptimizeResult[Floats]) -> Maximum:
    values, bounds = result.values, density.bounds
    free = bounds.lower < bounds.upper
    inside = free & (bounds.lower < values) & (values < bounds.upper)
    root, confounded = _root(-result.local, inside)
    reasons = {
        Remark.FIXED: ~free,
        Remark.AT_BOUND: free & ~inside,
        Remark.UNIDENTIFIABLE: confounded,
        Remark.INFINITE: _divergent(density, result, root) & ~confounded,
    }

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        found = density.holding(held).maximize(near, ROUGH, 60)
        return found.log_likelihood, found.values

    return Maximum(
        values=values,
        root=root,
        log_likelihood=result.log_likelihood,
        hold=hold,
        limits={int(i): (float(bounds.lower[i]), float(bounds.upper[i])) for i in np.flatnonzero(free)},
        remarks=remarks_from(reasons),
    )


def _root(information: Floats, inside: Mask) -> tuple[Floats, Mask]:
    """The root of the covariance of all that is determined, and the parameters that are not."""
    active = inside & (information.diagonal() > 0) & np.isfinite(information.diagonal())
    sizes = np.sqrt(information.diagonal()[active])
    shares, axes = np.linalg.eigh(np.nan_to_num(information[active][:, active] / sizes / sizes[:, None]))
    determined = shares > 1e-11
    root, confounded = np.zeros((len(inside), int(determined.sum()))), inside & ~active
    root[active] = axes[:, determined] / np.sqrt(shares[determined]) / sizes[:, None]
    confounded[active] = np.linalg.norm(axes[:, ~determined], axis=1) > 1e-4
    return root, confounded


def _divergent(density: Density, result: OptimizeResult[Floats], root: Floats) -> Mask:
    """Parameters that could go on growing at no cost, as under separation: their maximum is only apparent."""
    values, errors = result.values, np.linalg.norm(root, axis=1)
    marks = np.zeros(len(values), bool)
    for index in np.flatnonzero((errors > 100 * np.abs(values)) & (values != 0)):
        further = values + root @ root[index] / errors[index] * np.sign(values[index])
        allowed = np.array_equal(further, density.bounds.clip(further))
        marks[index] = allowed and density.log_likelihood(further) > result.log_likelihood - 1e-3
    return marks


def _notices(
    density: Density, result: OptimizeResult[Floats], maximum: Maximum, normalized: bool
) -> Iterator[Notice]:
    names = density.function.parameters

    def named(remark: str) -> str:
        return listing([names[index] for index, given in maximum.remarks.items() if given == remark])

    if not result.converged:
        message = (
            "The fit did not converge: the likelihood may rise without limit, or be highest at the edge of "
            "its domain. Check the signs, and that no term with a parameter is left out, such as -log(sigma)."
        )
        yield Notice("not-converged", message)
        return
    if divergent := named(Remark.INFINITE):
        yield Notice("not-converged", f"The likelihood is highest where {divergent} is infinite.")
    if confounded := named(Remark.UNIDENTIFIABLE):
        message = f"The data do not determine {confounded}: other values give the same likelihood."
        message += " Is a term left out, such as -log(sigma)?" * (not normalized)
        yield Notice("not-identifiable", message)
    for index in (index for index, remark in maximum.remarks.items() if remark == Remark.AT_BOUND):
        message = f"{names[index]} stopped at its bound, {number(maximum.values[index])}, and has no SE."
        yield Notice("at-bound", message)
    if density.function.nonsmooth:
        message = (
            "The log-density is not smooth, so the information is estimated from the rows' gradients and not "
            "from the curvature. Prefer the profile intervals."
        )
        yield Notice("not-smooth", message, serious=False)
    if not normalized:
        message = (
            "The density does not add up to 1 over any of its columns. That is harmless if only constants "
            "were left out, or rows are censored; but it is then only compared with other custom likelihoods."
        )
        yield Notice("not-normalized", message, serious=False)
