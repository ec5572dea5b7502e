"""Make a model from its text and the options of the command line."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from engine.formula.parser import is_formula, parse_equation, parse_expression, parse_formula
from engine.models.specs import (
    CurveModel,
    DistributionModel,
    GeneralizedModel,
    LikelihoodModel,
    LinearModel,
    Model,
    ParameterSetting,
)
from engine.problems import Refusal
from engine.wording import quoted

Bounds = tuple[float | None, float | None]
_KIND_NAMES = {
    "linear": "a linear model",
    "glm": "a GLM",
    "curve": "an equation",
    "distribution": "a distribution",
    "likelihood": "a log-density",
}
_NEUTRAL = {"errors": "normal", "method": "ols", "family": "gaussian", "link": "identity"}


def parse_model(text: str, **options: Any) -> Model:
    """`y ~ x` is a linear model, or a GLM if a family or link is given; `y = a*x^b` is a curve.

    With `log_density=True` the text is the log-density of one row. With `distribution`, which is a name or
    "best", it is the column to fit that to.

    `start` and `fix` are dicts, or text such as "a=1,b=2". `bound` is a dict of (lower, upper), or one
    or more texts such as "b=0:1". `reference` and `derive` are dicts, or texts such as "group=control".
    """
    options = {name: value for name, value in options.items() if value is not None}
    kind: type[Model]
    if options.pop("log_density", False):
        kind = LikelihoodModel
        options["parameters"] = _parameter_settings(options)
    elif "distribution" in options:
        parse_expression(text)
        kind = DistributionModel
        options["distribution"] = None if options["distribution"] == "best" else options["distribution"]
    elif is_formula(text):
        parse_formula(text)
        kind = GeneralizedModel if options.keys() & {"family", "link"} else LinearModel
    else:
        parse_equation(text)
        kind = CurveModel
        options["parameters"] = _parameter_settings(options)
    for option, field_name in (("reference", "references"), ("derive", "derived")):
        if option in options:
            options[field_name] = tuple(_pairs(options.pop(option)).items())
    known = {field.name for field in fields(kind)}
    for name in options.keys() - known:
        if options.pop(name) != _NEUTRAL.get(name):
            hint = " It needs a family." if kind is LinearModel and hasattr(GeneralizedModel, name) else ""
            raise Refusal(f"The option {quoted(name)} does not apply to {_KIND_NAMES[kind.kind]}.{hint}")
    return kind(formula=text, **options)


def _pairs(given: str | Iterable[str] | Mapping[str, Any], commas: bool = False) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    texts = [given] if isinstance(given, str) else list(given)
    pairs = {}
    for text in (part for whole in texts for part in (whole.split(",") if commas else [whole])):
        name, sign, value = text.partition("=")
        if not sign:
            raise Refusal(f"{quoted(text)} should have the form name=value.")
        pairs[name.strip()] = value.strip()
    return pairs


def _number(name: str, value: Any) -> float | None:
    try:
        return None if value in (None, "") else float(value)
    except ValueError:
        raise Refusal(f"The value for {quoted(name)} must be a number, not {quoted(value)}.") from None


def _bounds(name: str, value: Any) -> Bounds:
    ends = value.split(":") if isinstance(value, str) else value
    if len(ends) != 2:
        raise Refusal(f"Write a bound as {name}=lower:upper; either side may be empty.")
    return _number(name, ends[0]), _number(name, ends[1])


def _parameter_settings(options: dict[str, Any]) -> tuple[ParameterSetting, ...]:
    start, bound, fix = (_pairs(options.pop(name, {}), commas=True) for name in ("start", "bound", "fix"))
    share = options.pop("share", [])
    shared = [
        name.strip() for text in ([share] if isinstance(share, str) else share) for name in text.split(",")
    ]
    return tuple(
        ParameterSetting(
            name,
            _number(name, fix.get(name, start.get(name))),
            *_bounds(name, bound.get(name, ":")),
            fixed=name in fix,
            shared=name in shared,
        )
        for name in dict.fromkeys([*start, *bound, *fix, *shared])
    )
