"""The views that any model can have, in the order offered. Each module has its own VIEWS."""

from engine.report.scene import Scene, View
from engine.report.views import (
    all_models,
    compare,
    contingency,
    drop_one,
    fit,
    forest,
    inverse,
    leverage,
    means,
    observed,
    paper_tables,
    plate,
    predict,
    profiles,
    residuals,
    roc,
    rootogram,
    standards,
    summary,
    terms,
    without_rows,
)

VIEWS: tuple[View, ...] = tuple(
    view
    for module in (
        fit,
        standards,
        observed,
        rootogram,
        roc,
        plate,
        summary,
        paper_tables,
        terms,
        forest,
        profiles,
        leverage,
        without_rows,
        residuals,
        compare,
        contingency,
        means,
        drop_one,
        all_models,
        predict,
        inverse,
    )
    for view in module.VIEWS
)


def views_of(scene: Scene) -> dict[str, View]:
    """By id. A kind's own view takes the place of a general one with its id."""
    return {
        view.id: view
        for view in (*VIEWS, *scene.kind.views)
        if view.applies(scene.fit) and view.suits(scene) and (scene.fit.joint or not view.needs_joint_fit)
    }
