"""The views that compare two methods: their lines against that of identity, and the Bland-Altman plot."""

from contextlib import suppress
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.spelling import display
from engine.inference.tails import f_p
from engine.models.errors_in_x.agreement import bland_altman, passing_bablok
from engine.models.errors_in_x.fitting import OrthogonalFit
from engine.models.errors_in_x.report.prose import method_name
from engine.models.fitted import Fit, constrain
from engine.problems import Notice, Refusal
from engine.report.content import Axis, Band, Cell, Figure, Layer, Line, Page, Points, Rule
from engine.report.scene import Scene, View
from engine.report.tables import digits_for, grid, limit_cell, provisional, shown_parameters
from engine.wording import p_phrase, percent

IDENTITY_LINE = (0.0, 1.0)
SCALES = (("difference", "Difference"), ("percent", "Percent of the mean"), ("ratio", "Ratio"))


def compares_methods(fit: Fit) -> bool:
    """Whether it is a line with an intercept."""
    return isinstance(fit, OrthogonalFit) and fit.curve is None and len(fit.estimates.names) == 2


def identity_tests(scene: Scene) -> dict[str, float]:
    """The p-values of an intercept of 0, a slope of 1 and both, by the method of the intervals."""
    fit, result = scene.fit, scene.result

    def p(*indexes: int) -> float:
        held = {index: IDENTITY_LINE[index] for index in indexes}
        if result.exact:
            return np.nan
        nearest = constrain(fit.estimates, held)[0]
        statistic = float(nearest @ nearest)
        if result.uncertainty.profiled:
            refit = fit.likelihood.hold(held, fit.estimates.values + fit.estimates.root @ nearest)
            statistic = max(refit.deviance - fit.likelihood.deviance, 0.0)
        return f_p(statistic / len(held), len(held), result.uncertainty.df)

    return {"intercept_p": p(0), "slope_p": p(1), "joint_p": p(0, 1)}


def _cells(limits: Floats) -> list[Cell]:
    digits = digits_for(limits[0], (limits[2] - limits[1]) / 4)
    return [limit_cell(each, digits) for each in limits]


def _limit_headings(scene: Scene) -> list[str]:
    return ["Estimate", *(f"{side} {percent(scene.model.level)}" for side in ("Lower", "Upper"))]


def methods_page(scene: Scene) -> Page:
    fit, (own, pending) = scene.fit_as(OrthogonalFit), shown_parameters(scene)
    x, y, name = fit.measured_x, fit.sample.y, method_name(fit)
    lines, notices = {name: own.with_limits}, list[Notice]()
    try:
        lines["Passing-Bablok"] = passing_bablok(x, y, scene.model.level)
    except Refusal as refusal:
        notices.append(Notice("no-passing-bablok", refusal.message, serious=False))
    ends, tests = np.array([x.min(), x.max()]), identity_tests(scene)
    layers: list[Layer] = [
        Line("identity", ends, ends, "Identity", "muted", "dashed"),
        Points("rows", x, y, fit.sample.rows),
    ]
    rows = []
    for index, (method, (intercept, slope)) in enumerate(lines.items()):
        layers.append(Line("fit", ends, intercept[0] + slope[0] * ends, method, index, series=method))
        for term, limits, null in zip(("intercept", "slope"), (intercept, slope), IDENTITY_LINE, strict=True):
            estimate, *interval = _cells(limits)
            verdict = Cell(f"{'Includes' if limits[1] <= null <= limits[2] else 'Excludes'} {null:g}")
            judged = [*interval, Cell("") if scene.result.exact else verdict]
            p = Cell.absent("Go by its interval.") if index else Cell.of_p(tests[f"{term}_p"])
            rows.append(
                [
                    Cell(f"{method} {term}"),
                    estimate,
                    *(provisional(judged) if pending and not index else judged),
                    p,
                ]
            )
    caption = "An intercept other than 0 is a constant bias, and a slope other than 1 a proportional one."
    if not scene.result.exact:
        caption += (
            f" Both together, for the {name} line against that of identity: {p_phrase(tests['joint_p'])}."
        )
    headings = ["", *_limit_headings(scene), "Interval", ("p", "Of an intercept of 0, or a slope of 1.")]
    figure = Figure("methods", "", Axis(display(fit.x)), Axis(fit.sample.response.name), tuple(layers))
    return Page((figure, grid("methods", "", headings, rows, caption)), (), tuple(notices), pending)


