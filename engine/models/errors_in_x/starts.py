"""From a table and a model to the problem, with a start that lies in the valley of its minimum."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_formula
from engine.formula.spelling import display, unused_name
from engine.formula.terms import terms_of
from engine.formula.tree import Name, Node, apply
from engine.models.curves.equation import Equation, compiled, read_equation
from engine.models.curves.fitting import CurveFit, fit_curve
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.problem import CurveData
from engine.models.curves.setup import check_sizes
from engine.models.curves.spec import CurveModel
from engine.models.design.layout import INTERCEPT
from engine.models.errors_in_x.angles import LineSearch
from engine.models.errors_in_x.problem import X_SD, Y_SD, OrthogonalProblem
from engine.models.errors_in_x.spec import ErrorsInXModel
from engine.models.errors_in_x.variable import x_of
from engine.models.linear.spec import LinearModel
from engine.models.sample import Sample, draw_sample, refuse_rows
from engine.problems import Refusal, Remedy
from engine.table.expressions import columns_in, evaluate, numbers_of
from engine.table.table import Table
from engine.wording import count, quoted


@dataclass(frozen=True, eq=False)
class Start:
    sample: Sample
    x: Node  # what is measured with error
    layout: ParameterLayout
    problem: OrthogonalProblem
    values: Floats
    ordinary: CurveFit | None = None  # of a curve, with x taken as exact


def start_of(table: Table, model: LinearModel | CurveModel, keep: Mask | None) -> Start:
    if (x := x_of(model, table)) is None:
        raise Refusal(
            "Errors in x need one numeric predictor and no offset, as in y ~ x or y = a*x^b. "
            "Type a polynomial as an equation.",
            model.exact_x,
        )
    equation = read_equation(model.formula, table) if isinstance(model, CurveModel) else None
    if equation and equation.solved_for:
        message = (
            f"Errors in x need an equation that does not have {quoted(equation.solved_for)} on both sides."
        )
        raise Refusal(message, model.exact_x)
    response = equation.left if equation else parse_formula(model.formula)[0]
    if response == x:
        raise Refusal(f"{quoted(display(x))} is the response, and cannot also be a predictor.")
    columns = [*columns_in(x, table), *filter(None, [model.x_sd, model.y_sd])]
    sample = draw_sample(table, model, keep, response, columns, [x])
    rows = _rows(model, sample, x)
    return _curve(model, sample, x, rows) if isinstance(model, CurveModel) else _line(model, sample, x, rows)


def _rows(model: ErrorsInXModel, sample: Sample, node: Node) -> CurveData:
    """The SDs of a ratio are in units of the scatter, which is estimated."""
    x, y, name = evaluate(node, sample.table), sample.y, display(node)
    check_sizes({name: x, sample.response.name: y})
    if not np.ptp(x):
        raise Refusal(f"{quoted(name)} is the same in every row, so the rows lie on a vertical line.")
    if model.sd_ratio is None:
        sds = {each: numbers_of(sample.table[each]) for each in (str(model.x_sd), str(model.y_sd))}
        check_sizes(sds)
        x_sd, y_sd = sds[str(model.x_sd)], sds[str(model.y_sd)]
        if (faulty := (np.minimum(x_sd, y_sd) < 0) | (np.maximum(x_sd, y_sd) == 0)).any():
            raise refuse_rows("An SD cannot be negative, nor both of a row zero", sample.rows[faulty])
    elif model.proportional:
        if (faulty := np.minimum(x, y) <= 0).any():
            constant = Remedy("Use constant SDs", replace(model, proportional=False))
            problem = "Proportional errors need x and y above zero"
            raise refuse_rows(problem, sample.rows[faulty], constant, excludable=False)
        x_sd, y_sd = x, model.sd_ratio * y
    else:
        x_sd, y_sd = np.ones(sample.n), np.full(sample.n, model.sd_ratio)
    return CurveData({_key(node): x, X_SD: x_sd, Y_SD: y_sd}, y)


def _key(x: Node) -> str:
    return x.name if isinstance(x, Name) else display(x)


def _curve(model: CurveModel, sample: Sample, x: Node, rows: CurveData) -> Start:
    """From least squares, which needs no start values itself."""
    ordinary = fit_curve(sample.table, replace(model.with_exact_x(), frequencies=None, derived=()))
    layout, own = ordinary.layout, ordinary.problem
    function = compiled(layout.equation.right, layout.equation.parameters)
    problem = OrthogonalProblem(
        groups=(rows,),
        slots=own.slots,
        lower=own.lower,
        upper=own.upper,
        free=own.free,
        function=function,
        x=_key(x),
    )
    if sample.n <= own.free.sum():
        raise _too_few(sample)
    return Start(sample, x, layout, problem, ordinary.estimates.values, replace(ordinary, model=model))


def _line(model: LinearModel, sample: Sample, x: Node, rows: CurveData) -> Start:
    intercept = terms_of(model.formula).intercept
    a, b = (unused_name(letter, sample.table.names) for letter in "ab")
    parameters, names = ((a, b), (INTERCEPT, display(x))) if intercept else ((b,), (display(x),))
    if sample.n <= len(names):
        raise _too_few(sample)

    def line(of: Node) -> Node:
        product = apply("*", Name(b), of)
        return apply("+", Name(a), product) if intercept else product

    equation = Equation(sample.response.node, line(x), parameters, tuple(columns_in(x, sample.table)))
    slots, far = np.arange(len(names))[None], np.full(len(names), np.inf)
    function = compiled(line(Name(_key(x))), parameters)
    problem = OrthogonalProblem(
        groups=(rows,), slots=slots, lower=-far, upper=far, free=far > 0, function=function, x=_key(x)
    )
    layout = ParameterLayout(equation, None, ("",), slots, names)
    if (values := LineSearch(rows, _key(x), intercept).best()) is None:
        raise no_direction(model)
    return Start(sample, x, layout, problem, values[-len(names) :])


def no_direction(model: ErrorsInXModel) -> Refusal:
    return Refusal(
        "With these errors in x the rows determine no slope: a vertical line fits as well as any. "
        "Check that x and y are related, and that the errors of x are small beside its spread.",
        model.exact_x,
    )


def _too_few(sample: Sample) -> Refusal:
    return Refusal(f"With {count(sample.n, 'row')} nothing is left to judge the fit by. Add rows.")
