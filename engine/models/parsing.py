"""Make a model from its text and the options of the command line."""

from dataclasses import replace
from typing import Any

from engine.formula.special_terms import SURVIVAL_OPTIONS, split_options
from engine.models.options import Option, marks_of
from engine.models.registry import SPECS
from engine.models.spec import Model
from engine.problems import Refusal
from engine.wording import listing, quoted


def options_of(spec: type[Model]) -> dict[str, Option]:
    """By their keywords."""
    own = {option.name or name: option for name, marks in marks_of(spec).items() for option in marks.options}
    return own | {flag.name: flag for flag in spec.flags}


def _all_options() -> dict[str, Option]:
    """An option that means something else to another kind takes the choices of both."""
    found: dict[str, Option] = {}
    for name, option in (pair for spec in SPECS for pair in options_of(spec).items()):
        known = found.get(name, option)
        if known.choices != option.choices:
            choices = tuple(dict.fromkeys([*known.choices, *option.choices]))
            option = replace(known, help=f"{known.help}; {option.help}", choices=choices)
        found[name] = option
    return found


OPTIONS = _all_options()


def parse_model(text: str, **options: Any) -> Model:
    """`y ~ x` is a linear model, or a GLM if a family or link is given; `y = a*x^b` is a curve.

    With `log_density=True` the text is the log-density of one row. With `distribution`, which is a name or
    "best", it is the column to fit that to.

    `start` and `fix` are dicts, or text such as "a=1,b=2". `bound` is a dict of (lower, upper), or one
    or more texts such as "b=0:1". `reference` and `derive` are dicts, or texts such as "group=control".
    """
    text, typed = split_options(text)
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    for name, value in typed.items():
        if value is not None and options.setdefault(name, value) != value:
            raise Refusal(f"The {name} is given twice, as {quoted(value)} and {quoted(options[name])}.")
    if typed.keys() & SURVIVAL_OPTIONS:
        options.setdefault("family", "cox")
    spec = next(spec for spec in reversed(SPECS) if spec.claims(text, options))
    for name in options.keys() - options_of(spec).keys():
        if name not in OPTIONS or options[name] != OPTIONS[name].neutral:
            raise _inapplicable(name, spec)
    values = {}
    for field, marks in marks_of(spec).items():
        given = [options.get(option.name or field) for option in marks.options]
        if any(value is not None for value in given):
            values[field] = marks.read(*given)
    model = spec(formula=text, **values)
    model.check_typed()
    return model


def parse_reduced(model: Model, text: str) -> Model:
    """A smaller model to test this one against, with its options as far as they apply."""
    text, typed = split_options(text)
    if foreign := sorted(typed.keys() - options_of(type(model)).keys()):
        raise _inapplicable(foreign[0], type(model))
    model = replace(model, **dict[str, Any](typed))
    return model.reduced_to(text) or type(parse_model(text)).like(replace(model, formula=text))


def _inapplicable(name: str, spec: type[Model]) -> Refusal:
    owners = [other.noun for other in SPECS if name in options_of(other)]
    hint = f" It is for {listing(owners)}." if owners else ""
    return Refusal(f"The option {quoted(name)} does not apply to {spec.noun}.{hint}")
