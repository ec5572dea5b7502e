"""From a screen of compounds to figures for a paper, by mouse."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from engine.report.content import Whiskers
from gui.plotting import plot as plotting
from gui.plotting.parts import Part
from tests.gui.user import LEFT

DOSES = np.r_[0, np.geomspace(0.003, 30, 9)]
NAMES = [f"FW-{number}" for number in range(101, 106)]


@pytest.fixture
def screen(tmp_path):
    """Three replicates of each compound side by side, of which only the first has a heading."""
    means = np.repeat([1000 + 49000 / (1 + DOSES / half) for half in np.geomspace(0.05, 2, 5)], 3, axis=0)
    values = means.T + np.random.default_rng(4).normal(0, 1500, means.T.shape)
    headings = ["Conc (uM)", *(heading for name in NAMES for heading in (name, "", ""))]
    pd.DataFrame(np.c_[DOSES, values], columns=headings).to_excel(tmp_path / "screen.xlsx", index=False)
    return tmp_path / "screen.xlsx", values.reshape(len(DOSES), 5, 3)


def fit_curves(user, path):
    user.open(path)
    user.press("Stack replicates")
    user.press("Curve", user.dock.kinds)
    user.choose_curve("Dose-response, 4PL")


def compose(user):
    """Three compounds in a journal's column, beside the residuals."""
    user.press("Edit figure")
    editor = user.window.workbench.side.inspector
    user.choose(editor.series.points, "Mean ± SEM")
    user.press("Hide all")
    for row, colour in ((0, "Black"), (2, "Colour 2"), (4, "Colour 1")):
        box = editor.series.list.visualItemRect(editor.series.list.topLevelItem(row))
        user.click(editor.series.list.viewport(), QPoint(box.left() + 10, box.center().y()))
        user.press(colour)
    user.press("Style", editor)
    user.choose(editor.presets.preset, "Journal column")
    user.plot_menu("Add to a figure")
    user.press("Close")
    user.tab("Residuals")
    user.plot_menu("Add to Figure 1")


def test_three_compounds_stand_beside_a_second_plot(user, screen, tmp_path):
    path, values = screen
    fit_curves(user, path)
    compose(user)
    plots = user.front.picture.figure.figures
    bars = {each.series: each for each in plots[0].layers if isinstance(each, Whiskers)}
    assert {name: each.colour for name, each in bars.items()} == {"FW-101": "ink", "FW-103": 1, "FW-105": 0}
    mean, sem = values[:, 2].mean(axis=1), values[:, 2].std(axis=1, ddof=1) / np.sqrt(3)
    assert np.c_[bars["FW-103"].lower, bars["FW-103"].upper] == pytest.approx(np.c_[mean - sem, mean + sem])
    assert "SEM" in user.front.caption.toPlainText().partition("(B)")[0]
    user.choose(user.front.format, "PDF document")
    user.press("Save")
    user.name_file(tmp_path / "figure.pdf")
    (page,) = PdfReader(tmp_path / "figure.pdf").pages
    assert [side * 25.4 / 72 for side in page.mediabox[2:]] == pytest.approx([170, 70], abs=0.2)
    assert [name for name in NAMES if name in page.extract_text()] == list(bars)
    assert not page.images and not any(each.title for each in plots)


@pytest.mark.parametrize("large", [False, True])
def test_each_group_has_a_panel_in_which_its_rows_are_picked(user, screen, monkeypatch, large):
    if large:
        monkeypatch.setattr(plotting, "LARGE", 0)
    user.open(screen[0])
    user.press("Stack replicates")
    user.press("Edit figure")
    user.press("One panel for each group")
    plot = user.workspace.figures[0].plot
    panels = plot.plot_layout.panels
    assert [panel.drawing.figure.title for panel in panels] == NAMES
    assert len({(*frame.view.rect.size().toTuple(), frame.view.x, frame.view.y) for _, frame in panels}) == 1
    drawing, frame = panels[3]
    rows = drawing.points[0]
    spot = drawing.spot(frame.view, rows, int(rows.y.argmax())).toPoint()
    user.wait_until(lambda: not plot.rendering)
    assert plot.viewport().grab().toImage().pixelColor(spot).saturation() > 20
    user.click(plot.viewport(), spot)
    (picked,) = user.controller.selection
    assert picked in rows.rows
    QTest.keyClick(plot, Qt.Key.Key_Delete)
    user.settle()
    panels = plot.plot_layout.panels
    assert [any(each.id == "excluded" for each in p.drawing.points) for p in panels] == [0, 0, 0, 1, 0]
    rect, chosen = panels[1].frame.view.rect, list[Part]()
    plot.part_chosen.connect(chosen.append)
    QTest.mouseDClick(plot.viewport(), LEFT, pos=QPointF(rect.center().x(), rect.top() - 8).toPoint())
    assert [part.series for part in chosen] == ["FW-102"]