def agreement_page(scene: Scene) -> Page:
    fit, level = scene.fit_as(OrthogonalFit), percent(scene.model.level)
    x, y, x_name, y_name = fit.measured_x, fit.sample.y, display(fit.x), fit.sample.response.name
    offered = SCALES if min(x.min(), y.min()) > 0 else SCALES[:1]
    tip = "Percentages or ratios suit differences that grow with the size."
    scale = scene.choice("agreement", "Show", offered, "percent" if fit.model.proportional else None, tip)
    found, means = bland_altman(x, y, scene.model.level, scale.value), (x + y) / 2
    ratio, ends = scale.value == "ratio", np.array([means.min(), means.max()])
    layers: list[Layer] = [Rule("equality", "y", float(ratio), dash="dotted")]
    rows = []
    for key, title, limits, label, colour in (
        ("upper", "Upper limit of agreement", found.upper_limit, "", 1),
        ("bias", "Bias", found.bias, "Bias", 0),
        ("lower", "Lower limit of agreement", found.lower_limit, f"{level} limits of agreement", 1),
    ):
        at, lower, upper = np.outer(limits, np.ones(2))
        layers += [
            Band(f"{key}-interval", ends, lower, upper, "", colour, faint=True),
            Line(key, ends, at, label, colour, "dashed" if colour else "solid"),
        ]
        rows.append([Cell(title), *_cells(limits)])
    title = (
        f"{y_name} / {x_name}"
        if ratio
        else f"{y_name} − {x_name}" + ", % of the mean" * (scale.value == "percent")
    )
    figure = Figure(
        f"agreement-{scale.value}",
        "",
        Axis(f"Mean of {x_name} and {y_name}"),
        Axis(title),
        (*layers, Points("rows", means, found.differences, fit.sample.rows)),
        f"{level} of pairs should lie between the dashed limits. Bands are {level} confidence intervals.",
    )
    return Page(
        (figure, grid("agreement", "", ["", *_limit_headings(scene)], rows)), (scale,) * (len(offered) > 1)
    )


def comparison_data(fit: OrthogonalFit, scene: Scene) -> dict[str, Any]:
    def record(limits: Floats) -> dict[str, float]:
        return dict(zip(("estimate", "lower", "upper"), limits, strict=True))

    pairs = fit.measured_x, fit.sample.y, scene.model.level
    data: dict[str, Any] = {"identity": identity_tests(scene), "passing_bablok": None, "bland_altman": {}}
    with suppress(Refusal):
        intercept, slope = map(record, passing_bablok(*pairs))
        data["passing_bablok"] = {"intercept": intercept, "slope": slope}
    for scale, _ in SCALES:
        with suppress(Refusal):
            found = bland_altman(*pairs, scale)
            data["bland_altman"][scale] = {
                key: record(getattr(found, key)) for key in ("bias", "lower_limit", "upper_limit")
            }
    return data


VIEWS = (
    View(
        "compare.methods",
        "Two methods",
        methods_page,
        compares_methods,
        opens_tab=lambda scene: not scene.others and scene.fit_as(OrthogonalFit).model.sd_ratio is not None,
        methods=lambda scene: (
            "Passing-Bablok regression has the rank intervals of Passing and Bablok (1983)."
        ),
    ),
    View(
        "compare.agreement",
        "Bland-Altman",
        agreement_page,
        compares_methods,
        methods=lambda scene: "Bland and Altman's limits of agreement have intervals by the MOVER method.",
    ),
)
