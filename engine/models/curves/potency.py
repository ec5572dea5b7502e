"""Relative potency: how many units of the standard do what one unit of another group's preparation does."""

from engine.formula.tree import Name, Node, substitute
from engine.models.curves.fitting import CurveFit
from engine.problems import Refusal
from engine.wording import listing, quoted


def parallel_names(fit: CurveFit) -> list[str]:
    """The estimated parameters that parallel curves have in common; none unless the curve is for potency."""
    if fit.match is None or not fit.match.curve.potency:
        return []
    slots, shared = fit.layout.slots.T, fit.match.curve.shared.split()
    return [
        name
        for name, own in zip(fit.layout.equation.parameters, slots, strict=True)
        if fit.match.role(name).name in shared and fit.problem.free[own].any()
    ]


def potencies(fit: CurveFit) -> dict[str, Node]:
    """A derived quantity for each group but the standard. Raises Refusal where potency has no meaning."""
    match, layout = fit.match, fit.layout
    if match is None or not match.curve.potency:
        return {}
    if layout.group is None or len(layout.levels) < 2:
        raise Refusal("A relative potency needs groups: the standard, and at least one other preparation.")
    values = dict(zip(layout.equation.parameters, fit.estimates.values[layout.slots].T, strict=True))
    common = [name for name in match.names if match.role(name).name in match.curve.shared.split()]
    if apart := [name for name in common if (values[name] != values[name][0]).any()]:
        raise Refusal(f"A relative potency needs parallel curves. Share {listing(apart)}.")
    standard = dict(fit.model.references).get(layout.group, layout.levels[0])
    if standard not in layout.levels:
        raise Refusal(f"There is no potency, as the standard, {quoted(standard)}, is not among the groups.")
    (own,), node = set(match.names).difference(common), match.translate(match.curve.potency)
    return {
        f"Potency of {level} relative to {standard}": substitute(
            node, {"standard": Name(f"{own}[{standard}]"), "sample": Name(f"{own}[{level}]")}
        )
        for level in layout.levels
        if level != standard
    }
