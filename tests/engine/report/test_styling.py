"""A figure's style changes its looks and nothing else, and stays with its series."""

import numpy as np
import pytest

from engine import requests
from engine.document import Analysis, Document
from engine.document.edits import revise
from engine.document.figure_style import Annotation, AxisStyle, FigureStyle, SeriesStyle
from engine.document.project import load_project, save_project
from engine.document.project.migrations import migrate
from engine.document.sharing import for_sharing
from engine.models.linear.spec import LinearModel
from engine.report.content import Figure, Text, default_symbol
from engine.report.markup import Markup, plain
from engine.report.presets import preset_from, with_preset
from engine.table.importing import paste_dataset
from engine.table.steps import Relabel, RenameColumn

X = np.tile([0.0, 1, 2, 4, 8], 3)
GROUPS = np.repeat(["ant", "bee", "cow"], 5)
Y = 2 * X + np.repeat([1, 5, 9], 5) + np.sin(np.arange(15))
RED = SeriesStyle(colour="#cc0000", name="K_{d}")
HIDDEN = SeriesStyle(hidden=True)


def styled(formula="y ~ x + g", **style):
    rows = "\n".join(f"{x}\t{y}\t{g}" for x, y, g in zip(X, Y, GROUPS, strict=True))
    document = Document(paste_dataset("x\ty\tg\n" + rows), (Analysis("M", LinearModel(formula=formula)),))
    return document.with_style("fit", FigureStyle(**style))


def figure_of(document):
    return next(each for each in requests.show(document).page.blocks if isinstance(each, Figure))


def layers(document, id):
    return {layer.series: layer for layer in figure_of(document).layers if layer.id == id}


def test_hiding_a_series_changes_neither_the_fit_nor_the_others():
    every, some = layers(styled(), "fit"), layers(styled(series={"ant": HIDDEN}), "fit")
    assert list(some) == ["bee", "cow"]
    for group, line in some.items():
        assert line.colour == every[group].colour and np.array_equal(line.y, every[group].y)


def test_a_colour_and_name_reach_all_of_a_series_and_leave_its_symbol():
    document = styled(series={"bee": RED}, order=("cow", "gone", "bee"))
    rows, curves = layers(document, "rows"), layers(document, "fit")
    assert list(rows) == list(curves) == ["cow", "bee", "ant"]
    assert (rows["bee"].colour, curves["bee"].colour) == ("#cc0000", "#cc0000")
    assert (plain(rows["bee"].label), rows["bee"].symbol) == ("Kd", default_symbol(1))


def test_a_style_follows_its_series_through_edits_saving_and_sharing(tmp_path):
    document = styled(series={"bee": RED}, annotations=(Annotation("estimates", parameter="x"),))
    swap = Relabel("g", (("bee", "ant"), ("ant", "bee")))
    document = revise(document, swap, Relabel("g", (("ant", "wasp"),)), RenameColumn("x", "dose"))
    save_project(for_sharing(document.exclude(np.arange(5))), tmp_path / "p")
    opened = load_project(tmp_path / "p")[0]
    assert opened.analysis.styles == document.analysis.styles
    assert [group for group, line in layers(opened, "fit").items() if line.colour == "#cc0000"] == ["wasp"]
    assert opened.analysis.style("fit").annotations[0].parameter == "dose"


@pytest.mark.parametrize("first", [0, 5])
def test_the_estimates_on_a_plot_follow_the_fit(first):
    document = styled("y ~ x", annotations=(Annotation("estimates", parameter="x"),))
    [text] = [each for each in figure_of(document.exclude(np.arange(first))).layers if isinstance(each, Text)]
    (slope, _), covariance = np.polyfit(X[first:], Y[first:], 1, cov=True)
    name, _, estimate, _, error = text.text.removesuffix(")").split()
    assert (name, float(estimate)) == ("x", pytest.approx(slope, abs=0.005))
    assert float(error) == pytest.approx(covariance[0, 0] ** 0.5, abs=0.005)


def test_estimates_leave_out_hidden_groups_and_take_the_groups_names():
    document = styled(series={"cow": HIDDEN, "bee": RED}, annotations=(Annotation("estimates"),))
    lines = plain(figure_of(document).layers[-1].text).splitlines()
    assert [line.split()[0] for line in lines] == ["Intercept", "x", "g[Kd]"]


def test_black_and_white_keeps_the_palettes_places_which_choose_the_dashes():
    assert layers(styled(series={"bee": RED}, black_and_white=True), "fit")["bee"].colour == 1


def test_the_caption_counts_the_points_that_the_axes_leave_out():
    caption = figure_of(styled(x=AxisStyle(log=True, high=3, zero_break=False))).caption
    assert "3 points at or below zero" in caption and "6 points beyond the axes" in caption
    assert "Not drawn" not in figure_of(styled(x=AxisStyle(log=True))).caption


def test_what_cannot_be_drawn_is_passed_over():
    bad = SeriesStyle("url(x)", "nothing", size=float("nan"), dash="wavy", width=-1)
    document = styled(series={"ant": bad}, y=AxisStyle(low=5, high=1, step=-1, decimals=999))
    assert figure_of(document).y == figure_of(styled()).y
    assert (layers(document, "rows")["ant"].colour, layers(document, "fit")["ant"].dash) == (0, None)


def test_a_preset_passes_on_looks_in_order_but_no_names():
    figure = figure_of(styled())
    preset = preset_from(figure, FigureStyle("Mine", series={"ant": HIDDEN, "bee": RED}, frame=True), "Lab")
    other = styled().with_style("fit", with_preset(figure, FigureStyle(), preset))
    rows = layers(other, "rows")
    assert (rows["ant"].colour, rows["ant"].label, rows["bee"].colour) == ("#cc0000", "ant", 2)
    assert (figure_of(other).title, figure_of(other).look.frame) == ("", True)


def test_the_report_has_the_styled_figure():
    sections = requests.report(styled(title="Mine")).sections
    assert "Mine" in [b.title for each in sections for b in each.page.blocks if isinstance(b, Figure)]


def test_titles_of_format_1_read_as_they_did():
    title = r"a_{1} \mu {b}"
    settings = {"qq.y_title": title, "qq.title": "", "qq.y_log": False, "held.a.title": "3"}
    old = {"data": {"imported": {"columns": []}}, "analyses": [{"settings": settings}]}
    migrate(old, 1)
    assert settings == {"held.a.title": "3"}
    [(figure, style)] = old["analyses"][0]["styles"].items()
    assert (figure, list(style), style["y"]["log"]) == ("qq", ["y"], False)
    assert plain(Markup(style["y"]["title"])) == title
