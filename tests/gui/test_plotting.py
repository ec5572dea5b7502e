from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtWidgets import QToolTip

from engine.report import content as c
from gui.export.pictures import Picture, PictureSize
from gui.plotting.density import count_cells
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.layers import PAINTERS
from gui.plotting.style import SELECTED, Style
from gui.plotting.ticks import choose_ticks
from gui.plotting.viewport import Viewport
from tests.gui import sample_pages as sample
from tests.gui.stage import LEFT, Stage


def scatter(x, y, **axes):
    points = c.Points("rows", np.array(x, float), np.array(y, float), np.arange(len(x)))
    return c.Figure("f", "", axes.get("across", c.Axis("x")), axes.get("up", c.Axis("y")), (points,))


@pytest.fixture
def stage(qtbot, monkeypatch):
    return Stage(qtbot, monkeypatch, lambda _: c.Page((sample.fit_figure(), sample.fit_figure(key="other"))))


def colour_at(plot, spot):
    return plot.viewport().grab().toImage().pixelColor(spot * plot.devicePixelRatio())


@pytest.mark.parametrize(
    ("axis", "span", "labels"),
    [
        (c.Axis(""), (-0.01, 0.31), ["0", "0.1", "0.2", "0.3"]),
        (c.Axis(""), (1999, 2021), ["2000", "2005", "2010", "2015", "2020"]),
        (c.Axis(""), (-2.1e-7, 1.1e-7), ["−2×10^{−7}", "−1×10^{−7}", "0", "1×10^{−7}"]),
        (c.Axis(""), (1e9, 1e9 + 2.6), ["1,000,000,000", "1,000,000,001", "1,000,000,002"]),
        (c.Axis("", log=True), (-2.1, 1.1), ["0.01", "0.1", "1", "10"]),
        (c.Axis("", log=True), (0.25, 0.95), ["2", "4", "6", "8"]),
        (c.Axis("", log=True), (-9.1, -6.9), ["10^{−9}", "10^{−8}", "10^{−7}"]),
        (c.Axis("", log=True, ticks=((0.01, "0"),)), (-3.1, 1.1), ["0", "0.1", "1", "10"]),
        (c.Axis("", "date"), (19_700, 19_830), ["2024-01", "2024-02", "2024-03", "2024-04"]),
        (
            c.Axis("", "date"),
            (0.7, 1.3),
            ["18:00\n1970-01-01", "21:00", "00:00\n1970-01-02", "03:00", "06:00"],
        ),
        (c.Axis("", "category", ((0, "a"), (1, "b"), (2, "c"))), (0.5, 2.5), ["b", "c"]),
    ],
)
def test_ticks_are_round_and_plainly_named(axis, span, labels):
    assert [text for _, text in choose_ticks(axis, *span, 5) if text] == labels


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e300, 1e300) | st.sampled_from([np.nan, np.inf, -np.inf]), max_size=4),
    st.sampled_from([c.Axis("v"), c.Axis("v", log=True), c.Axis("v", "date")]),
)
def test_any_values_are_drawn_within_distinct_ticks(qapp, values, axis):
    v = np.array(values)
    layers = (
        c.Points("rows", v, v),
        c.Line("fit", v, v),
        c.Band("band", v, -v, v),
        c.Whiskers("bars", v, -v, v),
        c.Whiskers("forest", v, -v, v, "Forest", horizontal=True),
        c.Bars("histogram", np.r_[0, v], v),
        c.Boxes("boxes", v, -v, -v, v, v, v),
        c.Violins("violins", v, np.c_[-v, v], np.ones((len(v), 2))),
        c.Brackets("significance", -v, v, v, ("*",) * len(v), max(values, default=0.0)),
        *(c.Mark("mark", value, value, "text", series=str(value)) for value in values),
        *(c.Text("text", "text", value, value, True, series=str(value)) for value in values),
    )
    figure = c.Figure("f", "", axis, axis, layers, legend=c.Legend("auto"))
    assert not Picture(figure, PictureSize(dpi=30)).image().isNull()
    low, high = Drawing(figure).home[0]
    shown = np.log10(v[v > 0]) if axis.log else v
    assert all(low <= place <= high for place in shown[np.isfinite(shown)])
    labels = [text for _, text in choose_ticks(axis, low, high, 6) if text]
    assert labels
    assert axis.kind == "date" or len(set(labels)) == len(labels)


def test_density_counts_agree_with_numpy(qapp):
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    x[:3], y[3:6] = (np.nan, 1e300, -np.inf), (np.nan, -1e300, np.inf)
    counts = count_cells(Drawing(scatter(x, y)).scatters, Viewport(QRectF(), (-1, 2), (-2, 1)), 30, 20)
    expected, *_ = np.histogram2d(y[6:], x[6:], (20, 30), ((-2, 1), (-1, 2)))
    np.testing.assert_array_equal(counts, expected[::-1])


@pytest.mark.parametrize("entries", [1, 12, 300])
def test_the_legend_covers_no_data_and_leaves_room_for_it(qapp, entries):
    layers = tuple(
        c.Points("rows", np.ones(1), np.ones(1), label=f"Group {i}", colour=i, series=str(i))
        for i in range(entries)
    )
    figure = c.Figure("f", "Title", c.Axis("x"), c.Axis("y"), layers)
    frame = PlotFrame(figure, Style.of_print(), QRectF(0, 0, 340, 240), Drawing(figure).home)
    assert max(entry.box.bottom() for entry in frame.legend) <= frame.view.rect.top()
    assert frame.view.rect.height() > 80


