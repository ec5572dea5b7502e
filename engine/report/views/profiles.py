"""The Likelihood view: a parameter's profile, and the joint region of two."""

from copy import copy
from dataclasses import replace

import numpy as np

from engine.inference.profile import can_profile, joint_region, profile_curve
from engine.inference.result import Result
from engine.inference.sigma import SIGMA, with_sigma
from engine.inference.statistics import is_least_squares
from engine.inference.tails import critical_value
from engine.models.fitted import Fit
from engine.report.content import Axis, Figure, Layer, Line, Page, Paragraph, Points, Rule
from engine.report.scene import Scene, View
from engine.report.tables import PROFILING
from engine.wording import percent

QUADRATIC = "Quadratic (Fisher)"
MANY_ROWS = 100_000  # for which each point of a profile takes a while


def likelihood_page(scene: Scene) -> Page:
    """Of one group at a time, where each was fitted by itself."""
    parts = scene.fit.parts
    places = {part.level: place for place, part in enumerate(parts) if part.verdict in ("fitted", "partial")}
    if not places:
        return _likelihood_page(scene)
    fitted = next((part.level for part in parts if part.verdict == "fitted"), None)
    group, own = scene.choice("profiled.group", "Group", places, fitted), copy(scene)
    result = scene.result.parts[places[group.value]]
    assert result is not None
    own.result, own.fit = result, result.fit
    page = _likelihood_page(own)
    return replace(page, controls=(group, *page.controls))


def _likelihood_page(scene: Scene) -> Page:
    fit = scene.fit
    names = {
        name: index
        for index, name in enumerate(fit.estimates.names)
        if can_profile(fit, index) and scene.result.uncertainty.calibration.of_profile(index)
    }
    if not names or scene.result.exact:
        return Page(
            (Paragraph("problem", "There is no likelihood to profile: no estimate has an uncertainty."),)
        )
    if withheld := scene.result.uncertainty.calibration.withheld:
        return Page((Paragraph("problem", withheld),))
    last = list(names)[-1]
    if is_least_squares(fit):
        names[SIGMA] = len(fit.estimates.names)
    first = scene.choice("profiled", "Parameter", names, last, "The parameter whose profile is drawn.")
    figures, controls = [_profile(scene, names[first.value])], [first]
    partners = [
        name for name, index in names.items() if name != first.value and index not in fit.estimates.remarks
    ]
    if partners and names[first.value] not in fit.estimates.remarks:
        controls.append(
            scene.choice("partner", "Jointly with", partners, tooltip="The second parameter of the region.")
        )
        figures.append(_region(scene, [names[first.value], names[controls[1].value]]))
    return Page(tuple(figures), tuple(controls), pending="" if scene.thorough else PROFILING)


def _result_with(scene: Scene, indexes: list[int]) -> Result:
    """The index after the estimates' last is sigma's."""
    return Result(with_sigma(scene.fit)) if len(scene.fit.estimates.names) in indexes else scene.result


def _is_quadratic(fit: Fit) -> bool:
    return is_least_squares(fit) and bool(np.isfinite(fit.estimates.df))


def _profile(scene: Scene, index: int) -> Figure:
    result = _result_with(scene, [index])
    fit, estimates = result.fit, result.fit.estimates
    cutoff = result.uncertainty.cutoff(index)
    layers: list[Layer] = [Rule("cutoff", "y", cutoff**2, f"{percent(scene.model.level)} cut-off")]
    scores = np.linspace(-1.25 * cutoff, 1.25 * cutoff, 101)
    se = estimates.errors[index]
    if scene.thorough:
        curve = profile_curve(fit, index, cutoff, 20 if fit.sample.n < MANY_ROWS else 8)
        layers.append(Line("profile", *curve, "Profile"))
    if np.isfinite(se) and not _is_quadratic(fit):
        layers.append(
            Line("quadratic", estimates.values[index] + se * scores, scores**2, QUADRATIC, 1, "dashed")
        )
    title = "t², the rise in RSS over σ²" if _is_quadratic(fit) else "Likelihood ratio statistic"
    y = Axis(title, limits=(0.0, 1.6 * cutoff**2))
    caption = _caption(scene, result, cutoff)
    return Figure("profile", "Profile", Axis(estimates.names[index]), y, tuple(layers), caption)


def _caption(scene: Scene, result: Result, cutoff: float) -> str:
    uncertainty, robust = result.uncertainty, scene.model.robust
    if _is_quadratic(result.fit):
        sentences = ["The interval is where the curve, here exactly quadratic, lies below the cut-off."]
    else:
        raised = not np.isclose(cutoff, critical_value(uncertainty.level, np.inf), rtol=1e-3)
        source = "which is that of χ² corrected for few rows" if raised else "a quantile of χ²"
        sentences = [f"The profile interval is where the curve lies below the cut-off, {source}."]
    if robust:
        sentences.append("Unlike the interval in the table, it is not robust.")
    elif uncertainty.intervals == "bootstrap":
        sentences.append("The interval in the table has its cut-off from the bootstrap, so it differs.")
    elif uncertainty.intervals != "profile" and not _is_quadratic(result.fit):
        sentences.append("The interval in the table is Wald's, so it differs.")
    return " ".join([*sentences, _restricted(scene, result)]).strip()


def _restricted(scene: Scene, result: Result) -> str:
    sentence = "The likelihood is the restricted one (REML), greatest at σ = sqrt(RSS / df)."
    return sentence * (result is not scene.result and _is_quadratic(scene.fit))


def _region(scene: Scene, pair: list[int]) -> Figure:
    result = _result_with(scene, pair)
    fit = result.fit
    x, y = fit.estimates.values[pair]
    layers: list[Layer] = [Points("estimate", np.array([x]), np.array([y]), None, "Estimate", "ink")]
    caption = _restricted(scene, result)
    if scene.thorough:
        region, ellipse = joint_region(fit, pair, result.uncertainty.joint_cutoff)
        layers.append(Line("profile", region[:, 0], region[:, 1], "Profile"))
        if not _is_quadratic(fit):
            layers.append(Line("quadratic", ellipse[:, 0], ellipse[:, 1], QUADRATIC, 1, "dashed"))
        caption = "The outline is open where the data set no limit." if np.isnan(region).any() else caption
    axes = [Axis(fit.estimates.names[index]) for index in pair]
    return Figure(
        "region", f"Joint {percent(scene.model.level)} region", axes[0], axes[1], tuple(layers), caption
    )


def _has_one_cutoff(fit: Fit) -> bool:
    """Where each parameter has df of its own, a cut-off from the residual df would be too low."""
    return fit.estimates.satterthwaite is None


VIEWS = (View("summary.likelihood", "Likelihood", likelihood_page, _has_one_cutoff),)
