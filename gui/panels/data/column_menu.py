"""What can be done to one column, from the list of columns or the table's header."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from engine.document import Document
from engine.table.quantities import usual_unit
from engine.table.steps import RemoveColumn, RenameColumn, SetKind
from engine.table.table import Kind
from gui.controller import Controller
from gui.panels.data.arranging import OrderDialog
from gui.panels.data.dialogs import ColumnDialog, LabelsDialog, RenameDialog, open_form
from gui.panels.data.intents import reread, revise
from gui.panels.data.preparing import COLUMN_FORMS
from gui.widgets import literal

KINDS: dict[Kind, str] = {"number": "&numbers", "category": "&categories", "date": "&dates"}
MOST_LABELS = 1000  # each gets a box to type in


def show_column_menu(controller: Controller, parent: QWidget, name: str, at: QPoint) -> None:
    document = controller.document
    if document is None or name not in document.table:
        return
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addAction("&Rename…", lambda: RenameDialog(controller, parent, name).open())
    if (label := document.table[name].label) and label not in document.table:
        menu.addAction(
            "Rename to its la&bel", lambda: revise(controller, "Rename column", RenameColumn(name, label))
        )
    if levels := (column := document.table[name]).levels:
        entry = menu.addAction(
            "Rename or merge &labels…", lambda: LabelsDialog(controller, parent, column).open()
        )
        entry.setEnabled(len(levels) <= MOST_LABELS and name not in dict(document.data.computed))
        entry = menu.addAction("&Order levels…", lambda: OrderDialog(controller, parent, column).open())
        entry.setEnabled(len(levels) <= MOST_LABELS)
    if expression := dict(document.data.computed).get(name):
        menu.addAction(
            "Change &expression…", lambda: ColumnDialog(controller, parent, name, expression).open()
        )
    else:
        unit = usual_unit(levels) if len(levels) <= MOST_LABELS else None
        for kind, words in KINDS.items():
            if kind == "number" and unit:
                convert = partial(revise, controller, "Change kind of column", SetKind(name, kind, unit))
                menu.addAction(f"Read as {words}, in {literal(unit)}", convert)
            elif kind != document.table[name].kind:
                menu.addAction(f"Read as {words}", partial(_set_kind, controller, document, name, kind))
    menu.addAction("Re&move", lambda: revise(controller, "Remove column", RemoveColumn(name)))
    menu.addSeparator()
    for text, form in COLUMN_FORMS.items() if column.kind == "number" else ():
        menu.addAction(text, partial(open_form, partial(form, column=name), controller, parent))
    menu.addAction("&Add column…", lambda: ColumnDialog(controller, parent).open())
    menu.popup(at)


def _set_kind(controller: Controller, document: Document, name: str, kind: Kind) -> None:
    """Text that the importer could not read as numbers is only in the file, so that is read again."""
    data, label = document.data, "Change kind of column"
    if (
        data.source
        and name in data.imported
        and any(note.other_options and (name, kind) in note.other_options.kinds for note in data.notes)
    ):
        kinds = dict(data.source.options.kinds) | {name: kind}
        reread(
            controller,
            label,
            replace(data.source.options, sheet=data.source.sheet, kinds=tuple(kinds.items())),
        )
    else:
        revise(controller, label, SetKind(name, kind))
