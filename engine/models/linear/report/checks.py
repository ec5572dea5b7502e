"""Notices that only a linear model can get."""

from dataclasses import replace

import numpy as np

from engine.inference.result import Result
from engine.inference.statistics import is_gaussian
from engine.inference.tails import critical_value
from engine.models.design.design import TermFit
from engine.models.fitted import Fit
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.problems import Notice, Remedy
from engine.table.roles import is_two_valued
from engine.table.table import Column
from engine.wording import count, exact, percent, quoted

FEW_ROWS_FOR_ML = 30


def checks(fit: TermFit, result: Result) -> list[Notice]:
    return [*_narrow_intervals(fit), *_yes_or_no(fit)]


def by_likelihood(fit: Fit) -> bool:
    """Whether it is the textbook's maximum-likelihood fit with normal errors."""
    return isinstance(fit.model, LinearModel) and fit.model.method == "ml" and is_gaussian(fit)


def _yes_or_no(fit: Fit) -> list[Notice]:
    y, name = fit.sample.y, fit.sample.response.name
    if fit.sample.n_censored or not is_two_valued(Column(name, "number", y)):
        return []
    message = (
        f"{quoted(name)} is only ever {exact(y.min())} or {exact(y.max())}, which suits logistic regression."
    )
    logistic = replace(GeneralizedModel.like(fit.model), family="binomial", offset=None)
    return [Notice("yes-or-no", message, (Remedy("Use logistic regression", logistic),))]


def _narrow_intervals(fit: Fit) -> list[Notice]:
    level, df = fit.model.level, fit.df_residual
    share = critical_value(level, np.inf) / critical_value(level, df) * np.sqrt(df / fit.sample.n)
    if not by_likelihood(fit) or (df >= FEW_ROWS_FOR_ML and share > 0.9):
        return []
    message = (
        f"With {count(fit.sample.n, 'row')}, maximum likelihood's z intervals are too narrow: "
        f"{percent(1 - share, 0)} narrower than the exact t intervals of least squares."
    )
    return [
        Notice("few-rows", message, (Remedy("Use OLS", replace(LinearModel.like(fit.model), method="ols")),))
    ]
