"""What a figure can be told to look like, and pointing at its parts."""

from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from scipy.optimize import isotonic_regression

from engine.report import content as c
from engine.report.markup import Markup
from gui.export.pictures import Picture, PictureSize
from gui.plotting import legend
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.layers import painters_of
from gui.plotting.parts import Part
from gui.plotting.plot import Plot
from gui.plotting.style import Style
from gui.plotting.symbols import Marker
from gui.plotting.ticks import choose_ticks

pytestmark = pytest.mark.usefixtures("qapp")
LEFT = Qt.MouseButton.LeftButton
TEN = c.Axis("v", minimum=0, maximum=10)
ZOOM = 4


def of(*values):
    return np.array(values, float)


def figure(*layers, x=TEN, y=TEN, **fields):
    return c.Figure("f", "", x, y, layers, **fields)


def curves(count, **fields):
    lines = (c.Line("fit", of(0, 10), of(9, 1 + i / 50), f"G{i}", i, series=str(i)) for i in range(count))
    return figure(*lines, **fields)


def laid_out(shown, margins=None):
    return PlotFrame(shown, Style.of_print(), QRectF(0, 0, 360, 270), Drawing(shown).home, 0, margins)


def printed(shown):
    """The layout, and the colour at any spot."""
    frame = laid_out(shown)
    image = QImage(360 * ZOOM, 270 * ZOOM, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        painter.scale(ZOOM, ZOOM)
        Drawing(shown).paint(painter, frame.style, frame.view)
        frame.paint(painter)
    return frame, lambda spot: image.pixelColor((spot * ZOOM).toPoint()).name()


def texts_in_svg(shown):
    root = ElementTree.fromstring(Picture(shown, PictureSize()).svg())
    return [each.text for each in root.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("fields", "span", "labels"),
    [
        ({"whole": True}, (-0.1, 1.1), "0 1"),
        ({"tick_step": 0.1}, (0, 0.3), "0 0.1 0.2 0.3"),
        ({"tick_step": 2.5, "decimals": 0}, (0, 5), "0 2.5 5.0"),
        ({"tick_step": 1e-9}, (0, 4), "0 1 2 3 4"),
        ({"tick_values": (7, 1, 99)}, (0, 10), "1 7"),
        ({"decimals": 2}, (0, 2), "0.00 0.50 1.00 1.50 2.00"),
        ({"decimals": 0}, (0, 2), "0 1 2"),
        ({"number_format": "percent"}, (0, 0.08), "0% 2% 4% 6% 8%"),
        ({"number_format": "scientific"}, (0, 1500), "0 5×10^{2} 1×10^{3} 1.5×10^{3}"),
        ({"log": True, "number_format": "decimal"}, (-7, -4), "0.0000001 0.000001 0.00001 0.0001"),
        ({"log": True, "number_format": "power", "tick_step": 2}, (0, 4), "10^{0} 10^{2} 10^{4}"),
        ({"log": True, "zero_at": 0.01}, (-2.5, 1.1), "0 0.1 1 10"),
        ({"kind": "date", "tick_step": 10}, (0, 15), "1970-01-01 1970-01-11"),
    ],
)
def test_ticks_follow_the_axis_and_never_misname_a_place(fields, span, labels):
    assert " ".join(text for _, text in choose_ticks(c.Axis("", **fields), *span, 5) if text) == labels


@pytest.mark.parametrize(
    ("fields", "span"),
    [
        ({"minimum": 0}, (0, 20.4)),
        ({"maximum": 15}, (9.6, 15)),
        ({"minimum": 100}, (100, 110.8)),
        ({"minimum": 3, "maximum": 3}, (9.6, 20.4)),
        ({"log": True, "minimum": 1, "maximum": 1000}, (0, 3)),
        ({"log": True, "minimum": -1, "maximum": 100}, (1 - 0.04 * np.log10(2), 2)),
    ],
)
def test_a_typed_end_is_exact(fields, span):
    shown = figure(c.Points("rows", of(10, 20), of(1, 2)), x=c.Axis("x", **fields))
    assert Drawing(shown).home[0] == pytest.approx(span)


@pytest.mark.parametrize("monochrome", [False, True])
def test_twelve_series_differ_in_symbol_and_in_line(monochrome):
    shown = curves(12, look=c.Look(monochrome=monochrome))
    style = Style.of_print().with_look(shown.look)
    outlines = [Marker.of(c.Points("rows", of(), of(), colour=i), 3).outline() for i in range(12)]
    pens = [each.pen(style) for each in painters_of(shown)]
    assert all(one != other for each in (outlines, pens) for one, other in combinations(each, 2))
    assert len({pen.color().name() for pen in pens}) == (1 if monochrome else 12)


@pytest.mark.parametrize(("hollow", "expected"), [(False, "#12ab34"), (True, "#ffffff")])
@pytest.mark.parametrize("rows", [None, np.arange(1)])
def test_an_interval_does_not_show_through_its_marker(hollow, expected, rows):
    point = c.Points("means", of(5), of(5), rows, colour="#12ab34", hollow=hollow)
    frame, colour = printed(figure(point, c.Whiskers("bars", of(5), of(2), of(8), colour="#ff0000")))
    assert [colour(frame.scales.spot(5, y)) for y in (5, 7)] == [expected, "#ff0000"]


def test_horizontal_intervals_boxes_and_violins_lie_at_their_values():
    frame, colour = printed(
        figure(
            c.Whiskers("forest", of(9), of(1), of(4), colour="#ff0000", horizontal=True),
            c.Boxes("box", of(2), of(1), of(2), of(3), of(5), of(7), colour="#00ff00", breadth=2),
            c.Violins("violin", of(7), of(1, 4, 7)[None], of(0, 2, 0)[None], colour="#0000ff"),
        )
    )
    spots = {
        (3, 9): "#ff0000",
        (2.5, 3): "#00ff00",
        (2, 6): "#00ff00",
        (2.5, 4): "#bfffbf",
        (8.5, 4): "#bfbfff",
    }
    spots |= dict.fromkeys([(5, 9), (2.5, 6), (8.5, 6)], "#ffffff")
    assert {at: colour(frame.scales.spot(*at)) for at in spots} == spots


@pytest.mark.parametrize("zero", [0, 0.1])
def test_a_zero_dose_breaks_the_curve_and_the_axis(zero):
    x = np.r_[zero, np.geomspace(0.11, 100, 200)]
    line = c.Line("fit", x, np.r_[8, np.full(200, 5)], colour="#ff0000")
    frame, colour = printed(figure(line, x=c.Axis("dose", log=True, zero_at=0.1)))
    (left, right), spot = frame.scales.gap(), frame.scales.spot
    heights = spot(1, 8).y(), spot(1, 5).y(), frame.view.rect.bottom()
    assert [[colour(QPointF(x, y)) for y in heights] for x in (left - 3, (left + right) / 2, right + 4)] == [
        ["#ff0000", "#ffffff", "#000000"],
        ["#ffffff", "#ffffff", "#ffffff"],
        ["#ffffff", "#ff0000", "#000000"],
    ]


def test_the_texts_of_brackets_and_letters_are_exported():
    brackets = c.Brackets("significance", of(2, 8), of(6, 8), of(5, 5), ("p < 0.001", "ab"), 6.0)
    assert {"p < 0.001", "ab"} <= set(texts_in_svg(figure(brackets)))


def test_text_stays_text_and_only_markup_is_read():
    shown = figure(x=c.Axis(Markup(r"IC_{50} \mu")), y=c.Axis(r"a_{b} <i>\mu"))
    assert texts_in_svg(shown)[-4:] == ["IC", "50", "μ", r"a_{b} <i>\mu"]


def test_a_right_to_left_name_leaves_its_neighbours_in_order():
    shown = figure(c.Text("note", "2 גיל + 3 \u2068משקל (2)\u2069 − 1", 0, 1))
    pieces = texts_in_svg(shown)
    assert pieces[pieces.index("גיל") - 1 :][:3] == ["2", "גיל", "+ 3"]
    assert pieces[-1] == "− 1"


def test_an_unlabelled_axis_gives_up_its_room_and_shared_margins_align_plots():
    bare = replace(TEN, labelled=False)
    assert texts_in_svg(figure(x=bare, y=bare)) == []
    wide, narrow = (laid_out(figure(y=y)) for y in (TEN, bare))
    assert narrow.view.rect.left() < wide.view.rect.left() - 20
    assert laid_out(figure(y=bare), wide.own_margins).view.rect == wide.view.rect


def test_the_legend_finds_an_empty_corner_or_goes_above():
    lines = [c.Line(str(y), of(0, 10), of(y, y), "Name") for y in (9.5, 0.5)]
    assert laid_out(curves(2, legend=c.Legend("auto"))).placement == c.Legend("inside", (1, 1))
    assert laid_out(figure(lines[0], legend=c.Legend("auto"))).placement == c.Legend("inside", (1, 0))
    assert laid_out(figure(*lines, legend=c.Legend("auto"))).placement == c.Legend("above")
    assert laid_out(figure(*lines, legend=c.Legend("none"))).legend == []


@pytest.mark.parametrize("count", [1, 30, 300])
def test_a_legend_inside_stays_inside(count):
    frame = laid_out(curves(count, legend=c.Legend("inside", (1, 0))))
    assert frame.view.rect.contains(legend.bounds(frame.legend))


def test_labels_at_the_ends_keep_their_order_and_apart():
    frame = laid_out(curves(12, legend=c.Legend("ends")))
    assert [entry.text.runs[0].text for entry in frame.legend] == [f"G{i}" for i in range(11, -1, -1)]
    assert np.diff([entry.box.top() for entry in frame.legend]).min() >= frame.line - 1e-9
    assert frame.outer.contains(legend.bounds(frame.legend))
    wanted, steps = np.sort(np.random.default_rng(0).uniform(0, 100, 12)), 7 * np.arange(12)
    nearest = isotonic_regression(wanted - steps).x + steps
    np.testing.assert_allclose(legend.spread(wanted.tolist(), 7, -1000, 1000), nearest)


@pytest.fixture
def plot(qtbot):
    plot = Plot(lambda *_: "")
    qtbot.addWidget(plot)
    plot.resize(600, 400)
    shown = figure(
        c.Band("band", of(0, 10), of(0.5, 0.5), of(3.5, 3.5)),
        c.Points("rows", of(2), of(2), np.arange(1), "A", series="a"),
        c.Line("fit", of(0, 10), of(2, 2), series="a"),
        c.Text("note", "Some words", 0.1, 0.9),
        c.Mark("mark", 5, 5),
        c.Rule("limit", "y", 6, movable=True),
        legend=c.Legend("inside"),
    )
    plot.show_figure(replace(shown, title="Title"))
    plot.show()
    qtbot.waitExposed(plot)
    return plot


def spot(plot, x, y):
    return plot.frame.scales.spot(x, y).toPoint()


def drag(qtbot, plot, start, end, signal):
    with qtbot.assertNotEmitted(plot.picked), qtbot.waitSignal(signal) as heard:
        qtbot.mousePress(plot.viewport(), LEFT, pos=start)
        qtbot.mouseMove(plot.viewport(), end)
        qtbot.mouseRelease(plot.viewport(), LEFT, pos=end)
    return heard.args


def test_a_double_click_names_the_part(qtbot, plot):
    expected = [
        (spot(plot, 2, 2), Part("series", "rows", "a")),
        (spot(plot, 7, 2), Part("series", "fit", "a")),
        (spot(plot, 7, 3), Part("series", "band")),
        (spot(plot, 1.3, 8.8), Part("annotation", "note")),
        (spot(plot, 8, 6), Part("annotation", "limit")),
        (plot.frame.legend[0].box.center().toPoint(), Part("legend")),
        (spot(plot, 5, 0) + QPoint(0, 8), Part("x_axis")),
        (spot(plot, 0, 8), Part("y_axis")),
        (QPoint(300, 388), Part("x_title")),
        (QPoint(12, 200), Part("y_title")),
        (QPoint(20, 12), Part("title")),
        (spot(plot, 6, 8), Part("background")),
    ]
    for at, part in expected:
        with qtbot.waitSignal(plot.part_chosen) as heard:
            qtbot.mouseDClick(plot.viewport(), LEFT, pos=at)
        assert heard.args == [part]


def test_the_legend_goes_where_it_is_dragged(qtbot, plot):
    before = plot.frame.legend[0].box.center().toPoint()
    (moved,) = drag(qtbot, plot, before, before + QPoint(-200, 90), plot.legend_moved)
    plot.show_figure(replace(plot.drawing.figure, legend=moved))
    assert plot.frame.legend[0].box.center().toPoint() == before + QPoint(-200, 90)
    assert drag(qtbot, plot, before + QPoint(-200, 90), QPoint(300, 9), plot.legend_moved) == [
        c.Legend("above")
    ]


@pytest.mark.parametrize(
    ("name", "start", "expected"),
    [("note", (1.3, 8.8), (0.3, 0.8)), ("mark", (5, 5), (7, 4)), ("limit", (7, 6), (5, 5))],
)
def test_an_annotation_goes_where_it_is_dragged(qtbot, plot, name, start, expected):
    end = spot(plot, start[0] + 2, start[1] - 1)
    part, *place = drag(qtbot, plot, spot(plot, *start), end, plot.annotation_moved)
    assert part == Part("annotation", name)
    assert place == pytest.approx(expected, rel=0.01)


def test_a_click_gives_a_place_when_one_is_asked_for_and_then_selects_again(qtbot, plot):
    plot.ask_for_place()
    with qtbot.assertNotEmitted(plot.picked), qtbot.waitSignal(plot.place_chosen) as heard:
        qtbot.mouseClick(plot.viewport(), LEFT, pos=spot(plot, 2, 2))
    assert (*heard.args[0].fractions, *heard.args[0].values) == pytest.approx((0.2, 0.2, 2, 2), rel=0.02)
    plot.ask_for_place()
    with qtbot.waitSignal(plot.place_chosen) as heard:
        qtbot.keyClick(plot, Qt.Key.Key_Escape)
    assert heard.args == [None]
    with qtbot.waitSignal(plot.picked) as heard:
        qtbot.mouseClick(plot.viewport(), LEFT, pos=spot(plot, 2, 2))
    assert heard.args[0].tolist() == [0]


def test_a_typed_range_ends_a_zoom(qtbot, plot):
    qtbot.keyClick(plot, Qt.Key.Key_Plus)
    plot.show_figure(replace(plot.drawing.figure, y=replace(TEN, maximum=20)))
    assert plot.spans == ((0, 10), (0, 20))
