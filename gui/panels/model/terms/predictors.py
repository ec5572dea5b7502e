"""Choosing the terms of a ~ formula by mouse."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QVBoxLayout, QWidget

from engine.formula.spelling import display
from engine.formula.terms import Term
from engine.formula.tree import Name, Node, names_in
from engine.table.categories import as_category
from engine.table.roles import identifiers, is_code
from engine.table.table import Column, Table
from engine.wording import count
from gui import theme
from gui.controller import Controller
from gui.panels.model.terms import edits, groupings
from gui.panels.model.terms.edits import CATEGORY, PLAIN, Formula, Shape
from gui.panels.model.terms.predictor_list import PredictorItem, PredictorList
from gui.widgets import Label, literal, search_field, tooltip

SEARCHABLE_FROM = 10  # columns
MOST_CROSSED_AT_ONCE = 30  # predictors
MOST_LISTED_PAIRS = 15  # more than this go into submenus
MOST_LISTED_LEVELS = 1000


class Predictors(QWidget):
    edited = Signal(str, object)  # what to call the edit, and the new Formula
    reference_chosen = Signal(str, str)  # column, level
    code_ticked = Signal(str)  # a column of a few small whole numbers has entered as a slope

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._formula = Formula(Name(""), (), True)
        self._table = Table((), 0)
        self._references: dict[str, str] = {}
        self.heading = Label()
        self.list = PredictorList()
        self.search = search_field("Find a column")
        self.search.setAccessibleName("Find a predictor")
        self.interactions = _menu_button("Interactions", "Let the effect of one predictor depend on another")
        self.ticks = _menu_button("Tick", "Tick or untick many predictors at once")
        head = QHBoxLayout()
        head.setSpacing(0)
        head.addWidget(self.heading, 1)
        head.addWidget(self.ticks)
        head.addWidget(self.interactions)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING // 2)
        layout.addLayout(head)
        layout.addWidget(self.search)
        layout.addWidget(self.list)
        _fill_when_shown(self.interactions.menu(), self._fill_interactions)
        _fill_when_shown(self.ticks.menu(), self._fill_ticks)
        self.search.textChanged.connect(self._show_lines)
        self.search.returnPressed.connect(self._toggle_first_found)
        self.list.toggled.connect(self._toggle)
        self.list.slope_toggled.connect(self._toggle_slope)
        self.list.menu_wanted.connect(self._open_menu)
        controller.document_replaced.connect(self.search.clear)

    def show_formula(self, formula: Formula, table: Table, references: dict[str, str]) -> None:
        if table.names != self._table.names:  # once the list has its size
            QTimer.singleShot(0, self, self.list.reveal_first_ticked)
        self._formula, self._table, self._references = formula, table, references
        many = len(table.columns) >= SEARCHABLE_FROM
        self.heading.setText(f"Predictors ({len(formula.terms):,})" if many else "Predictors")
        self.search.setVisible(many or bool(self.search.text()))
        self.ticks.setVisible(len(table.columns) > 3)
        self.interactions.setEnabled(len(formula.terms) > 1)
        self._show_lines()

    def _show_lines(self) -> None:
        shapes, slopes = edits.column_shapes(self._formula), groupings.own_slopes(self._formula, self._table)
        taken = {*names_in(self._formula.response), *(each.group for each in self._formula.random)}
        lines = [
            PredictorItem(
                column.name,
                column.kind,
                column.name in shapes,
                self._label(column, shapes.get(column.name)),
                own_slope=slopes.get(column.name),
            )
            for column in self._table.columns
            if column.name in shapes or column.name not in taken
        ]
        lines += [PredictorItem(name, "term", True) for name in shapes if name not in self._table]
        lines += [
            PredictorItem(edits.describe(term), "term", True, term=term)
            for term in edits.other_terms(self._formula)
        ]
        wanted = self.search.text().strip().casefold()
        self.list.show_items([line for line in lines if wanted in line.name.casefold()], len(lines))

    def _label(self, column: Column, shape: Shape | None) -> str:
        if shape is None:
            return ""
        if column.kind == "category" or shape is CATEGORY:
            level = self._references.get(column.name) or next(iter(column.levels), "")
            return f"vs {level}" if level else CATEGORY.label
        return shape.label

    def _toggle(self, line: PredictorItem) -> None:
        if line.term is not None:
            self.edited.emit(f"Remove {line.name}", edits.remove(self._formula, line.term))
        elif line.ticked:
            self.edited.emit(f"Remove {line.name}", edits.remove_columns(self._formula, [line.name]))
        else:
            ids = self._numbered_ids()
            self.edited.emit(f"Add {line.name}", edits.add_columns(self._formula, [line.name], ids))
            if line.name not in ids and is_code(self._table[line.name]):
                self.code_ticked.emit(line.name)

    def _toggle_slope(self, line: PredictorItem) -> None:
        label = f"{'Remove' if line.own_slope else 'Add'} the own slope of {line.name}"
        self.edited.emit(label, groupings.toggle_slope(self._formula, line.name))

    def _numbered_ids(self) -> set[str]:
        """The IDs that would be taken for quantities."""
        return {name for name in identifiers(self._table) if self._table[name].kind == "number"}

    def _toggle_first_found(self) -> None:
        exact = [line for line in self.list.lines if line.name.casefold() == self.search.text().casefold()]
        for line in (exact or self.list.lines)[:1]:
            self._toggle(line)
            self.search.selectAll()

    def _offer(
        self, menu: QMenu, text: str, edit: Callable[[Formula], Formula], on: bool | None = None
    ) -> None:
        item = menu.addAction(literal(text))
        item.setCheckable(on is not None)
        item.setChecked(bool(on))
        item.triggered.connect(lambda: self.edited.emit(text, edit(self._formula)))

    def _fill_ticks(self, menu: QMenu) -> None:
        listed = [line for line in self.list.lines if line.term is None]
        which = "found" if self.search.text() else "columns"
        ids = self._numbered_ids()
        numbers = [line for line in listed if line.kind == "number" and line.name not in ids]
        for text, edit, lines in (
            (f"Tick all {which}", partial(edits.add_columns, categories=ids), listed),
            ("Tick the numbers", partial(edits.add_columns), numbers),
            (f"Untick all {which}", partial(edits.remove_columns), listed),
        ):
            self._offer(menu, text, partial(edit, names=[line.name for line in lines]))

    def _open_menu(self, line: PredictorItem, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        theme.style(menu, SCROLLING_MENU)
        term = line.term
        if line.kind != "term":
            shape = edits.column_shapes(self._formula).get(line.name)
            self._fill_shapes(menu, self._table[line.name], shape)
            term = (shape.of(Name(line.name)),) if shape else None
        if line.own_slope is not None:
            menu.addSeparator()
            self._offer(menu, "Own slope", partial(groupings.toggle_slope, name=line.name), line.own_slope)
        if term and self._partners(term):
            menu.addSeparator()
            _fill_when_shown(menu.addMenu("Interaction with"), partial(self._fill_partners, term))
        menu.addSeparator()
        menu.addAction("Remove" if line.ticked else "Add", partial(self._toggle, line))
        menu.popup(place)

    def _fill_shapes(self, menu: QMenu, column: Column, shape: Shape | None) -> None:
        if column.kind != "category":
            for group in ((PLAIN, CATEGORY), edits.TRANSFORMS, edits.POLYNOMIALS, edits.SPLINES):
                for other in group:
                    edit = partial(edits.reshape, name=column.name, shape=other)
                    self._offer(menu, other.title, edit, other is shape)
                menu.addSeparator()
        if shape is CATEGORY:
            self._fill_levels(menu.addMenu("Reference level"), column)
        elif shape is not None and column.kind == "category":
            menu.addAction("Reference level").setEnabled(False)
            self._list_levels(menu, column)

    def _fill_levels(self, menu: QMenu, column: Column) -> None:
        """Finding the levels of a number means sorting every row, so the worker does it."""
        menu.setEnabled(False)

        def show(category: Column) -> None:
            menu.setEnabled(True)
            self._list_levels(menu, category)

        self._controller.run("levels", partial(as_category, column), show, refused=lambda _: None)
        menu.destroyed.connect(partial(self._controller.worker.drop, "levels"))

    def _list_levels(self, menu: QMenu, category: Column) -> None:
        reference = self._references.get(category.name, next(iter(category.levels), ""))
        for level in category.levels[:MOST_LISTED_LEVELS]:
            item = menu.addAction(literal(level), partial(self.reference_chosen.emit, category.name, level))
            item.setCheckable(True)
            item.setChecked(level == reference)
        if (left_out := len(category.levels) - MOST_LISTED_LEVELS) > 0:
            menu.addAction(f"and {count(left_out, 'more level')}").setEnabled(False)

    def _partners(self, term: Term) -> list[Node]:
        variables = (other[0] for other in self._formula.terms if len(other) == 1)
        return [variable for variable in variables if edits.can_cross(term, variable)]

    def _fill_partners(self, term: Term, menu: QMenu) -> None:
        for variable in self._partners(term):
            self._offer_crossing(menu, (*term, variable))

    def _offer_crossing(self, menu: QMenu, term: Term) -> None:
        present = edits.has(self._formula, term)
        edit = partial(edits.remove if present else edits.cross, term=term)
        self._offer(menu, edits.describe(term), edit, present)

    def _fill_interactions(self, menu: QMenu) -> None:
        variables = [term[0] for term in self._formula.terms if len(term) == 1]
        if len(variables) <= MOST_CROSSED_AT_ONCE:
            self._offer(menu, "All pairs", edits.cross_all_pairs)
        self._offer(menu, "No interactions", edits.remove_interactions)
        menu.addSeparator()
        if len(variables) * (len(variables) - 1) // 2 <= MOST_LISTED_PAIRS:
            for pair in edits.pairs(self._formula):
                self._offer_crossing(menu, pair)
        else:
            for variable in variables:
                partners = menu.addMenu(literal(display(variable)))
                _fill_when_shown(partners, partial(self._fill_partners, (variable,)))


SCROLLING_MENU = "QMenu { menu-scrollable: 1 }"


def _menu_button(text: str, tip: str) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(f"{text} ▾")
    button.setAccessibleName(text)
    button.setToolTip(tooltip(tip))
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(QMenu(button))
    theme.style(
        button,
        "QToolButton { color: $accent } QToolButton:disabled { color: $faint }"
        f"QToolButton::menu-indicator {{ image: none; width: 0 }} {SCROLLING_MENU}",
    )
    return button


def _fill_when_shown(menu: QMenu, fill: Callable[[QMenu], None]) -> None:
    def refill() -> None:
        for submenu in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            submenu.deleteLater()
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
