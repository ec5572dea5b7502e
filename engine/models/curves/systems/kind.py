"""Systems of differential equations, as a kind of model: a curve, but for what needs a formula for y."""

from dataclasses import replace

from engine.models.curves import kind as curves
from engine.models.curves.fitting import CurveFit
from engine.models.curves.nesting import constant
from engine.models.curves.systems.fitting import fit_system
from engine.models.curves.systems.measurements import Measurements
from engine.models.curves.systems.report import checks, prose, states
from engine.models.curves.systems.report import fit as fit_view
from engine.models.errors.report.prose import describe
from engine.models.spec import Model

_NEED_A_FORMULA_FOR_Y = ("fit.suggestions", "fit.starts", "fit.gallery", "residuals.outliers")
_CURVE_VIEWS = [view for view in curves.KIND.views if view.id not in _NEED_A_FORMULA_FOR_Y]


def _null_model(fit: CurveFit) -> Model | None:
    return None if isinstance(fit.sample.response, Measurements) else constant(fit)


KIND = replace(
    curves.KIND,
    fit=fit_system,
    null_model=_null_model,
    checks=checks.checks,
    describe=lambda fit: describe("System of differential equations", fit),
    equation=prose.equation,
    reading=prose.reading,
    methods=prose.methods,
    views=(*states.VIEWS, *_CURVE_VIEWS, *fit_view.VIEWS),
)