def test_a_click_selects_the_row_in_every_plot(stage):
    stage.click(stage.spot(7))
    assert stage.controller.selection.tolist() == [7]
    other = stage.workspace.figures[1].plot
    assert colour_at(other, stage.spot(7, other) + QPoint(0, 2)).name() == SELECTED
    stage.click(stage.spot(9), Qt.KeyboardModifier.ShiftModifier)
    assert stage.controller.selection.tolist() == [7, 9]
    stage.click(stage.spot(7), Qt.KeyboardModifier.ControlModifier)
    assert stage.controller.selection.tolist() == [9]
    stage.click(stage.plot.frame.view.rect.topLeft().toPoint() + QPoint(9, 9))
    assert not len(stage.controller.selection)


def test_dragged_rows_are_excluded_and_included_again(stage):
    view, (x, _) = stage.plot.frame.view, sample.points()
    edge = QPoint(round(view.across(np.array(10.0))), round(view.rect.top()) + 2)
    stage.drag(view.rect.bottomLeft().toPoint() + QPoint(2, -2), edge)
    expected = np.flatnonzero(view.across(x) < edge.x()).tolist()
    assert stage.controller.selection.tolist() == expected != []
    stage.qtbot.keyClick(stage.plot, Qt.Key.Key_Delete)
    assert stage.controller.document.excluded.tolist() == expected
    stage.choose(stage.workspace.figures[0].menu_button, f"Include {len(expected)} rows")
    assert not len(stage.controller.document.excluded)


def test_hover_names_the_row_and_its_values(stage):
    stage.qtbot.mouseMove(stage.plot.viewport(), stage.spot(7) + QPoint(1, 0))
    stage.qtbot.waitUntil(lambda: "Row 8" in QToolTip.text())
    assert f"order: {sample.points()[0][7]:.6g}" in QToolTip.text()
    assert "day: Sat" in QToolTip.text()


def test_zoom_survives_a_refit_and_is_reset(stage):
    view, home = stage.workspace.figures[0], stage.plot.spans
    stage.choose(view.menu_button, "Drag to zoom")
    middle = stage.plot.frame.view.rect.center().toPoint()
    stage.drag(middle, middle + QPoint(60, 60))
    zoomed = stage.plot.spans
    assert np.ptp(zoomed[0]) < np.ptp(home[0]) / 3
    stage.make_page = lambda _: c.Page((sample.fit_figure(30),))
    stage.controller.exclude(np.array([1]))
    stage.settle()
    np.testing.assert_allclose(stage.plot.spans, zoomed)
    middle = stage.plot.frame.view.rect.center().toPoint()
    stage.drag(middle, middle + QPoint(80, 0), Qt.MouseButton.MiddleButton)
    assert stage.plot.spans[0][0] < zoomed[0][0]
    stage.qtbot.mouseClick(view.reset_button, LEFT)
    assert stage.plot.spans == stage.plot.drawing.home
    assert view.reset_button.isHidden()


def test_zoom_is_dropped_when_the_axes_show_something_else(stage):
    stage.qtbot.keyClick(stage.plot, Qt.Key.Key_Plus)
    assert stage.plot.navigator.zoomed
    stage.make_page = lambda _: c.Page((replace(scatter([1, 2], [3, 4]), id="fit"),))
    stage.controller.exclude(np.array([1]))
    stage.settle()
    assert not stage.plot.navigator.zoomed


def test_a_lone_outlier_among_a_million_points_is_seen_and_clicked(qtbot, monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    x[123], y[123] = 9, -9
    stage = Stage(qtbot, monkeypatch, lambda _: c.Page((scatter(x, y),)), sample.document(len(x)))
    assert colour_at(stage.plot, stage.spot(123)).saturation() > 80
    assert colour_at(stage.plot, stage.spot(123) + QPoint(-8, -8)).saturation() < 60
    stage.click(stage.spot(123))
    stage.settle()
    assert stage.controller.selection.tolist() == [123]
    assert colour_at(stage.plot, stage.spot(123)).name() == SELECTED


def test_a_band_through_zero_does_not_stretch_a_log_axis():
    x, up = np.arange(3.0), c.Axis("y", log=True)
    layers = (
        c.Points("rows", x, np.array([1.0, 5, 10])),
        c.Band("band", x, np.array([-1, 1e-9, 4]), np.array([2.0, 6, 10])),
    )
    assert Drawing(c.Figure("f", "", c.Axis("x"), up, layers)).home[1] == pytest.approx((-0.04, 1.04))


def test_every_layer_has_a_painter_and_an_unknown_one_is_an_error():
    assert set(PAINTERS) == set(get_args(c.Layer))
    with pytest.raises(TypeError, match="has no painter"):
        Drawing(replace(scatter([1], [1]), layers=(object(),)))


def test_a_figure_keeps_its_zoom_when_the_one_before_it_goes(stage):
    plot = stage.workspace.figures[1].plot
    stage.qtbot.keyClick(plot, Qt.Key.Key_Plus)
    figure, zoomed = plot.drawing.figure, plot.spans
    stage.make_page = lambda _: c.Page((replace(figure),))
    stage.controller.exclude(np.array([1]))
    stage.settle()
    (view,) = stage.workspace.figures
    assert view.isVisible() and view.plot.navigator.zoomed
    np.testing.assert_allclose(view.plot.spans, zoomed)
