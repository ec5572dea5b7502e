"""Every view, in the order offered. A new view is a module with its own VIEWS, listed here."""

from engine.report.scene import View
from engine.report.views import (
    compare,
    curves,
    fit,
    inverse,
    leverage,
    likelihood,
    likelihoods,
    observed,
    predict,
    residuals,
    summary,
)

VIEWS: tuple[View, ...] = tuple(
    view
    for module in (
        fit,
        observed,
        summary,
        likelihood,
        leverage,
        residuals,
        compare,
        predict,
        inverse,
        curves,
        likelihoods,
    )
    for view in module.VIEWS
)
