"""The rows of a form that choose the random terms: one, until a second grouping is asked for."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from engine.formula.tree import Name, names_in
from engine.table.repeats import grouping_columns, is_setting
from engine.table.roles import FEWEST_SUBJECTS, identifiers
from engine.table.table import Table
from gui import theme
from gui.controls import ChoiceBox
from gui.panels.model.form import FormRows
from gui.panels.model.repeated_in import NAME, TIP, RepeatedInBox
from gui.panels.model.terms import groupings
from gui.panels.model.terms.edits import Formula, column_shapes
from gui.widgets import Label, icon, tooltip

SECOND_TIP = "A second grouping, such as the litter of each animal, or the item that each subject saw."
NESTING_TIP = (
    "The same labels come round again, so the data cannot tell.\n"
    "Nested: cask a of one batch has nothing to do with cask a of another.\n"
    "Crossed: rater a is the same person for every subject."
)


class GroupingRows(QObject):
    edited = Signal(str, object)  # what to call the edit, and the new Formula

    def __init__(self, rows: FormRows, more_rows: FormRows) -> None:
        super().__init__(rows)
        self._rows, self._formula, self._table = rows, Formula(Name(""), (), True), Table((), 0)
        self.first, self.second, self.nesting = RepeatedInBox(), RepeatedInBox(), ChoiceBox()
        self.add_button, self.typed = QToolButton(autoRaise=True), Label(muted=True)
        self.typed.setWordWrap(True)
        self._first_row = self._beside_button()
        rows.add(NAME, self._first_row, TIP)
        rows.add("and in", self.second, SECOND_TIP)
        rows.add("Nesting", self.nesting, NESTING_TIP)
        rows.addRow(self.typed)
        self._more_rows, self.folded = more_rows, RepeatedInBox()  # where no column looks like subjects
        more_rows.add(NAME, self.folded, TIP)
        self.folded.chosen.connect(partial(self._choose, 0))
        self.first.chosen.connect(partial(self._choose, 0))
        self.second.chosen.connect(partial(self._choose, 1))
        self.nesting.chosen.connect(self._nest)
        self.add_button.clicked.connect(self._offer_second)

    def show_formula(self, formula: Formula, table: Table, offered: bool = True) -> None:
        self._formula, self._table = formula, table
        names, shown = groupings.shown_columns(formula), groupings.shown_terms(formula)
        first, second, *_ = *names, None, None
        self.first.show_columns(table, first, [*names_in(formula.response), second])
        self.second.show_columns(table, second, [*names_in(formula.response), first])
        outer, nestings = groupings.outer_column(formula), groupings.nestings(formula, table)
        self.add_button.setVisible(len(names) == 1 and not outer and self.second.count() > 1)
        nested = [(each, f"{inner} within {each}") for each, inner in nestings]
        self.nesting.show_options([*nested, (None, "Crossed" if second else "Not nested")], outer)
        typed = [term.text for term in formula.random if term not in shown]
        self.typed.setText(f"As typed: {' + '.join(typed)}")
        self.folded.show_columns(table, None, names_in(formula.response))
        offered = offered and self.first.applies
        in_sight = bool(first) or (offered and _may_have_subjects(formula, table))
        self._rows.setRowVisible(self._first_row, in_sight)
        self._more_rows.setRowVisible(self.folded, offered and not in_sight)
        self._rows.setRowVisible(self.second, bool(second))
        self._rows.setRowVisible(self.nesting, bool(nestings))
        self._rows.setRowVisible(self.typed, bool(typed))

    def _beside_button(self) -> QWidget:
        self.first.setAccessibleName(NAME)
        self.add_button.setIcon(icon("plus"))
        self.add_button.setAccessibleName("Add a second grouping")
        self.add_button.setToolTip(tooltip(SECOND_TIP))
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING // 2)
        layout.addWidget(self.first, 1)
        layout.addWidget(self.add_button)
        return row

    def _offer_second(self) -> None:
        self._rows.setRowVisible(self.second, True)
        self.second.setFocus()
        self.add_button.hide()

    def _choose(self, place: int, name: str | None) -> None:
        self.edited.emit("Choose the grouping", groupings.choose(self._formula, self._table, place, name))

    def _nest(self, outer: str | None) -> None:
        self.edited.emit("Choose the nesting", groupings.nest(self._formula, outer))


def _may_have_subjects(formula: Formula, table: Table) -> bool:
    """Whole numbers that merely recur, and the few groups that are being compared, suggest none."""
    ids, in_use = identifiers(table), {*names_in(formula.response), *column_shapes(formula)}
    return any(
        column.name in ids
        or (len(column.levels) >= FEWEST_SUBJECTS and column.name not in in_use and not is_setting(column))
        for column in grouping_columns(table)
    )
