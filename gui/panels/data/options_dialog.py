"""Overrides for the importer, between the file's cells and the table that they give."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMargins, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from engine.problems import Refusal
from engine.table.source import Block, CellRange, ImportOptions, Source
from engine.table.table import Kind
from engine.wording import count
from gui import theme
from gui.controller import Controller
from gui.panels.data.dialogs import ok_and_cancel
from gui.panels.data.import_fields import RangeFields, ReadingFields
from gui.panels.data.import_result import NO_TABLE, ResultView
from gui.panels.data.intents import reread
from gui.panels.data.raw_cells import RawCellsView, block_size, block_title
from gui.widgets import Label, NoticeBar

if TYPE_CHECKING:
    from engine.table.importing.preview import ImportPreview

PREVIEW = "import preview"
LARGEST, MARGINS = (
    QSize(1240, 820),
    QMargins(30, 40, 30, 40),
)  # of the dialog, and between it and the screen's edge


def open_options(controller: Controller, parent: QWidget) -> None:
    if controller.document is not None and controller.document.data.source is not None:
        OptionsDialog(controller, parent, controller.document.data.source).open()


class OptionsDialog(QDialog):
    def __init__(self, controller: Controller, parent: QWidget, source: Source) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import options")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize().shrunkBy(MARGINS).boundedTo(LARGEST))
        self._controller, self._source = controller, source
        self.options = replace(source.options, sheet=source.sheet)
        self._preview: ImportPreview | None = None
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._request)
        self.sheet, self.blocks, self.reading = QComboBox(), QListWidget(), ReadingFields()
        self.sheet.addItems(source.sheets)
        self.sheet.setCurrentText(source.sheet or "")
        self.cells, self.range, self.table = RawCellsView(), RangeFields(), ResultView()
        self.transpose = QCheckBox("&Transpose")
        self.transpose.setToolTip("Read each row of the cells as a column")
        self.stack = QCheckBox("Stack &blocks with the same columns")
        self.stack.setToolTip("Put them under one another, with their titles as a category")
        self.plate = QCheckBox("One row for each &well")
        self.stack.hide()
        self.outcome, self.doubts, self.problem = Label(bold=True), Label(wrap=True, muted=True), NoticeBar()
        self.buttons = ok_and_cancel(self)
        self._lay_out()
        self._connect()
        self._show_options()
        self._offer()
        self._request()

    def _lay_out(self) -> None:
        self._sheet_part = _titled("&Sheet", self.sheet)
        self._blocks_part = _titled("Bl&ocks", self.blocks, self.stack)
        self.sheet.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.blocks.setUniformItemSizes(True)
        self.blocks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.blocks.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        side = _column(self._sheet_part, self._blocks_part, self.reading)
        side.setFixedWidth(self.reading.sizeHint().width() + 2 * theme.SPACING)
        layout = side.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.setStretchFactor(self._blocks_part, 1)
        layout.addStretch()
        bar = QWidget()
        row = QHBoxLayout(bar)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.range)
        row.addStretch()
        row.addWidget(self.plate)
        row.addWidget(self.transpose)
        self._cells_part = _titled("Cells of the &file: click a block, or drag a range", self.cells, bar)
        panes = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=theme.SPACING)
        panes.addWidget(self._cells_part)
        panes.addWidget(_column(self.outcome, self.table, self.doubts, self.problem))
        panes.setSizes([620, 380])
        body, whole = QHBoxLayout(), QVBoxLayout(self)
        body.setSpacing(2 * theme.SPACING)
        body.addWidget(side)
        body.addWidget(panes, 1)
        whole.addLayout(body, 1)
        whole.addWidget(self.buttons)

    def _connect(self) -> None:
        self.sheet.currentTextChanged.connect(self._choose_sheet)
        self.blocks.itemSelectionChanged.connect(self._choose_listed)  # Tab alone would make a row current
        self.blocks.clicked.connect(self._choose_listed)
        self.cells.block_chosen.connect(self._choose_block)
        self.cells.range_chosen.connect(self._choose_range)
        self.range.changed.connect(self._type_range)
        self.transpose.clicked.connect(lambda on: self._choose_cells(transpose=on))
        self.plate.clicked.connect(lambda on: self._change(plate=on))
        self.stack.clicked.connect(lambda on: self._change(stack_blocks=on))
        self.reading.changed.connect(lambda field, value: self._change(**{field: value}))
        self.table.kind_chosen.connect(self._choose_kind)
        self.finished.connect(self._stop)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a box of the range only shows that range."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or not self.range.isAncestorOf(
            self.focusWidget()
        ):
            super().keyPressEvent(event)

    def accept(self) -> None:
        reread(self._controller, "Change import options", self._chosen())
        super().accept()

    def _chosen(self) -> ImportOptions:
        return replace(self.options, missing_in=()) if self.options.keep_codes else self.options

    # The user's choices

    def _change(self, **fields: Any) -> None:
        options = replace(self.options, **fields)
        if options != self.options:
            self.options = options
            self._controller.worker.drop(PREVIEW)
            self.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(True)
            self._pause.start()

    def _choose_cells(self, **fields: Any) -> None:
        """A header row belongs to the cells for which it was chosen."""
        self._change(header_row=None, **fields)
        self._show_options()

    def _choose_sheet(self, name: str) -> None:
        """Each sheet has options of its own."""
        sources = (
            [sheet.data.source for sheet in self._controller.document.sheets]
            if self._controller.document
            else []
        )
        known = (source.options for source in sources if source and source.sheet == name)
        self._change(**vars(replace(next(known, ImportOptions()), sheet=name)))
        self._show_options()

    def _choose_listed(self) -> None:
        for index in self.blocks.selectedIndexes():
            block = self.cells.blocks[index.row()]
            self._choose_block(block)
            self.cells.reveal(block.cells)

    def _choose_block(self, block: Block) -> None:
        taken = self._preview.result.taken if self._preview and self._preview.result else ()
        if taken == (block,) and (self.options.block, self.options.cells) == (None, None):
            return  # a click on the block that was found is no override
        stack = self.options.stack_blocks and block.stackable
        if (block.name, None, stack) != (self.options.block, self.options.cells, self.options.stack_blocks):
            self._choose_cells(block=block.name, cells=None, stack_blocks=stack)
            self._mark((block,))

    def _choose_range(self, cells: CellRange) -> None:
        self._choose_cells(block=None, cells=cells, stack_blocks=False)
        self._mark(())

    def _type_range(self, cells: CellRange) -> None:
        self._choose_range(cells)
        self.cells.reveal(cells)

    def _choose_kind(self, name: str, kind: Kind | None) -> None:
        others = tuple(pair for pair in self.options.kinds if pair[0] != name)
        self._change(kinds=(*others, (name, kind)) if kind else others)

    # The preview

    def _stop(self) -> None:
        self._pause.stop()
        self._controller.worker.drop(PREVIEW)

    def _request(self) -> None:
        source, options, earlier = self._source, self._chosen(), self._preview

        def work() -> ImportPreview:
            from engine.table.importing.opening import preview

            return preview(source, options, earlier)

        self.outcome.setText("Reading…")
        self._controller.run(PREVIEW, work, self._show, refused=self._refused)

    def _refused(self, refusal: Refusal) -> None:
        self.outcome.setText("No table")
        self.table.show_table(NO_TABLE, {}, ())
        self.doubts.hide()
        self.problem.show_notices([refusal.notice()])
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(False)

    def _show(self, preview: ImportPreview) -> None:
        earlier, self._preview, result = self._preview, preview, preview.result
        new_sheet = earlier is None or earlier.options.sheet != preview.options.sheet
        # Where a choice gives no table, the blocks stay so that another can be chosen.
        blocks = result.blocks if result else () if new_sheet else self.cells.blocks
        if blocks != self.cells.blocks:
            with QSignalBlocker(self.blocks):
                self.blocks.clear()
                self.blocks.addItems([f"{block_title(block)}  {block_size(block)}" for block in blocks])
        self.cells.show_cells(preview, blocks)
        taken = result.taken if result else tuple(each for each in blocks if each.name == self.options.block)
        self._offer()
        shown = self._mark(taken)
        if new_sheet and shown:
            self.cells.reveal(shown)
        if earlier is None:
            (self.cells if preview.cells else self.table).setFocus()
        if result is None or preview.data is None:
            self._refused(Refusal(preview.problem))
            return
        self.problem.show_notices([])
        self.plate.setChecked(preview.is_plate)
        table, settable = preview.data.table, {reading.column.name for reading in result.readings.values()}
        whose = "The first file's table" if self._source.more_paths else "The table"
        self.table.show_table(table, dict(self.options.kinds), () if preview.is_plate else settable)
        self.outcome.setText(f"{whose}: {count(table.n_rows, 'row')}, {count(len(table.columns), 'column')}")
        doubts = [note.text for note in preview.data.notes if note.serious and not note.opens_options]
        self.doubts.setText("\n".join(doubts[:2]))
        self.doubts.setVisible(bool(doubts))

    def _mark(self, taken: tuple[Block, ...]) -> CellRange | None:
        """Show which cells are read, and return the first range of them."""
        chosen = next(
            (each for each in taken if each.name == self.options.block), taken[0] if taken else None
        )
        self.cells.mark(taken, self.options.cells)
        with QSignalBlocker(self.blocks):
            self.blocks.clearSelection()
            self.blocks.setCurrentRow(self.cells.blocks.index(chosen) if chosen in self.cells.blocks else -1)
        self.stack.setVisible(bool(chosen and chosen.stackable))
        raw = self._preview.cells if self._preview else None
        if raw is None or not raw.n_columns or not len(raw.file_rows):
            return None
        shown = self.options.cells or (chosen.cells if chosen else CellRange(0, 0, None, raw.n_columns - 1))
        self.range.show_range(shown, int(raw.file_rows[-1]))
        return shown

    def _show_options(self) -> None:
        self.reading.show_options(self.options)
        self.transpose.setChecked(self.options.transpose)
        self.stack.setChecked(self.options.stack_blocks)

    def _offer(self) -> None:
        """Show the controls that apply to this file."""
        source, preview = self._source, self._preview
        self._sheet_part.setVisible(len(source.sheets) > 1)
        self._blocks_part.setVisible(len(self.cells.blocks) > 1)
        self._cells_part.setVisible(not source.names_columns)
        self.plate.setVisible(preview is not None and preview.offers("plate"))
        hidden = preview is not None and (preview.offers("skip_hidden") or self.options.skip_hidden)
        self.reading.offer(source, self.options.transpose, hidden)


def _column(*parts: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)
    return column


def _titled(title: str, main: QWidget, *others: QWidget) -> QWidget:
    label = QLabel(title)
    label.setBuddy(main)
    main.setAccessibleName(main.accessibleName() or title.replace("&", ""))
    return _column(label, main, *others)
