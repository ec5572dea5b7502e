"""Every view, in the order offered. A new view is a module with its own VIEWS, listed here."""

from engine.report.scene import View
from engine.report.views import (
    all_models,
    compare,
    curves,
    drop_one,
    fit,
    inverse,
    leverage,
    likelihoods,
    observed,
    predict,
    profiles,
    residuals,
    summary,
)

VIEWS: tuple[View, ...] = tuple(
    view
    for module in (
        fit,
        observed,
        summary,
        profiles,
        leverage,
        residuals,
        compare,
        drop_one,
        all_models,
        predict,
        inverse,
        curves,
        likelihoods,
    )
    for view in module.VIEWS
)
