"""Where a curve's fit began: the Linearization and Start values views."""

from contextlib import suppress

import numpy as np

from engine.arrays import Floats
from engine.formula.parser import parse_expression
from engine.formula.spelling import display
from engine.formula.tree import Name, Node, substitute
from engine.models.curves.fitting import CurveFit
from engine.models.curves.problem import CurveData
from engine.models.curves.report.pictures import as_started, numeric_columns, response_limits
from engine.models.curves.rules import StraightLine, straighten
from engine.models.fitted import Fit
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Axis, Block, Cell, Facts, Figure, Grid, Layer, Line, Page, Paragraph, Points
from engine.report.points import held_caption, partial_responses, row_points, used_rows
from engine.report.scene import Scene, View
from engine.report.sweep import Sweep, sweep_of
from engine.report.tables import fact, grid
from engine.wording import number, row_listing

KEY = "start"


def origin_sentence(fit: CurveFit) -> str:
    title = fit.match.curve.title if fit.match else ""
    source = {
        "given": "your values",
        "linearization": f"the linearization of the library's “{title}” curve",
        "rule": f"the library's rule for the “{title}” curve",
        "search": "a search over thousands of candidates, drawn from the data's own scales",
    }[fit.start.origin]
    some_given = any(each.start is not None and not each.fixed for each in fit.model.parameters)
    if some_given and fit.start.origin in ("linearization", "rule"):
        source = f"your values and {source}"
    outcome = "converged" if fit.solution.converged else "did not converge"
    return f"The start came from {source}. The {fit.solution.method} solver {outcome}."


def _start_and_fit(scene: Scene, start: Floats, title: str) -> tuple[Figure, Sweep]:
    fit, sweep = scene.fit_as(CurveFit), sweep_of(scene, KEY)
    rows, x = used_rows(fit), sweep.grid()
    y = partial_responses(fit, sweep, rows)
    layers: list[Layer] = [*row_points(sweep, rows, y)]
    for index, group in enumerate(sweep.groups):
        table, places = sweep.table(x, group), sweep.places(x)
        begun = fit.layout.mean(start, table)
        layers += [
            Line(
                "fit",
                places,
                fit.mean.surface.predictor(table),
                sweep.group_label(index) or "Final curve",
                sweep.colour_of(index),
                series=sweep.series(index),
            ),
            Line(
                "start",
                places,
                np.where(np.isfinite(begun), begun, np.nan),
                "Start curve",
                "ink" if group else 1,
                "dashed",
                series=sweep.series(index),
            ),
        ]
    y_axis = Axis(fit.sample.response.name, limits=response_limits(y))
    return Figure(KEY, title, sweep.axis(), y_axis, tuple(layers), held_caption(fit, sweep)), sweep


def _start_grid(fit: CurveFit, start: Floats, sources: dict[str, str], heading: str) -> Grid:
    """`sources` has an entry for each parameter, and may have one for a group's own estimate."""
    rows = [
        [
            Cell(fit.layout.names[slot]),
            Cell(sources.get(fit.layout.names[slot], sources[name])),
            Cell.of(start[slot], 5),
            Cell.of(fit.estimates.values[slot], 5),
        ]
        for name, slots in fit.layout.slots_by_name.items()
        for slot in dict.fromkeys(slots)
    ]
    headings = ("Parameter", heading, ("Start", "Where the solver began."), ("Estimate", "Where it ended."))
    return grid("starts", "", headings, rows)


def start_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    start, text = fit.start.values, origin_sentence(fit)
    said = {
        each.label: "fixed" if each.fixed else "you"
        for each in fit.model.parameters
        if each.start is not None
    }
    others: str = fit.start.origin
    if "you" in said.values():
        with suppress(Refusal):  # the equation may be undefined there
            begun = as_started(scene.table, fit.model, scene.document.kept_rows())
            if begun.layout.levels == fit.layout.levels and begun.layout.equation == fit.layout.equation:
                start, others = np.empty(len(start)), "best, given yours"
                start[fit.layout.slots] = begun.estimates.values[begun.layout.slots]
                text = f"The dashed curve is drawn at your values. {text}"
    figure, sweep = _start_and_fit(scene, start, "")
    sources = dict.fromkeys(fit.layout.equation.parameters, others) | said
    blocks = (Paragraph("origin", text), figure, _start_grid(fit, start, sources, "From"))
    return Page(blocks, sweep.controls, (*sweep.notices, *fit.notices))


