"""The row that chooses the terms of a zero-inflated model's extra zeros."""

from dataclasses import replace

from engine.formula.tree import Name, names_in
from engine.models.glm.spec import GeneralizedModel
from engine.problems import Refusal
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.model.terms.edits import Formula, add_columns, column_shapes, remove_columns

ZEROS_TIP = "What the chance of an extra zero depends on. Add or remove one column at a time."
CONSTANT = "1"


class ZerosBox(ChoiceBox):
    """Shows the terms in use, and lists the changes that one click makes to them."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.chosen.connect(
            lambda text: controller.change_model(
                "Choose the terms of the zeros", zeros=None if text == CONSTANT else text
            )
        )

    def show_model(self, model: GeneralizedModel, formula: Formula, table: Table) -> None:
        current = model.zeros or CONSTANT
        try:
            zeros = Formula.read(f"y ~ {current}")
        except Refusal:  # the view says why
            zeros = Formula(Name("y"), (), True)
        present = dict.fromkeys(name for term in zeros.terms for part in term for name in names_in(part))
        names = dict.fromkeys([*column_shapes(formula), *table.names])
        absent = [
            name for name in names if name not in (*present, *names_in(formula.response), model.frequencies)
        ]
        own = [(_text(add_columns(zeros, [name])), f"Add {name}") for name in absent]
        options = {current: current, CONSTANT: "A constant share"}
        options |= {
            _text(remove_columns(zeros, [name])): f"Remove {name}" for name in present if len(present) > 1
        }
        if len(formula.terms) > 1:
            options.setdefault(
                _text(replace(formula, intercept=True, random=())), "The same as the predictors"
            )
        self.show_options([*options.items(), *own], current)


def _text(formula: Formula) -> str:
    return replace(formula, response=Name("y")).text.partition("~")[2].strip()
