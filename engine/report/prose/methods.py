"""How a fit was made, as a paragraph for a paper."""

from engine import __version__
from engine.inference.result import Result
from engine.models.curves.spec import CurveModel
from engine.models.design.design import TermFit
from engine.models.fitted import Fit
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.report.scene import Scene
from engine.wording import listing, percent


def kind_of_model(fit: Fit) -> str:
    model = fit.model
    errors = getattr(model, "errors", "normal")
    if fit.mean is None:
        distribution = getattr(fit, "distribution", None)
        what = f"{distribution.title} distribution" if distribution else "Typed log-density"
        return f"{what}, by maximum likelihood"
    if isinstance(model, GeneralizedModel):
        return f"Generalized linear model: {fit.mean.family.title} family, {fit.mean.link.name} link"
    shape = "Linear model" if isinstance(model, LinearModel) else "Nonlinear model"
    if errors != "normal":
        return f"{shape} with {fit.mean.family.title} errors, by maximum likelihood"
    by_likelihood = isinstance(model, LinearModel) and model.method == "ml"
    return f"{shape}, by {'maximum likelihood' if by_likelihood else 'least squares'}"


def interval_method(result: Result) -> str:
    uncertainty = result.uncertainty
    if uncertainty.intervals == "profile":
        return "profile likelihood"
    return (
        "Wald, z" if uncertainty.letter == "z" else f"Wald, t with {uncertainty.df:,.0f} degrees of freedom"
    )


def methods_paragraph(scene: Scene) -> str:
    fit, model = scene.fit, scene.model
    sentences = [
        f"{kind_of_model(fit)}, fitted with Fitwright {__version__}:",
        f"{model.formula} ({scene.rows_summary()}).",
    ]
    if isinstance(fit, TermFit):
        sentences += _term_sentences(fit)
    if isinstance(model, CurveModel):
        sentences += _curve_sentences(model)
    elif model.weights:
        sentences.append(f"Rows were weighted by {model.weights} (precision weights).")
    if fit.errors:
        sentences.append("The errors' scale and shape were estimated; SEs are from the expected information.")
    if model.covariance != "model":
        sentences.append(f"Standard errors are heteroscedasticity-consistent ({model.covariance.upper()}).")
    sentences.append(
        f"Parameters have {percent(model.level)} confidence intervals ({interval_method(scene.result)}), and "
        "two-sided Wald p-values that are not adjusted for multiple tests."
    )
    if fit.mean is not None:
        scale = "" if fit.mean.link.name == "identity" else f", made on the {fit.mean.link.name} scale"
        sentences.append(f"Confidence bands are pointwise Wald intervals{scale}.")
    return " ".join(sentences)


def _term_sentences(fit: TermFit) -> list[str]:
    model, sentences = fit.model, []
    if trials := getattr(model, "trials", None):
        sentences.append(f"The response counts successes out of {trials}.")
    if model.offset:
        sentences.append(f"The offset was {model.offset}.")
    if references := [f"{f.levels[f.reference]} for {f.name}" for f in fit.design.layout.factors]:
        sentences.append(
            f"Categories use treatment coding, with the reference level {listing(references, 50)}."
        )
    if getattr(fit, "theta", None) is not None:
        sentences.append(
            "Theta was estimated by maximum likelihood, and is treated as known in the intervals."
        )
    return sentences


def _curve_sentences(model: CurveModel) -> list[str]:
    from engine.models.curves.weighting import describe_weighting  # only curves need its solvers

    sentences = [describe_weighting(model)]
    if model.group:
        shared = [setting.name for setting in model.parameters if setting.shared]
        sharing = f", sharing {listing(shared, 50)}" if shared else ""
        sentences.append(f"Each level of {model.group} has its own curve{sharing}.")
    for setting in model.parameters:
        if setting.fixed:
            sentences.append(f"{setting.name} was fixed at {setting.start}.")
        elif setting.lower is not None or setting.upper is not None:
            ends = [
                f"{word} {end}"
                for word, end in (("at least", setting.lower), ("at most", setting.upper))
                if end is not None
            ]
            sentences.append(f"{setting.name} was held to {' and '.join(ends)}.")
    return list(filter(None, sentences))
