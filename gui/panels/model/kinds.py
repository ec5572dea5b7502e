"""The kinds of model that the dock offers. A new one is a module under `forms` and an entry in KINDS."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.distributions.spec import DistributionModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from gui.controller import Controller
from gui.panels.model.form import ModelForm


@dataclass(frozen=True)
class KindEntry:
    spec: type[Model]
    module: str  # under `forms`; it is imported when first wanted
    title: str
    icon: str
    purpose: str

    def form(self, controller: Controller) -> ModelForm[Any]:
        form: ModelForm[Any] = import_module(f"gui.panels.model.forms.{self.module}").FORM(controller)
        return form


KINDS = (
    KindEntry(
        LinearModel,
        "linear",
        "Linear",
        "chart-scatter-plot",
        "Straight lines, polynomials and differences between groups, for a measured response.",
    ),
    KindEntry(
        GeneralizedModel,
        "glm",
        "GLM",
        "chart-bell-curve-cumulative",
        "A generalized linear model: for counts, yes or no outcomes, proportions and skewed amounts.",
    ),
    KindEntry(
        CurveModel,
        "curves.form",
        "Curve",
        "function-variant",
        "A nonlinear equation, your own or from the library. No start values are needed.",
    ),
    KindEntry(
        DistributionModel,
        "distributions",
        "Distribution",
        "chart-histogram",
        "The distribution of one column, ranked among all that suit it.",
    ),
    KindEntry(
        CustomModel,
        "custom",
        "Likelihood",
        "sigma",
        "Any model whose log-density you can type, or take from a template.",
    ),
)


def entry_for(model: Model) -> KindEntry:
    return next(entry for entry in KINDS if entry.spec.kind == model.kind)
