"""The unit and origin of the coefficients of dates, which a ~ formula counts in days."""

from engine.formula.tree import Name, names_in
from engine.models.design.layout import Regressor
from engine.models.fitted import Fit
from engine.wording import listing

ORIGIN = "1970-01-01"


def date_predictors(fit: Fit) -> list[str]:
    """The date columns that enter as numbers."""
    table = fit.sample.table
    dates = {column.name for column in table.columns if column.kind == "date"}
    regressors = fit.design.layout.regressors if fit.design and dates else ()
    names = (
        name
        for each in regressors
        for node, _ in each.monomial
        if node not in each.splines
        for name in names_in(node)
    )
    return [name for name in dict.fromkeys(names) if name in dates]


def unit_of(regressor: Regressor, dates: list[str]) -> str:
    power = sum(power for node, power in regressor.monomial if isinstance(node, Name) and node.name in dates)
    return {0: "", 1: "per day", 2: "per day²", 3: "per day³"}.get(power, f"per day^{power}")


def parameter_labels(fit: Fit) -> tuple[str, ...]:
    """The names, with the unit of each slope on a date."""
    if fit.design is None or not (dates := date_predictors(fit)):
        return fit.estimates.names
    units = {each.name: unit_of(each, dates) for each in fit.design.layout.regressors}
    return tuple(f"{name} ({units[name]})" if units.get(name) else name for name in fit.estimates.names)


def origin_sentence(fit: Fit) -> str:
    if fit.design is None or not (dates := date_predictors(fit)):
        return ""
    intercept = ", so the intercept refers to that day" * fit.design.layout.terms.intercept
    return f"{listing(dates)} {'is' if len(dates) == 1 else 'are'} counted in days from {ORIGIN}{intercept}."
