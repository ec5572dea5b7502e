"""The Tools menu. Its dialogs are imported when they are first opened, to keep the start quick."""

from dataclasses import replace
from functools import cache

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QWidget

from engine.document import Analysis, Document
from engine.examples import DISTRIBUTION_EXAMPLE, LIKELIHOOD_EXAMPLE, Example
from engine.models.conversion import convert
from engine.models.custom.spec import CustomModel
from engine.models.distributions.spec import DistributionModel
from engine.models.spec import Model
from gui.controller import Controller
from gui.widgets import action, bring_up


def tool_actions(window: QWidget, controller: Controller) -> list[QAction]:
    @cache
    def calculator() -> QDialog:
        from gui.tools.calculator import CalculatorDialog

        return CalculatorDialog(window, controller)

    @cache
    def simulator() -> QDialog:
        from gui.tools.simulator import SimulatorDialog

        return SimulatorDialog(window, controller)

    return [
        action(
            window,
            "Fit a &distribution",
            lambda: _add_model(controller, "Distribution", DistributionModel, DISTRIBUTION_EXAMPLE),
            "chart-histogram",
            tip="Add a model of one column's distribution. With no data, this opens an example.",
        ),
        action(
            window,
            "Custom &likelihood",
            lambda: _add_model(controller, "Likelihood", CustomModel, LIKELIHOOD_EXAMPLE),
            "sigma",
            tip="Add a model whose log-density you type. With no data, this opens an example.",
        ),
        action(
            window,
            "Distribution &calculator…",
            lambda: bring_up(calculator()),
            "calculator-variant-outline",
            "Ctrl+Shift+D",
            "Densities, probabilities, quantiles and random samples",
        ),
        action(
            window,
            "&Simulate…",
            lambda: bring_up(simulator()),
            "dice-multiple-outline",
            "Ctrl+Shift+M",
            "Draw data from a model that you know to be true",
        ),
    ]


def _add_model(controller: Controller, name: str, spec: type[Model], example: Example) -> None:
    def add(document: Document) -> Document:
        taken = any(analysis.name == name for analysis in document.analyses)
        model = convert(spec, document.analysis.model, document.table)
        return replace(
            document.add(Analysis(document.unused_name(name) if taken else name, model)), view="fit"
        )

    if controller.document is None:
        controller.run("open", example.document, controller.open, label="Opening the example")
    else:
        controller.edit(f"Add a {name.lower()}", add)
