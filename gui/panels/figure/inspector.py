"""The inspector, which stands in place of another panel while a figure is being edited."""

from functools import cached_property

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QStackedWidget, QVBoxLayout, QWidget

from engine.report.content import Figure, FitText, Page
from engine.report.styling import annotation_index
from gui import theme
from gui.controller import Controller
from gui.controls import ChoiceBox, Segments, TextBox
from gui.panels.figure.axes import AxesSection
from gui.panels.figure.labels import LabelsSection
from gui.panels.figure.presets import PresetsSection
from gui.panels.figure.section import Section, Subject
from gui.panels.figure.series import SeriesSection
from gui.plotting.parts import Part
from gui.views.figures import figure_name
from gui.widgets import icon

TABS = (
    ("series", "Series", "What is shown, and its colours, symbols and lines"),
    ("axes", "Axes", "Titles, ranges, ticks and numbers"),
    ("labels", "Labels", "The title, the legend, text and reference lines"),
    ("style", "Style", "Presets, the grid and the size when exported"),
)
TAB_OF_PART = {
    "x_axis": "axes",
    "y_axis": "axes",
    "x_title": "axes",
    "y_title": "axes",
    "title": "labels",
    "legend": "labels",
}


class Inspector(QScrollArea):
    closed = Signal()

    def __init__(self, controller: Controller, back: str) -> None:
        super().__init__()
        self._controller = controller
        self._page, self._fit, self._figure = Page(()), FitText(), ""
        self.back = QPushButton(icon("arrow-left"), back, autoDefault=False)
        self.figures, self.tabs = ChoiceBox(), Segments(TABS)
        self.figures.setAccessibleName("Figure")
        self.series, self.axes = SeriesSection(controller), AxesSection(controller)
        self.labels, self.presets = LabelsSection(controller), PresetsSection(controller)
        sections = self.series, self.axes, self.labels, self.presets
        self._sections: dict[str, Section] = {tab[0]: each for tab, each in zip(TABS, sections, strict=True)}
        self._tab = "series"
        self._lay_out()
        self.back.clicked.connect(self.closed)
        self.figures.chosen.connect(lambda figure: self._turn_to(figure, self._tab))
        self.tabs.chosen.connect(lambda tab: self._turn_to(self._figure, tab))

    def _lay_out(self) -> None:
        layout = QVBoxLayout(body := QWidget())
        layout.setContentsMargins(theme.SPACING, theme.SPACING // 2, theme.SPACING, theme.SPACING)
        layout.setSpacing(theme.SPACING)
        for widget in (self.back, self.figures, self.tabs):
            layout.addWidget(widget)
        for section in self._sections.values():
            section.column.addStretch(1)
            layout.addWidget(section, 1)
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_page(self, page: Page, fit: FitText) -> None:
        """The page as it is before styling. The inspector closes if that has no figure."""
        self._page, self._fit = page, fit
        figures = {block.id: block for block in page.blocks if isinstance(block, Figure)}
        document = self._controller.document
        if not figures or document is None:
            self.closed.emit()
            return
        figure = figures.get(self._figure) or next(iter(figures.values()))
        self._figure = figure.id
        self.figures.show_options([(key, figure_name(each)) for key, each in figures.items()], figure.id)
        self.figures.setVisible(len(figures) > 1)
        self.tabs.show_value(self._tab)
        for tab, section in self._sections.items():
            section.subject = Subject(figure, document.analysis.style(figure.id), page.controls, fit)
            if tab != self._tab:
                section.hide()
        self._sections[self._tab].refresh()
        self._sections[self._tab].show()

    def go_to(self, figure: str, part: Part) -> None:
        own = annotation_index(part.layer) is not None
        self._turn_to(figure, "labels" if own else TAB_OF_PART.get(part.kind, "series"))
        self._sections[self._tab].go_to(part)

    def _turn_to(self, figure: str, tab: str) -> None:
        self._controller.edits.commit_input()
        self._figure, self._tab = figure, tab
        self.show_page(self._page, self._fit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not isinstance(self.focusWidget(), TextBox):
            self.closed.emit()
        else:
            super().keyPressEvent(event)


class InspectorStack(QStackedWidget):
    """A panel, and in its place the inspector from when a figure is chosen until the user goes back."""

    def __init__(self, controller: Controller, panel: QWidget, back: str) -> None:
        super().__init__()
        self._controller, self._panel, self._back = controller, panel, back
        self._page, self._fit = Page(()), FitText()
        self.addWidget(panel)
        controller.figure_chosen.connect(self._open)
        controller.document_replaced.connect(self.go_back)
        controller.document_changed.connect(self._refresh)
        theme.signals.changed.connect(self._refresh)  # for the swatches

    @cached_property
    def inspector(self) -> Inspector:
        inspector = Inspector(self._controller, self._back)
        inspector.closed.connect(self.go_back)
        self.addWidget(inspector)
        return inspector

    @property
    def editing(self) -> bool:
        return self.currentWidget() is not self._panel

    def show_page(self, page: Page, fit: FitText) -> None:
        self._page, self._fit = page, fit
        self._refresh()

    def go_back(self) -> None:
        self.setCurrentWidget(self._panel)

    def _open(self, figure: str, part: Part) -> None:
        if any(isinstance(block, Figure) and block.id == figure for block in self._page.blocks):
            self.setCurrentWidget(self.inspector)
            self._refresh()
            self.inspector.go_to(figure, part)

    def _refresh(self) -> None:
        if self.editing:
            self.inspector.show_page(self._page, self._fit)
