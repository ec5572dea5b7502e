"""Weibull and lognormal regression, as a kind of model."""

from engine.models.outcomes.kind import outcome_kind
from engine.models.outcomes.report.kaplan_meier import event_facts, kaplan_meier_view
from engine.models.outcomes.report.survival_predictions import further_inputs
from engine.models.outcomes.survival.fitting import fit_survival, median_of
from engine.models.outcomes.survival.report import summary
from engine.models.outcomes.survival.report.predictions import PREDICTIONS

KIND = outcome_kind(
    fit=fit_survival,
    checks=summary.checks,
    describe=summary.describe,
    equation=summary.equation,
    methods=summary.methods,
    key_facts=lambda fit: event_facts(fit.sample),
    summary=summary.summary,
    further_inputs=further_inputs,
    further_predictions=PREDICTIONS.further_columns,
    views=(
        kaplan_meier_view(lambda fit, table, times: median_of(fit).survival(table, times)),
        PREDICTIONS.view,
    ),
    data=summary.data,
)
