"""The Likelihood view: a parameter's profile, and the joint region of two."""

import numpy as np

from engine.inference.profile import can_profile, joint_region, profile_curve
from engine.inference.statistics import is_least_squares
from engine.report.content import Axis, Figure, Layer, Line, Page, Paragraph, Points, Rule
from engine.report.scene import Scene, View, always
from engine.report.tables import PROFILING
from engine.wording import percent

MANY_ROWS = 100_000  # for which each point of a profile takes a while


def likelihood_page(scene: Scene) -> Page:
    fit = scene.fit
    names = {name: index for index, name in enumerate(fit.estimates.names) if can_profile(fit, index)}
    if not names or scene.result.exact:
        return Page(
            (Paragraph("problem", "There is no likelihood to profile: no estimate has an uncertainty."),)
        )
    first = scene.choice(
        "profiled", "Parameter", names, list(names)[-1], "The parameter whose profile is drawn."
    )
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


def _is_quadratic(scene: Scene) -> bool:
    return is_least_squares(scene.fit) and bool(np.isfinite(scene.fit.estimates.df))


def _profile(scene: Scene, index: int) -> Figure:
    estimates, level = scene.fit.estimates, scene.model.level
    cutoff = scene.result.uncertainty.cutoff(shape=index in scene.fit.shape_parameters)
    layers: list[Layer] = [Rule("cutoff", "y", cutoff**2, f"{percent(level)} cut-off")]
    scores = np.linspace(-1.25 * cutoff, 1.25 * cutoff, 101)
    se = np.linalg.norm(estimates.root[index]) * np.sqrt(estimates.scale)
    if scene.thorough:
        layers.append(
            Line(
                "profile",
                *profile_curve(scene.fit, index, cutoff, 20 if scene.fit.sample.n < MANY_ROWS else 8),
                "Profile",
            )
        )
    if np.isfinite(se) and not _is_quadratic(scene):
        layers.append(
            Line(
                "quadratic",
                estimates.values[index] + se * scores,
                scores**2,
                "Quadratic (Fisher)",
                1,
                "dashed",
            )
        )
    y = Axis("Likelihood ratio statistic", limits=(0.0, 1.6 * cutoff**2))
    caption = "The interval is where the curve lies below the cut-off. The quadratic gives the Wald interval."
    if _is_quadratic(scene):
        caption = "The interval is where the curve, here exactly quadratic, lies below the cut-off."
    return Figure("profile", "Profile", Axis(estimates.names[index]), y, tuple(layers), caption)


def _region(scene: Scene, pair: list[int]) -> Figure:
    fit = scene.fit
    x, y = fit.estimates.values[pair]
    layers: list[Layer] = [Points("estimate", np.array([x]), np.array([y]), None, "Estimate", "ink")]
    caption = ""
    if scene.thorough:
        region, ellipse = joint_region(fit, pair, scene.result.uncertainty.joint_cutoff)
        layers.append(Line("profile", region[:, 0], region[:, 1], "Profile"))
        if not _is_quadratic(scene):
            layers.append(Line("quadratic", ellipse[:, 0], ellipse[:, 1], "Quadratic (Fisher)", 1, "dashed"))
        caption = "The outline is open where the data set no limit." if np.isnan(region).any() else ""
    axes = [Axis(fit.estimates.names[index]) for index in pair]
    return Figure(
        "region", f"Joint {percent(scene.model.level)} region", axes[0], axes[1], tuple(layers), caption
    )


VIEWS = (View("summary.likelihood", "Likelihood", likelihood_page, always),)
