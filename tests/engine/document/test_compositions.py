"""A figure of several plots follows its models, across sheets, renames, deletions and the project file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.document import Analysis, Document
from engine.document.compositions import Composition, PlotSource
from engine.document.figure_style import FigureStyle, Preset
from engine.document.project import load_project, save_project
from engine.document.sharing import for_sharing
from engine.document.sheets import choose_sheet
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.report.captions import caption_of
from engine.requests import composite
from engine.table.importing import open_dataset

NAME = "Figure 1"


@pytest.fixture
def document(tmp_path):
    """The second sheet is in view. Plots A and B are from the first, and C from the second."""
    x = np.arange(1.0, 9)
    with pd.ExcelWriter(tmp_path / "f.xlsx") as book:
        for sheet, slope in (("One", 2), ("Two", 50)):
            frame = pd.DataFrame({"x": x, "y": slope * x + np.sin(x), "z": np.cos(x)})
            frame.to_excel(book, sheet_name=sheet, index=False)
    analyses = tuple(Analysis(name, LinearModel(formula=f"{name} ~ x")) for name in "yz")
    plots = tuple(PlotSource(*each, "fit", "fit") for each in (("One", "y"), ("One", "z"), ("Two", "y")))
    first = Document(open_dataset(tmp_path / "f.xlsx"), analyses)
    return choose_sheet(first, "Two").with_composition(Composition(NAME, plots))


def highest_rows(document):
    figures = composite(document, NAME).figures
    return [round(layer.y.max()) for figure in figures for layer in figure.layers if layer.id == "rows"]


def test_each_plot_follows_its_own_sheet_model_and_style(document):
    assert highest_rows(document) == [17, 1, 401]
    assert highest_rows(document.exclude(np.array([7]))) == [17, 1, 351]
    caption = caption_of(composite(document, NAME))
    assert caption.startswith("(A) y against x.") and "(B) z against x." in caption and "(C) y" in caption


def test_renaming_a_model_changes_no_plot(document):
    assert highest_rows(document.rename("other")) == [17, 1, 401]
    assert highest_rows(choose_sheet(document, "One").rename("other")) == [17, 1, 401]


def test_a_deleted_model_takes_its_plots_and_leaves_its_name_free(document):
    again = document.delete().add(Analysis("y", LinearModel(formula="y ~ x")))
    assert highest_rows(again) == [17, 1]


def test_a_plot_that_cannot_be_drawn_is_named(document):
    with pytest.raises(Refusal, match=r"Plot C of “Figure 1”, from “y”"):
        composite(document.with_analysis(model=LinearModel(formula="y ~ nothing")), NAME)


def test_it_is_saved_and_a_shared_copy_keeps_only_its_own_sheet(document, tmp_path):
    save_project(document, tmp_path / "all.fitwright")
    assert highest_rows(load_project(tmp_path / "all.fitwright")[0]) == [17, 1, 401]
    shared = for_sharing(document)
    assert highest_rows(shared) == [401] and "One" not in repr(shared.compositions)


@pytest.mark.parametrize(("columns", "size"), [(1, (85, 210)), (2, (170, 140)), (3, (175, 50))])
def test_the_size_follows_the_first_plots_preset_as_far_as_a_page_allows(document, columns, size):
    styled = choose_sheet(document, "One").with_style("fit", FigureStyle(preset=Preset("Column", 85, 70, 7)))
    found = composite(styled.with_composition(replace(styled.composition(NAME), columns=columns)), NAME)
    assert (found.size, found.font_points) == (size, 7)


def test_an_impossible_size_is_refused():
    with pytest.raises(Refusal, match="size of 0"):
        Composition(NAME, size=(85, 0))
