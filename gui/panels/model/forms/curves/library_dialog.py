"""Choose a curve from the library."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.formula.tree import Name
from engine.formula.typeset import typeset_equation
from engine.formula.typeset_system import typeset_system
from engine.models.curves.library import LIBRARY, POWERS, SATURATION
from engine.models.curves.library_enzymes import ENZYMES, TWO_COLUMN_CURVES
from engine.models.curves.records import OWN_TOPIC, LibraryCurve
from engine.models.curves.systems.library import SYSTEMS, LibrarySystem
from engine.problems import Refusal
from engine.wording import listing
from gui import theme
from gui.panels.model.forms.curves import own_curves
from gui.panels.model.forms.curves.mathematics import TypesetView
from gui.panels.model.forms.curves.sketches import sketch_icon
from gui.widgets import Label, NoticeBar, icon, literal, search_field, tooltip

SMALL, LARGE = QSize(46, 28), QSize(260, 130)
_CURVES = sorted(
    (*LIBRARY, *TWO_COLUMN_CURVES, *SYSTEMS),
    key=lambda curve: curve.topic not in (POWERS, SATURATION, ENZYMES),
)
_BROWSING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class LibraryButton(QPushButton):
    """Opens the library, and names the current curve in whatever room there is."""

    def __init__(self) -> None:
        super().__init__(icon("bookshelf"), "")
        self.title = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Choose from the library")

    def show_title(self, title: str) -> None:
        self.title, room = title, self.width() - self.iconSize().width() - 2 * theme.SPACING
        self.setText(literal(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, room)))
        self.setToolTip(tooltip(f"{title}\nChoose from the library of curves."))
        self.setAccessibleDescription(title)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_title(self.title)


class LibraryDialog(QDialog):
    chosen = Signal(object)  # a LibraryCurve

    def __init__(self, parent: QWidget, current: LibraryCurve | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Library of curves")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.search = search_field("Search: decay, EC50, enzyme…")
        self.search.setAccessibleName("Search the library")
        self.list = QTreeWidget()
        self.list.setAccessibleName("Curves")
        self.details, self._problems = _Details(), NoticeBar()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Use this curve", QDialogButtonBox.ButtonRole.AcceptRole)
        self.remove = buttons.addButton("Remove from the library", QDialogButtonBox.ButtonRole.ResetRole)
        self._curves: dict[int, LibraryCurve] = {}
        self._lay_out(buttons)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(lambda: self._fill(None))
        self.list.currentItemChanged.connect(self._show_current)
        self.list.itemDoubleClicked.connect(self._use)
        self.remove.clicked.connect(self._remove)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)
        self._fill(current)

    @property
    def current(self) -> LibraryCurve | None:
        item = self.list.currentItem()
        return self._curves.get(self.list.indexOfTopLevelItem(item)) if item else None

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        theme.style_list(self.list)
        self.list.setHeaderHidden(True)
        self.list.setIndentation(0)
        self.list.setIconSize(SMALL)
        left, middle, layout = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        left.addWidget(self.search)
        left.addWidget(self.list)
        middle.setSpacing(2 * theme.SPACING)
        middle.addLayout(left, 4)
        middle.addWidget(self.details, 5)
        layout.addWidget(self._problems)
        layout.addLayout(middle)
        layout.addWidget(buttons)
        self.use.setDefault(True)
        self.resize(780, 560)

    def _fill(self, wanted: LibraryCurve | None) -> None:
        try:
            own = own_curves.own_curves()
        except Refusal as refusal:
            own = []
            self._problems.show_notices([refusal.notice()])
        self._curves, topic, query = {}, "", self.search.text()
        self.list.clear()
        for curve in (*own, *_CURVES):
            if curve.listed and curve.matches(query):
                if curve.topic != topic:
                    self._add_heading(topic := curve.topic)
                self._curves[self.list.topLevelItemCount()] = curve
                item = QTreeWidgetItem(self.list, [curve.title])
                item.setIcon(0, sketch_icon(curve.sketch(), SMALL, self.devicePixelRatioF()))
        merits = {row: (curve == wanted, curve.relevance(query)) for row, curve in self._curves.items()}
        if merits and (first := self.list.topLevelItem(max(merits, key=merits.__getitem__))):
            self.list.setCurrentItem(first)
        self._show_current()

    def _add_heading(self, topic: str) -> None:
        heading, font = QTreeWidgetItem(self.list, [topic]), self.font()
        font.setBold(True)
        heading.setFont(0, font)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)

    def _show_current(self) -> None:
        curve = self.current
        self.details.show_curve(curve)
        self.use.setEnabled(curve is not None)
        self.remove.setVisible(curve is not None and curve.topic == OWN_TOPIC)

    def _use(self) -> None:
        if curve := self.current:
            self.accept()
            self.chosen.emit(curve)

    def _remove(self) -> None:
        if curve := self.current:
            try:
                own_curves.forget(curve.title)
            except Refusal as refusal:
                self._problems.show_notices([refusal.notice()])
            self._fill(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.list.scrollTo(self.list.currentIndex(), QTreeWidget.ScrollHint.PositionAtCenter)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrows move through the list while one types in the search box."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _BROWSING_KEYS
        ):
            return QApplication.sendEvent(self.list, event)
        return False


class _Details(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.equation = Label(wrap=True, bold=True, scale=1.25), TypesetView(1.35)
        self._sketch, self.meanings, self._remarks = Label(), Label(wrap=True), Label(wrap=True, muted=True)
        self._sketch.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING + 4)
        for part in (self.title, self._sketch, self.equation, self.meanings, self._remarks):
            layout.addWidget(part)
        layout.addStretch()

    def show_curve(self, curve: LibraryCurve | None) -> None:
        for part in (self._sketch, self.equation, self.meanings):
            part.setVisible(curve is not None)
        if curve is None:
            self.title.setText("No curve matches")
            self._remarks.setText("You can type any equation in the model's form; it needs no start values.")
            return
        ratio = self.devicePixelRatioF()
        self.title.setText(curve.title)
        self._sketch.setPixmap(sketch_icon(curve.sketch(), LARGE, ratio).pixmap(LARGE, ratio))
        meanings = [f"{role.name}: {role.meaning}" for role in curve.roles if role.meaning]
        if isinstance(curve, LibrarySystem):
            self.equation.show_lines(typeset_system(curve.expression, ()), curve.expression)
            meanings.insert(0, "; ".join(f"{state}: {meaning}" for state, meaning in sorted(curve.states)))
        else:
            self.equation.show_terms(typeset_equation(Name("y"), curve.node, curve.names), curve.expression)
        self.meanings.setText("\n".join(meanings))
        self._remarks.setText("\n".join(_remarks(curve)))


def _remarks(curve: LibraryCurve) -> list[str]:
    remarks = ["Sketched on a logarithmic x axis."] if curve.log_x else []
    if curve.second:
        remarks.append(f"{curve.second.name} is a second column: {curve.second.meaning}.")
    if curve.linearization:
        remarks.append(
            f"Starts from the straight line of {curve.linearization.y} on {curve.linearization.x}."
        )
    if curve.shared:
        remarks.append(f"The groups share {listing(curve.shared.split())}.")
    if curve.potency:
        remarks.append(
            "Also reports: each group's potency relative to a standard, and a test of parallelism."
        )
    if curve.derived:
        remarks.append(f"Also reports: {listing([name for name, _ in curve.derived], 12)}.")
    return remarks
