"""What is said of a model's errors in sentences."""

from engine.models.fitted import Fit, mean_of


def describe(noun: str, fit: Fit, method: str = "least squares") -> str:
    """`method` is that of normal errors."""
    if fit.errors:
        return f"{noun} with {mean_of(fit).family.title} errors, by maximum likelihood"
    if fit.sample.n_censored:
        return f"{noun} with censored values and normal errors, by maximum likelihood"
    return f"{noun}, by {method}"


def error_methods(fit: Fit) -> list[str]:
    sentence = "The error distribution's parameters were estimated, which the default intervals allow for."
    return [sentence] if fit.errors else []
