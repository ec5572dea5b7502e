"""The kind of inhibition that the data support, with Ki."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.comparison import fit_beside, ratio_test
from engine.inference.result import Result
from engine.models.curves.fitting import CurveFit
from engine.models.curves.inhibition import is_inhibition, rivals
from engine.models.curves.library_enzymes import MIXED, NONCOMPETITIVE
from engine.models.curves.records import LibraryCurve
from engine.models.fitted import Fit, is_exact
from engine.problems import Notice, Refusal, Remedy
from engine.progress import checkpoint
from engine.report.content import Cell, Page, Paragraph
from engine.report.scene import Scene, View, always
from engine.report.tables import grid, limit_cell, with_interval
from engine.wording import listing, p_value, percent, quoted

_NO_RIVAL = "Mixed inhibition is the general model, against which the others are tested."


@dataclass(frozen=True, eq=False)
class Candidate:
    curve: LibraryCurve
    result: Result
    p: float  # of the test against mixed inhibition; NaN for that itself
    constants: dict[str, Floats]  # the estimate and limits of each inhibition constant

    @property
    def name(self) -> str:
        return self.curve.title.split()[0].lower()


def inhibition_page(scene: Scene) -> Page:
    if not scene.thorough:
        waiting = Paragraph("pending", "Fitting each kind of inhibition…")
        return Page((waiting,), pending="Comparing the kinds of inhibition")
    fit, alpha = scene.fit_as(CurveFit), 1 - scene.model.level
    assert fit.match is not None and fit.match.second is not None
    models = rivals(fit, scene.table)
    general = fit_beside(scene.table, fit, models.general)
    _check_design(general)
    candidates = []
    for place, (curve, model) in enumerate(models.kinds.items()):
        checkpoint(place / len(models.kinds))
        result = scene.store.result_for(scene.document, model)
        p = np.nan if curve is MIXED else _p_against(general, result.fit, 1, curve is not NONCOMPETITIVE)
        candidates.append(Candidate(curve, result, p, _constants(curve, result, scene)))
    p_none = _p_against(general, fit_beside(scene.table, fit, models.uninhibited), 2, True)
    standing = [each for each in candidates if each.p >= alpha] or candidates[-1:]
    standing = standing if p_none < alpha else []
    rows = [row for each in candidates for row in _rows(each, standing, p_none < alpha)]
    level = percent(scene.model.level)
    headings = (
        "Kind",
        "Verdict",
        "Constant",
        "Estimate",
        f"Lower {level}",
        f"Upper {level}",
        ("p", "Of the test against mixed inhibition. A small p rejects the simpler kind."),
    )
    caption = (
        f"The constants are in the unit of {quoted(fit.match.second)}. "
        "Competitive and uncompetitive inhibition are mixed inhibition with one constant infinite, so their "
        "tests are one-sided. Each interval takes its own kind to be the true one. The tests assume "
        "that mixed inhibition fits, which it does not if the inhibition is partial: see Residuals."
    )
    headline, reasons = _conclusion(standing, p_none, scene.model.level)
    blocks = (
        Paragraph("heading", headline, headline=True),
        Paragraph("verdict", reasons),
        grid("kinds", "", headings, rows, caption),
    )
    return Page(blocks, notices=_notices(fit.match.curve, standing))


def _check_design(general: Fit) -> None:
    if "not-converged" in {notice.code for notice in general.notices}:
        raise Refusal("Mixed inhibition did not converge, so the kinds cannot be tested against it.")
    table = general.sample.table
    assert general.mean is not None
    if any(np.ptp(table[name].values) == 0 for name in general.mean.surface.columns):
        raise Refusal("Telling the kinds apart needs several concentrations of substrate and of inhibitor.")


def _p_against(general: Fit, simpler: Fit, df: int, boundary: bool) -> float:
    """With two constants on their bounds, the mixture for one bound is conservative."""
    likelihood = simpler.likelihood
    if is_exact(simpler) or likelihood.deviance <= general.likelihood.deviance * (1 + 1e-9):
        return 1.0
    return ratio_test(general, likelihood.maximum, likelihood.deviance, df, boundary).p_calibrated


def _constants(curve: LibraryCurve, result: Result, scene: Scene) -> dict[str, Floats]:
    estimates = scene.store.extend(scene.document, lambda: result.estimates)
    limits = estimates.with_limits
    names = list(curve.names_beside(scene.table.names).values())[2:]
    rows = (limits[list(estimates.name).index(name)] for name in names)
    return dict(zip(curve.names[2:], rows, strict=True))


def _rows(candidate: Candidate, standing: list[Candidate], inhibits: bool) -> list[list[Cell]]:
    general = candidate.curve is MIXED
    if candidate in standing:
        verdict = "Supported" if len(standing) == 1 else "Possible"
    else:
        verdict = "Not needed" if general or not inhibits else "Rejected"
    p = Cell.absent(_NO_RIVAL) if general else Cell.of_p(candidate.p)
    first, rows = [Cell(candidate.name.capitalize()), Cell(verdict)], list[list[Cell]]()
    for name, (estimate, lower, upper) in candidate.constants.items():
        numbers = [Cell.of(estimate), limit_cell(lower), limit_cell(upper)]
        if np.isnan(lower) and np.isnan(upper):
            numbers = [Cell.absent("The data do not determine this constant.")] * 3
        rows.append([*([Cell("")] * 2 if rows else first), Cell(name), *numbers, Cell("") if rows else p])
    return rows


def _conclusion(standing: list[Candidate], p_none: float, level: float) -> tuple[str, str]:
    at = f"At the {percent(1 - level)} level,"
    if not standing:
        reason = f"{at} the rates do not clearly fall as the inhibitor rises (p = {p_value(p_none)})."
        return "No clear inhibition", f"{reason} Higher concentrations may show some."
    if len(standing) > 1:
        kinds = " or ".join(each.name for each in standing)
        advice = "Substrate concentrations well below and well above Km would tell them apart."
        return f"{kinds.capitalize()} inhibition", f"{at} the data reject none of these kinds. {advice}"
    (best,) = standing
    values = [f"{name} = {with_interval(limits, level)}" for name, limits in best.constants.items()]
    reason = (
        "mixed inhibition fits better than each of the simpler kinds."
        if best.curve is MIXED
        else "the other simple kinds are rejected, and mixed inhibition does not fit clearly better."
    )
    return f"{best.curve.title}, {listing(values)}", f"{at} {reason}"


def _notices(in_use: LibraryCurve, standing: list[Candidate]) -> tuple[Notice, ...]:
    """What casts doubt on the supported fit, or else the offer to adopt it."""
    if len(standing) != 1:
        return ()
    (best,) = standing
    if best.curve is in_use:
        return tuple(best.result.notices)
    remedy = Remedy(f"Use {best.curve.title.lower()}", best.result.fit.model)
    return (Notice("other-inhibition", "The model in use is of another kind.", (remedy,), serious=False),)


VIEWS = (View("fit.inhibition", "Kind of inhibition", inhibition_page, is_inhibition, always),)
