"""Cox regression, as a kind of model."""

from dataclasses import replace
from typing import Any

from engine.formula.terms import term_name
from engine.inference.result import Result
from engine.models.glm.events import scarcity_notices
from engine.models.kind import SummaryParts
from engine.models.outcomes.cox.fitting import CoxFit, fit_cox
from engine.models.outcomes.cox.proportionality import Proportionality
from engine.models.outcomes.cox.report import proportionality, prose
from engine.models.outcomes.cox.report.curves import curves_page
from engine.models.outcomes.cox.report.predictions import PREDICTIONS
from engine.models.outcomes.cox.report.residuals import residuals_page
from engine.models.outcomes.kind import outcome_kind, summary
from engine.models.outcomes.report.kaplan_meier import kaplan_meier_data, kaplan_meier_view
from engine.models.outcomes.report.survival_predictions import further_inputs
from engine.problems import Notice
from engine.report.scene import Scene, View


def _checks(fit: CoxFit, result: Result) -> list[Notice]:
    """A model with too few events needs fewer terms before its assumptions matter."""
    return scarcity_notices(fit.design, fit.n_events, "event") or proportionality.hazard_notices(fit)


def _summary(fit: CoxFit, scene: Scene) -> SummaryParts:
    parts = replace(summary(fit, scene), statistics=prose.ratio_facts(fit))
    if not proportionality.can_be_checked(fit):
        return parts
    details = proportionality.tests_grid(Proportionality(fit)), *parts.details
    return replace(parts, details=details)


def _data(fit: CoxFit, scene: Scene) -> dict[str, Any]:
    data = kaplan_meier_data(scene) | {"concordance": fit.concordance}
    if proportionality.can_be_checked(fit):
        check = Proportionality(fit)
        terms = [{"term": term_name(term), **test.record()} for term, test in check.terms.items()]
        data["proportional_hazards"] = {**check.overall.record(), "terms": terms}
    return data


KIND = outcome_kind(
    fit=fit_cox,
    checks=_checks,
    describe=prose.describe,
    equation=prose.equation,
    methods=prose.methods,
    key_facts=prose.key_facts,
    summary=_summary,
    data=_data,
    further_inputs=further_inputs,
    further_predictions=PREDICTIONS.further_columns,
    views=(
        kaplan_meier_view(),
        View("fit.adjusted", "Adjusted curves", curves_page),
        View("residuals", "Residuals", residuals_page),
        View(
            proportionality.VIEW,
            "Proportional hazards",
            proportionality.hazards_page,
            lambda fit: isinstance(fit, CoxFit) and proportionality.can_be_checked(fit),
        ),
        PREDICTIONS.view,
    ),
)
