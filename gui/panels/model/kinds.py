"""The kinds of model. A new one is a form and one more record in KINDS."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.distributions.spec import DistributionModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from gui.controller import Controller
from gui.panels.model.form import ModelForm
from gui.panels.model.generalized_form import GeneralizedForm
from gui.panels.model.linear_form import LinearForm


@dataclass(frozen=True)
class Kind:
    spec: type[Model]
    title: str
    icon: str
    purpose: str
    form: Callable[[Controller], ModelForm]


def _curve_form(controller: Controller) -> ModelForm:
    from gui.panels.model.curve.form import CurveForm  # the library of curves can wait until it is wanted

    return CurveForm(controller)


def _distribution_form(controller: Controller) -> ModelForm:
    from gui.panels.model.likelihood.distribution_form import DistributionForm

    return DistributionForm(controller)


def _typed_form(controller: Controller) -> ModelForm:
    from gui.panels.model.likelihood.typed_form import TypedForm

    return TypedForm(controller)


KINDS = (
    Kind(
        LinearModel,
        "Linear",
        "chart-scatter-plot",
        "Straight lines, polynomials and differences between groups, for a measured response.",
        LinearForm,
    ),
    Kind(
        GeneralizedModel,
        "GLM",
        "chart-bell-curve-cumulative",
        "A generalized linear model: for counts, yes or no outcomes, proportions and skewed amounts.",
        GeneralizedForm,
    ),
    Kind(
        CurveModel,
        "Curve",
        "function-variant",
        "A nonlinear equation, typed or from the library. No start values are needed.",
        _curve_form,
    ),
    Kind(
        DistributionModel,
        "Distribution",
        "chart-histogram",
        "The distribution of one column, ranked among all that suit it.",
        _distribution_form,
    ),
    Kind(
        CustomModel,
        "Likelihood",
        "sigma",
        "Any model whose log-density you can type, or take from a template.",
        _typed_form,
    ),
)


def kind_of(model: Model) -> Kind:
    return next(kind for kind in KINDS if isinstance(model, kind.spec))
