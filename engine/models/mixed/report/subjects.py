"""Views with a point for each subject: its effects, whether those look normal, and its influence."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.influence import largest
from engine.inference.mixed_influence import MixedInfluence, SubjectInfluence
from engine.inference.result import Result
from engine.inference.tails import critical_value
from engine.models.fitted import Fit
from engine.models.random_effects import RandomEffects
from engine.problems import Notice, Remedy
from engine.report.content import (
    Axis,
    Band,
    Block,
    Cell,
    Choice,
    Figure,
    Grid,
    Layer,
    Page,
    Paragraph,
    Points,
    Rule,
    Subjects,
    Whiskers,
)
from engine.report.scene import Scene, View
from engine.report.tables import grid
from engine.report.views.leverage import LISTED_ROWS, MOST_DFBETAS
from engine.report.views.residuals import quantile_plot
from engine.wording import number, percent, quoted

GROUP_KEY = "subjects.group"
MOST_NAMED, MOST_WHISKERS = 30, 400  # subjects on an axis
MOST_EFFECTS = 6  # plots on a page
QUICK_SUBJECTS, QUICK_ROWS = 1000, 50_000
FEWEST_COMPARED = 6  # with fewer subjects, any one of them moves the estimates far
LARGE_COOKS = 1.0


def _chosen(scene: Scene) -> tuple[list[RandomEffects], tuple[Choice, ...]]:
    """The random terms of one grouping."""
    groups = dict.fromkeys(each.group for each in scene.fit.random)
    choice = scene.choice(GROUP_KEY, "Groups", groups, tooltip="The subjects that are shown.")
    return [each for each in scene.fit.random if each.group == choice.value], (choice,) * (len(groups) > 1)


def _points(fit: Fit, effects: RandomEffects, x: Floats, y: Floats, codes: Integers) -> Points:
    subjects = Subjects(effects.group, effects.levels, codes, fit.sample.rows, effects.codes)
    return Points("subjects", x, y, fit.sample.rows[effects.firsts[codes]], subjects=subjects)


def _ranks(effects: RandomEffects, order: Integers) -> Axis:
    """For subjects at 1, 2, 3 and so on."""
    if len(order) > MOST_NAMED:
        return Axis(f"{effects.group}, by rank", whole=True)
    ticks = tuple((place + 1.0, effects.levels[code]) for place, code in enumerate(order))
    return Axis(effects.group, "category", ticks)


def _effects_page(scene: Scene, normal_plots: bool) -> Page:
    terms, controls = _chosen(scene)
    draw = _normal_plot if normal_plots else _caterpillar
    varying = [(each, index) for each in terms for index in np.flatnonzero(each.sd > 0).tolist()]
    blocks: list[Block] = [draw(scene, each, index) for each, index in varying[:MOST_EFFECTS]]
    notes = [
        f"{name} does not vary with {each.group}: its variance is estimated as zero."
        for each in terms
        for name, sd in zip(each.names, each.sd, strict=True)
        if not sd > 0
    ]
    if blocks and normal_plots:
        notes.append(
            "The model takes the effects as normal, so the points should follow the line through their "
            "quartiles. With few rows for each subject, they look more normal than they are."
        )
    elif blocks:
        notes.append(
            f"Each point is how far one {terms[0].group} lies from the population (its conditional mode, or "
            f"BLUP), with a {percent(scene.model.level)} interval that takes the estimates as known."
        )
    return Page((*blocks, Paragraph("note", " ".join(notes))), controls)


def _caterpillar(scene: Scene, effects: RandomEffects, index: int) -> Figure:
    order, name = np.argsort(effects.modes[:, index], kind="stable"), effects.names[index]
    modes, places = effects.modes[order, index], np.arange(1.0, len(order) + 1)
    margin = critical_value(scene.model.level, np.inf) * effects.mode_sds[order, index]
    lower, upper = modes - margin, modes + margin
    points, ranks, values = (
        _points(scene.fit, effects, modes, places, order),
        _ranks(effects, order),
        Axis(f"{name}, less the population's"),
    )
    if len(order) > MOST_WHISKERS:  # which would merge, and be slow to draw
        at = np.linspace(0, len(order) - 1, MOST_WHISKERS).astype(np.intp)
        layers: tuple[Layer, ...] = (
            Rule("zero", "y", 0),
            Band("intervals", places[at], lower[at], upper[at]),
            replace(points, x=places, y=modes),
        )
        return Figure(f"effects.{name}", "", ranks, values, layers)
    few = len(order) <= MOST_NAMED
    whiskers = Whiskers(
        "intervals", places, lower, upper, horizontal=True, width=None if few else 0.5, caps=False
    )
    layers = Rule("zero", "x", 0), whiskers, replace(points, size=None if few else 3)
    return Figure(f"effects.{name}", "", values, ranks, layers)


def _normal_plot(scene: Scene, effects: RandomEffects, index: int) -> Figure:
    name = effects.names[index]
    plot = quantile_plot(
        effects.modes[:, index],
        f"{name} of each {effects.group}",
        lambda x, y, order: _points(scene.fit, effects, x, y, order),
    )
    return replace(plot, id=f"quantiles.{name}")


def _is_quick(fit: Fit, effects: RandomEffects) -> bool:
    return len(effects.levels) <= QUICK_SUBJECTS and fit.sample.n <= QUICK_ROWS


def _influence(result: Result, effects: RandomEffects) -> SubjectInfluence:
    assert isinstance(result.influence, MixedInfluence)
    return result.influence.of_subjects(effects)


def influence_page(scene: Scene) -> Page:
    (effects, *_), controls = _chosen(scene)
    if not (scene.thorough or _is_quick(scene.fit, effects)):
        return Page((), controls, pending=f"Leaving out each {effects.group}")
    found = _influence(scene.result, effects)
    order = largest(found.cooks, len(found.cooks))
    caption = (
        f"How far the fixed effects move without each {effects.group}, with the variances held as estimated. "
        "A point stands for all its rows, when it is selected or excluded."
    )
    if np.isnan(found.cooks).any():
        caption += " One without which some parameter has no estimate is not drawn."
    points = _points(scene.fit, effects, np.arange(1.0, len(order) + 1), found.cooks[order], order)
    layers = Rule("zero", "y", 0), points
    figure = Figure("subject-cooks", "", _ranks(effects, order), Axis("Cook's distance"), layers, caption)
    return Page((figure, _influence_grid(scene.fit, effects, found, order[:LISTED_ROWS])), controls)


def _influence_grid(fit: Fit, effects: RandomEffects, found: SubjectInfluence, listed: Integers) -> Grid:
    sizes, estimates = np.bincount(effects.codes), fit.estimates
    moves = np.nan_to_num(np.abs(found.changes[listed]) / estimates.errors).max(axis=0)
    shown = np.sort(largest(moves, MOST_DFBETAS))
    headings = [
        effects.group,
        "Rows",
        ("Cook's D", f"How far all fixed effects move without these rows; above {LARGE_COOKS:g} is large."),
        *(
            (f"Change in {estimates.names[i]}", "The estimate without these rows, less that with them.")
            for i in shown
        ),
    ]
    rows = [
        [
            Cell(effects.levels[code]),
            Cell.of(int(sizes[code])),
            Cell.of(round(found.cooks[code], 8), 3),
            *(Cell.of(_without_rounding(-found.changes[code, i], estimates.errors[i]), 3) for i in shown),
        ]
        for code in listed
    ]
    return grid("subject-influence", "The most influential", headings, rows)


def _without_rounding(change: float, error: float) -> float:
    return 0.0 if abs(change) < 1e-8 * error else change


def influential_subjects(fit: Fit, result: Result) -> list[Notice]:
    for effects in fit.random:
        if len(effects.levels) < FEWEST_COMPARED or not _is_quick(fit, effects):
            continue
        cooks = _influence(result, effects).cooks
        (code,) = largest(cooks, 1)
        if cooks[code] > LARGE_COOKS:
            message = (
                f"{effects.group} {quoted(effects.levels[code])} has a large influence on the estimates "
                f"(Cook's distance {number(cooks[code], 2)})."
            )
            remedies = (
                Remedy("Show", show_rows=np.unique(fit.sample.rows[effects.codes == code])),
                Remedy("See its influence", setting=(GROUP_KEY, effects.group), view="leverage"),
            )
            return [Notice("influential-subject", message, remedies)]
    return []


VIEWS = (
    View("fit.subjects", "Subjects", lambda scene: _effects_page(scene, normal_plots=False)),
    View("leverage", "Influence of subjects", influence_page),
    View(
        "residuals.subjects", "Normal plot of subjects", lambda scene: _effects_page(scene, normal_plots=True)
    ),
)
