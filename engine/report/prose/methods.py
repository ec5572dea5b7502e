"""How a fit was made, as a paragraph for a paper."""

import numpy as np

from engine import __version__
from engine.formula.spelling import display
from engine.inference.bootstrap import SCHEMES, n_resamples, scheme_of
from engine.inference.cluster_robust import cluster_codes
from engine.inference.result import Result
from engine.models.calibration import Correction
from engine.models.design.splines import MAX_DF, SplineColumn
from engine.models.design.variables import column_of
from engine.models.fitted import Fit, design_of
from engine.models.spec import Model
from engine.report.scene import Scene
from engine.wording import count, exact, fixed, listing, percent


def robust_name(model: Model) -> str:
    return f"CR2, clustered by {model.cluster}" if model.cluster else model.covariance.upper()


def interval_method(result: Result) -> str:
    uncertainty = result.uncertainty
    corrected = ", calibrated for few rows" * (uncertainty.calibration.profile != Correction())
    if uncertainty.intervals == "bootstrap":
        resamples = count(n_resamples(uncertainty.level), "resample")
        return (
            f"profile likelihood, cut by a seeded bootstrap of {resamples}, {SCHEMES[scheme_of(result.fit)]}"
        )
    if uncertainty.intervals == "profile":
        quasi = result.fit.likelihood.maximum is None and not result.exact
        return f"profile {'quasi-' * quasi}likelihood{corrected}"
    if uncertainty.satterthwaite:
        return "Wald, t with Satterthwaite's degrees of freedom"
    if result.fit.parts and uncertainty.letter != "z":
        return "Wald, t with each group's own degrees of freedom"
    df = "each group's" if result.fit.parts else fixed(uncertainty.df, 0, grouped=True)
    return ("Wald, z" if uncertainty.letter == "z" else f"Wald, t with {df} degrees of freedom") + corrected


def methods_paragraph(scene: Scene) -> str:
    fit, model = scene.fit, scene.model
    sentences = [
        f"{scene.kind.describe(fit)}, fitted with Fitwright {__version__}:",
        f"{model.formula_on_one_line} ({scene.rows_summary()}).",
    ]
    sentences += scene.kind.methods(fit)
    if (n_censored := fit.sample.n_censored) and fit.likelihood.criterion == "ml":
        sentences.append(
            f"The response was censored in {count(n_censored, 'row')}; each entered the likelihood by the "
            "probability of lying beyond its limit. Standard errors are from the observed information."
        )
    if model.frequencies:
        sentences.append(f"Each row was counted as often as {model.frequencies} says (frequency weights).")
    if model.cluster:
        sentences.append(
            f"Standard errors are cluster-robust (CR2), with the {cluster_codes(fit).max() + 1:,} levels of "
            f"{model.cluster} as clusters; joint tests are approximate Hotelling tests (HTZ)."
        )
    elif model.robust:
        sentences.append(f"Standard errors are heteroscedasticity-consistent ({model.covariance.upper()}).")
    sentences.append(
        f"Parameters have {percent(model.level)} confidence intervals ({interval_method(scene.result)}), and "
        "two-sided p-values by the same method, not adjusted for multiple tests."
    )
    if scene.result.slow_bands:
        sentences.append(
            "Confidence bands are pointwise, by the delta method where the profile likelihood agrees, "
            "and by the profile likelihood elsewhere."
        )
    elif fit.mean is not None and not fit.relative:
        scale = "" if fit.mean.link.name == "identity" else f", made on the {fit.mean.link.name} scale"
        sentences.append(f"Confidence bands are pointwise Wald intervals{scale}.")
    return " ".join(sentences)


def spline_sentences(fit: Fit) -> list[str]:
    regressors = fit.design.layout.regressors if fit.design else ()
    splines = dict.fromkeys(spline for each in regressors for spline in each.splines if not spline.index)
    return [
        f"{display(spline)} is a natural cubic spline with knots at {_knots(fit, spline)}, and is straight "
        "beyond the outer two."
        for spline in splines
    ]


def _knots(fit: Fit, spline: SplineColumn) -> str:
    column = column_of(spline.arguments[0], fit.sample.table)
    if column.kind == "date":
        return listing([str(np.datetime64(int(knot // 1), "D")) for knot in spline.knots], MAX_DF + 1)
    resolution = np.diff(np.unique(spline.knots)).min() / 100
    return listing([exact(round(knot, -int(np.log10(resolution) // 1))) for knot in spline.knots], MAX_DF + 1)


def design_sentences(fit: Fit) -> list[str]:
    """Of the offset, coding and weights of a ~ formula."""
    design, sentences = design_of(fit), []
    if design.model.offset:
        sentences.append(f"The offset was {design.model.offset}.")
    if references := [f"{f.levels[f.reference]} for {f.name}" for f in design.layout.factors]:
        levels = listing(references, 50)
        sentences.append(f"Categories use treatment coding, with the reference level {levels}.")
    sentences += spline_sentences(fit)
    if fit.model.weights:
        sentences.append(f"Rows were weighted by {fit.model.weights} (precision weights).")
    if x := fit.sample.weighted_by:
        sentences.append(f"Rows were weighted by {fit.model.x_weighting}, where x is {x}.")
    return sentences