def _in_own_names(fit: CurveFit, text: str) -> str:
    assert fit.match is not None
    names: dict[str, Node] = {"x": Name(fit.match.x), "y": fit.sample.response.node}
    return display(substitute(parse_expression(text), {**names, "alpha": Name("α"), "beta": Name("β")}))


def linearization_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    assert fit.match is not None and fit.match.curve.linearization is not None
    match, plan, sample = fit.match, fit.match.curve.linearization, fit.sample
    x_title, y_title = _in_own_names(fit, plan.x), _in_own_names(fit, plan.y)
    line = straighten(match, CurveData({match.x: sample.table[match.x].values}, sample.y))
    if line is None:
        message = (
            f"Too few rows have both {y_title} and {x_title}, so there is no straight line to start from."
        )
        return Page((Paragraph("problem", message), Paragraph("origin", origin_sentence(fit))))
    start = np.empty(len(fit.layout.names))
    start[fit.layout.slots] = [line.values[name] for name in fit.layout.equation.parameters]
    ends = np.array([line.x.min(), line.x.max()])
    layers = (
        Points("rows", line.x, line.y, sample.rows[line.usable]),
        Line("line", ends, line.alpha + line.beta * ends, "", 1, "dashed"),
    )
    formulas = [
        _in_own_names(fit, plan.back[match.names.index(name)]) for name in fit.layout.equation.parameters
    ]
    slope = f"{'-' if line.beta < 0 else '+'} {number(abs(line.beta))}"
    blocks: tuple[Block, ...] = (
        Paragraph("equation", f"{y_title} = {number(line.alpha)} {slope} · {x_title}", headline=True),
        _line_facts(line),
        Figure("linearization", "Transformed", Axis(x_title), Axis(y_title), layers),
        _start_and_fit(scene, start, "Original scale")[0],
        _start_grid(
            fit, start, dict(zip(fit.layout.equation.parameters, formulas, strict=True)), "From the line"
        ),
        Paragraph(
            "origin",
            f"{origin_sentence(fit)} The transform distorts the errors, so the line gives only a start: the "
            f"estimates minimize the residuals of {sample.response.name} itself.",
        ),
    )
    return Page(blocks, notices=_left_out(fit, line, f"{y_title} or {x_title}"))


def _line_facts(line: StraightLine) -> Facts:
    error = "By ordinary least squares on the transformed rows."
    return Facts(
        "line",
        "",
        (
            fact("α", line.alpha, "The straight line's intercept."),
            fact("SE of α", line.errors[0], error, 3),
            fact("β", line.beta, "The straight line's slope."),
            fact("SE of β", line.errors[1], error, 3),
            fact("n", len(line.x), "The rows that the transforms can take."),
        ),
    )


def _left_out(fit: CurveFit, line: StraightLine, transforms: str) -> tuple[Notice, ...]:
    rows = fit.sample.rows[~line.usable]
    message = f"{transforms} is undefined for {row_listing(rows)}, left out of the line but not of the fit."
    notice = Notice("not-linearized", message, (Remedy("Show", show_rows=rows),), serious=False)
    return (notice,) if len(rows) else ()


def _has_linearization(fit: Fit) -> bool:
    if not isinstance(fit, CurveFit) or fit.layout.origin:  # the line's intercept would overflow
        return False
    return fit.match is not None and fit.match.curve.linearization is not None


VIEWS = (
    View("fit.linearization", "Linearization", linearization_page, _has_linearization),
    View(
        "fit.starts",
        "Start values",
        start_page,
        lambda fit: isinstance(fit, CurveFit) and bool(numeric_columns(fit)),
        in_report=None,
    ),
)
