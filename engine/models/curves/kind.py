"""Curves, as a kind of model."""

from dataclasses import replace
from functools import partial
from typing import Any

from engine.arrays import Mask
from engine.inference.result import Result
from engine.inference.statistics import measured_sigmas
from engine.models.censored.normal import check_options
from engine.models.curves import conversion
from engine.models.curves.censored import with_censored
from engine.models.curves.errors import curve_with_errors
from engine.models.curves.fitting import CurveFit, fit_setup
from engine.models.curves.nesting import constant, curve_nesting, tests_zero
from engine.models.curves.no_signal import calibrate, no_signal
from engine.models.curves.report import (
    across_groups,
    group_views,
    groups,
    inhibition,
    outliers,
    prose,
    starts,
    suggestions,
)
from engine.models.curves.report.position_bounds import with_outer_limits
from engine.models.curves.report.summary import r2_facts, summary
from engine.models.curves.scatter import Strata, fit_with_own_scatters
from engine.models.curves.separate import fit_separately
from engine.models.curves.setup import Setup, set_up
from engine.models.curves.spec import CurveModel
from engine.models.curves.unequal_scatter import unequal_scatter
from engine.models.errors.report import residuals
from engine.models.errors.report.checks import simpler_errors, student_remedy
from engine.models.errors.report.prose import describe
from engine.models.errors.report.summary import error_data
from engine.models.kind import FTestKind, ModelKind, profile_if_small
from engine.problems import Notice, Refusal, Remedy
from engine.report.scene import Scene
from engine.table.table import Table


def _fit(table: Table, model: CurveModel, keep: Mask | None) -> CurveFit:
    setup = set_up(table, model, keep, joint=not model.separate_scatter or model.shares_parameters)
    return fit_by_scatter(table, model, setup)


def fit_by_scatter(table: Table, model: CurveModel, setup: Setup, apart: bool = True) -> CurveFit:
    """Groups that have their own scatter and share nothing are fitted `apart`, if that is allowed."""
    if setup.sample.n_censored:
        check_options(model, setup.sample)
    if model.separate_scatter and len(setup.layout.levels) > 1:
        if apart and not model.shares_parameters:
            return fit_separately(table, model, setup)
        if model.weighting != "sd" and setup.sample.n_censored:
            message = "With censored values, groups that share a parameter must share their scatter too."
            raise Refusal(message, Remedy("Pool the scatter", replace(model, scatter=None)), model.omission)
        if model.weighting != "sd":
            return fit_with_own_scatters(model, setup, Strata.of_groups(setup.layout))
    fit = fit_setup(model, setup)
    fit = fit if model.errors == "normal" else curve_with_errors(fit)
    fit = replace(fit, likelihood=replace(fit.likelihood, calibration=partial(calibrate, fit)))
    return with_censored(fit)


def _f_test(fit: CurveFit) -> FTestKind:
    return "approximate" if fit.mean.dispersion_estimated and not (fit.errors or fit.scatter) else "none"


def _checks(fit: CurveFit, result: Result) -> list[Notice]:
    return [*no_signal(fit), *unequal_scatter(fit, result.influence.pearson, result.influence.leverage)]


def _default_intervals(fit: CurveFit) -> str:
    return profile_if_small(next((each.fit for each in fit.parts if each.fit), fit)) if fit.joint else "wald"


def _student_remedy(fit: CurveFit) -> tuple[Remedy, ...]:
    """Other errors would pool the groups' scatter."""
    return () if fit.scatter else student_remedy(fit)


def curve_data(fit: CurveFit, scene: Scene) -> dict[str, Any]:
    data = dict(error_data(fit, scene))
    if own := measured_sigmas(fit):
        data["measured"] = [{"name": name, "sigma": sigma} for name, sigma in own.items()]
    if origin := fit.layout.origin:
        data["origin"] = {"column": origin.column, "value": origin.value, "parameters": origin.names}
    return data


KIND: ModelKind[CurveModel, CurveFit] = ModelKind(
    fit=_fit,
    variables=conversion.variables,
    convert=conversion.convert,
    nesting=curve_nesting,
    null_model=constant,
    special_cases=simpler_errors,
    f_test=_f_test,
    default_intervals=_default_intervals,
    limits_of_parts=with_outer_limits,
    tests_zero=tests_zero,
    checks=_checks,
    remedies={"heavy-tails": _student_remedy},
    describe=lambda fit: describe("Nonlinear model", fit),
    equation=prose.equation,
    reading=prose.reading,
    methods=prose.methods,
    key_facts=r2_facts,
    summary=summary,
    log_x=lambda fit: fit.match is not None and fit.match.curve.log_x,
    views=(
        *inhibition.VIEWS,
        *group_views.VIEWS,
        *starts.VIEWS,
        *suggestions.VIEWS,
        *groups.VIEWS,
        *across_groups.VIEWS,
        *residuals.VIEWS,
        *outliers.VIEWS,
    ),
    data=curve_data,
)
