"""The first view of any model of a time to an event: Kaplan-Meier curves, medians and the log-rank test."""

import re
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.models.outcomes.report.survival_figure import (
    LIMITS,
    FittedSurvival,
    KaplanMeierFigure,
    limits_choice,
)
from engine.models.outcomes.report.survival_groups import SurvivalGroups, chosen_groups
from engine.models.outcomes.report.survival_predictions import interval_cell, median_cell
from engine.models.outcomes.times import time_response
from engine.models.sample import Sample
from engine.problems import Notice
from engine.report.coefficients import ratio_name
from engine.report.content import Cell, Control, Entry, Fact, Grid, Page, Paragraph
from engine.report.data import records
from engine.report.held_values import typed_value, unreadable
from engine.report.paper_table import brief_table
from engine.report.scene import Scene, View, always
from engine.report.steps import shown_steps
from engine.report.tables import fact, grid, shown_parameters
from engine.report.views.fit import reading_blocks
from engine.table.table import Column
from engine.wording import count, number, p_phrase, percent, trimmed

MOST_TIMES = 8
MEDIAN = "The time at which the curve reaches a half, and those at which its band does."
EXPECTED = "The events that the group would have if all groups had the same survival."


def event_facts(sample: Sample) -> list[Fact]:
    return [fact("Events", sample.n - sample.n_censored, "The times that ended in the event.")]


def _headline(sample: Sample) -> str:
    """Says which value is the event, since the other would turn every result round."""
    response, n_events = time_response(sample), sample.n - sample.n_censored
    counts = f"{count(n_events, 'event')} and {sample.n_censored:,} censored"
    return f"{response.name} until {response.outcome or 'the event'}: {counts}"


def _typed_times(scene: Scene) -> tuple[Entry, Floats, list[Notice]]:
    """The times at which the user wants the survival, in order."""
    entry = scene.entry("survival-at", "Survival at", "times", "One or more times, such as 12, 24, 60.")
    like = Column(entry.label, "number", np.empty(0))
    typed = {text: typed_value(like, text) for text in re.split(r"[,;]?\s+|;", entry.value) if text}
    times = np.unique([value for value in typed.values() if value >= 0])[:MOST_TIMES]
    return entry, times, [unreadable(text, like) for text, value in typed.items() if not value >= 0][:1]


def _medians(groups: SurvivalGroups, plot: KaplanMeierFigure, times: Floats) -> Grid:
    test, level, rows = groups.test, plot.level, []
    for index, curve in enumerate(groups.curves):
        counts = Cell.of(len(curve.exits)), Cell.of(int(curve.n_events.sum()))
        expected = [Cell.of(test.expected[index], 3)] if test else []
        median = median_cell(curve.median(level, plot.method))
        survival = np.vstack([curve.survival(times), curve.limits(times, level, plot.method)])
        survival[0, (times > curve.end) & (survival[0] > 0)] = np.nan
        cells = (interval_cell(each, "The group was not followed so long.") for each in survival.T)
        rows.append([Cell(groups.labels[index]), *counts, *expected, median, *cells])
    headings = [
        "Group",
        "n",
        "Events",
        *[("Expected", EXPECTED)] * bool(test),
        (f"Median ({percent(level)} CI)", MEDIAN),
        *(f"Survival at {trimmed(time)} ({percent(level)} CI)" for time in times),
    ]
    caption = ""
    if test and test.df:
        strata = f", stratified by {groups.strata}" * bool(groups.strata)
        caption = (
            f"Log-rank test{strata}: χ² = {number(test.statistic, 3)} on {test.df} df, {p_phrase(test.p)}."
        )
    return grid("medians", "", headings, rows, caption)


def _page(scene: Scene, fitted: FittedSurvival | None) -> Page:
    choice, groups = chosen_groups(scene)
    entry, times, notices = _typed_times(scene)
    plot = KaplanMeierFigure(scene, groups, fitted)
    blocks = (
        Paragraph("equation", _headline(scene.fit.sample), headline=True),
        plot.figure(),
        _medians(groups, plot, times),
        *([brief_table(scene, "estimates")] if ratio_name(scene.fit) else []),
        *reading_blocks(scene),
    )
    controls: tuple[Control, ...] = (*[choice] * (len(choice.options) > 1), entry, *plot.controls)
    return Page(blocks, controls, (*notices, *scene.result.notices), shown_parameters(scene)[1])


def _methods(scene: Scene) -> str:
    groups, method = chosen_groups(scene)[1], LIMITS[limits_choice(scene).value][0]
    text = f"Survival was estimated by the Kaplan-Meier method, with pointwise limits ({method})"
    if len(groups.labels) < 2:
        return f"{text}."
    strata = f", stratified by {groups.strata}" * bool(groups.strata)
    return f"{text}, and the groups of {groups.grouping.name} were compared by the log-rank test{strata}."


def kaplan_meier_view(fitted: FittedSurvival | None = None) -> View:
    """A model that gives each row's survival has its curves drawn over the estimates."""
    return View("fit", "Kaplan-Meier", partial(_page, fitted=fitted), always, always, methods=_methods)


def kaplan_meier_data(scene: Scene) -> dict[str, Any]:
    groups, level = chosen_groups(scene)[1], scene.model.level
    method, test, curves = LIMITS[limits_choice(scene).value][1], groups.test, []
    for name, curve in zip(groups.grouping.levels, groups.curves, strict=True):
        steps = shown_steps(len(curve.times))
        times = curve.times[steps]
        lower, upper = curve.limits(times, level, method)
        at_risk = {
            "n_at_risk": curve.n_at_risk[steps].astype(int),
            "events": curve.n_events[steps].astype(int),
        }
        columns = {
            "time": times,
            **at_risk,
            "survival": curve.survival(times),
            "lower": lower,
            "upper": upper,
        }
        median = zip(("median", "median_lower", "median_upper"), curve.median(level, method), strict=True)
        sizes = {"level": name, "n": len(curve.exits), "events": int(curve.n_events.sum())}
        curves.append(sizes | dict(median) | {"steps": records(columns)})
    log_rank = test and {**vars(test), "strata": groups.strata}
    sample = scene.fit.sample
    return {
        "events": sample.n - sample.n_censored,
        "event": time_response(sample).outcome,
        "kaplan_meier": {"by": groups.grouping.name or None, "groups": curves, "log_rank": log_rank},
    }
