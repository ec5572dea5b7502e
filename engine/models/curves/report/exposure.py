"""A pharmacokinetic curve's exposure, beside the trapezoidal values."""

import numpy as np

from engine.arrays import Floats
from engine.formula.program import Program
from engine.models.curves.exposure import TERMINAL_TIMES, Exposure, fitted_exposure, observed_exposure
from engine.models.curves.fitting import CurveFit
from engine.models.curves.library_kinetics import AUC, HALF_LIFE, PHARMACOKINETICS
from engine.report.content import Block, Cell
from engine.report.tables import grid

MOST_GROUPS = 200
HEADINGS = (
    ("Cmax", "The greatest concentration."),
    ("Tmax", "The time of the greatest concentration."),
    ("AUC to last", "The area from time 0 to the last time measured."),
    ("AUC to ∞", "For the trapezoids, this adds the last concentration over the terminal rate constant."),
    (
        "Half-life",
        f"For the trapezoids, from the last {TERMINAL_TIMES} positive concentrations after the peak.",
    ),
)
_UNDETERMINED = "The rows do not show a clear peak and a fall after it."


def exposure_blocks(fit: CurveFit) -> list[Block]:
    match, layout = fit.match, fit.layout
    if match is None or match.curve.topic != PHARMACOKINETICS or layout.origin:
        return []
    formulas = dict(match.curve.derived)
    closed_forms = Program([match.translate(formulas[name]) for name in (AUC, HALF_LIFE)])
    function, bolus = Program([layout.equation.right]), bool(match.curve.example(np.zeros(1))[0] > 0)
    rows, unsound = [], {part.level for part in fit.parts if part.verdict in ("flat", "failed")}
    codes, known = layout.codes(fit.sample.table), np.equal(*fit.sample.bounds)
    for group, (level, slots) in enumerate(zip(layout.levels[:MOST_GROUPS], layout.slots, strict=False)):
        if not (data := fit.problem.groups[group].take(known[codes == group])).n:
            continue
        values = dict(zip(layout.equation.parameters, fit.estimates.values[slots], strict=True))

        def curve(time: Floats, values: dict[str, float] = values) -> Floats:
            return function({match.x: time, **values})[0]

        time, (auc, half_life) = data.columns[match.x], map(float, closed_forms(values))
        if not half_life > 0:  # the curve does not fall, so its area has no end
            auc = half_life = np.nan
        exposures = {
            "Fitted curve": Exposure()
            if level in unsound
            else fitted_exposure(curve, time.max(), auc, half_life),
            "Trapezoids": observed_exposure(time, data.y, bolus),
        }
        for source, exposure in exposures.items():
            cells = [Cell.of(each) if np.isfinite(each) else Cell.absent(_UNDETERMINED) for each in exposure]
            rows.append([Cell(f"{level}: {source.lower()}" if layout.group else source), *cells])
    start = "extrapolated back from the first two" if bolus else "zero"
    caption = (
        f"Linear trapezoids join the means at each time. Unless measured, the value at time 0 is {start}."
    )
    caption += " They pass over the censored values." * bool(fit.sample.n_censored)
    if len(layout.levels) > MOST_GROUPS:
        caption += f" The first {MOST_GROUPS} groups are shown."
    return [grid("exposure", "Exposure", ("From", *HEADINGS), rows, caption)]
