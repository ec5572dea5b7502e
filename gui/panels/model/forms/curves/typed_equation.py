"""The equation while it is typed: its typeset form, its mistakes, and what Enter will do."""

from __future__ import annotations

from engine.formula.parser import is_formula
from engine.formula.spelling import display
from engine.formula.statements import on_one_line, reads_as_system
from engine.formula.typeset import typeset_equation
from engine.formula.typeset_system import typeset_system
from engine.models.curves.equation import Equation, read_equation
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import listing
from gui.panels.model.forms.curves.mathematics import TypesetView
from gui.panels.model.formula_box import FormulaBox
from gui.panels.model.terms.edits import Formula


def read_typed(text: str, table: Table) -> Equation | None:
    """None for a sound ~ formula, which asks for a linear model."""
    if not is_formula(text):
        return read_equation(text, table)
    Formula.read(text).check_columns(table)
    return None


def follow_typing(formula: FormulaBox, typeset: TypesetView, table: Table) -> None:
    text, editor = formula.editor.text, formula.editor
    if system := reads_as_system(text, table.names):
        typeset.show_lines(typeset_system(text, table.names), on_one_line(text))
    try:
        equation = read_typed(text, table)
    except Refusal as refusal:
        if not system:
            typeset.fade()
        elif editor.typing:  # says what it still lacks
            formula.remark.setText(refusal.message)
        if refusal.span and refusal.span[0] < len(text.rstrip()):  # an unfinished end is no mistake yet
            editor.underline(*refusal.span)
        return
    if equation is None:
        typeset.fade()
        formula.remark.setText("Press Enter to fit it as a linear model.")
        return
    if not system:
        terms = typeset_equation(equation.left, equation.right, equation.parameters)
        typeset.show_terms(terms, f"{display(equation.left)} = {display(equation.right)}")
    if editor.typing:
        formula.remark.setText(f"Press Enter to fit {listing(equation.parameters, 12)}.")
