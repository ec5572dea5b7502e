"""What the Summary tab adds for a curve: derived quantities, what the parameters mean, and the method."""

import numpy as np

from engine.formula.spelling import display
from engine.formula.tree import Node
from engine.inference.profile import profile_interval
from engine.models.curves.derived import Derived
from engine.models.curves.fitting import CurveFit
from engine.models.curves.quantities import read_derived
from engine.models.curves.weighting import describe_weighting
from engine.problems import Refusal
from engine.report.content import Block, Cell, Paragraph
from engine.report.scene import Scene
from engine.report.tables import digits_for, grid, limit_cell, shown_parameters
from engine.report.views.curves.starts import origin_sentence
from engine.wording import percent, quoted


def summary_blocks(scene: Scene) -> list[Block]:
    fit = scene.fit
    if not isinstance(fit, CurveFit):
        return []
    blocks: list[Block] = []
    if fit.match:
        rows = [[Cell(name), Cell(fit.match.role(name).meaning)] for name in fit.layout.equation.parameters]
        blocks.append(
            grid(f"{fit.match.curve.title}: what the parameters mean", ["Parameter", "Meaning"], rows)
        )
    return [*blocks, Paragraph(f"{origin_sentence(fit)} {describe_weighting(fit.model)}".strip())]


def derived_blocks(scene: Scene) -> list[Block]:
    fit = scene.fit
    if not isinstance(fit, CurveFit):
        return []
    quantities: dict[str, Node] = (
        {name: fit.match.typed(text) for name, text in fit.match.curve.derived} if fit.match else {}
    )
    problems: list[Block] = []
    levels = fit.layout.levels if fit.layout.group else ()
    for name, text in fit.model.derived:
        try:
            quantities[name] = read_derived(text, fit.layout.equation, levels)
        except Refusal as refusal:
            problems.append(Paragraph(f"{quoted(name)} cannot be derived. {refusal.message}"))
    profiled = scene.result.uncertainty.intervals == "profile" and not scene.result.exact and not fit.errors
    waiting = profiled and bool(shown_parameters(scene)[1])
    rows = []
    for name, node in quantities.items():
        each = [Derived(fit, node, group) for group in range(len(fit.layout.levels))]
        separate = each[0].inputs != each[-1].inputs
        for level, quantity in zip(fit.layout.levels, each if separate else each[:1], strict=False):
            label = f"{name}[{level}]" if separate else name
            rows.append(
                [Cell(label), Cell(display(node)), *_cells(scene, quantity, profiled and not waiting)]
            )
    level = percent(fit.model.level)
    method = (
        "By profiling the likelihood." if profiled and not waiting else "The value ± a multiple of its SE."
    )
    limits = (f"Lower {level}", method), (f"Upper {level}", method)
    headings = ("Quantity", "Formula", "Value", ("SE", "By the delta method."), *limits)
    return [grid("Derived quantities", headings, rows), *problems] if rows else problems


def _cells(scene: Scene, quantity: Derived, profiled: bool) -> list[Cell]:
    uncertainty, root, value = scene.result.uncertainty, quantity.root, quantity.value
    if not np.isfinite(value):
        return [Cell.absent("It is undefined at the estimates.")] * 4
    if root is None:
        return [Cell.of(value), *[Cell.absent(_why_no_error(quantity))] * 3]
    error = float(np.sqrt(root @ uncertainty.middle @ root))
    limits = value - uncertainty.critical * error, value + uncertainty.critical * error
    if profiled:
        limits = profile_interval(
            quantity.as_estimate(), len(scene.fit.estimates.names), uncertainty.critical
        )
    digits = digits_for(value, error)
    return [Cell.of(value, digits), Cell.of(error, 3), *(limit_cell(limit, digits) for limit in limits)]


def _why_no_error(quantity: Derived) -> str:
    if quantity.cancels:
        return "It compares an estimate with itself."
    return "The data do not determine it." if quantity.inputs else "Its parameters are fixed."
