"""Descriptives, correlations, the scatter matrix and missing values, against pandas and SciPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine import requests
from engine.document.edits import revise
from engine.document.first_model import first_document, with_model_of
from engine.document.report_options import ReportOptions
from engine.document.settings import column_key
from engine.document.sharing import for_sharing
from engine.document.table_format import TableFormat
from engine.inference.descriptives import dense_ranks, pearson, spearman, summarize
from engine.report.content import OVERVIEWS
from engine.table.dataset import Dataset
from engine.table.steps import RenameColumn
from engine.table.table import Table


@pytest.fixture
def frame():
    random, n = np.random.default_rng(1), 60
    x = random.normal(size=n)
    frame = pd.DataFrame({"id": np.arange(n), "x": x, "y": (x + random.normal(size=n)).round(1)})
    frame = frame.assign(z=random.gamma(2, size=n), arm=random.choice(["a", "b", "c"], n), flat=0.1)
    frame = frame.assign(empty=np.nan, day=pd.date_range("2024-01-01", periods=n)[random.permutation(n)])
    frame.loc[[3, 9, 20], "y"] = frame.loc[[9, 31], "z"] = frame.loc[[40], "arm"] = np.nan
    return frame


def document_of(frame):
    return first_document(Dataset.from_table("trial", Table.from_frame(frame)))


def blocks(document, view):
    return {block.id: block for block in requests.show(replace(document, view=view)).page.blocks}


def values(row):
    return [cell.value for cell in row if cell.value is not None]


def test_descriptives_by_group_follow_exclusions_and_the_filter(frame):
    document = replace(document_of(frame), row_filter="id < 52").exclude(np.array([0, 1]))
    page = blocks(document.with_setting("data.group", "arm"), "data.descriptives")
    kept, rows = frame.drop([0, 1]).query("id < 52"), iter(page["data.numbers"].rows)
    for name in "xyz":
        for label, part in [(name, kept), *kept.groupby("arm")]:
            row, present = next(rows), part[name].dropna()
            limits = stats.ttest_1samp(present, 0).confidence_interval()
            counts = [len(present), part[name].isna().sum()]
            expected = [*counts, present.mean(), *limits, *present.describe()["std":]]
            assert (row[0].text, values(row)) == (label, pytest.approx(expected))
        assert next(rows)[0].text == "(missing)"
    assert next(rows, None) is None  # no ID, constant or empty column
    assert page["data.dates"].rows[0][3].text == f"{kept.day.min():%Y-%m-%d}"


def test_categories_have_counts_and_shares(frame):
    rows = blocks(document_of(frame), "data.descriptives")["data.categories"].rows
    expected = {label: pytest.approx([n, 100 * n / 59]) for label, n in frame.arm.value_counts().items()}
    assert {row[0].text: values(row) for row in rows} == {"arm": [], **expected, "(missing)": [1]}


@pytest.mark.parametrize(("method", "test"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
def test_correlations_are_of_complete_pairs(frame, method, test):
    rows = blocks(document_of(frame).with_setting("data.method", method), "data.correlations")[
        "data.pairs"
    ].rows
    assert len(rows) == 3
    for row in rows:
        pair = frame[[row[0].text, row[1].text]].dropna()
        (n, r, *limits, p), expected = values(row), test(*pair.to_numpy().T)
        assert [n, r, p] == pytest.approx([len(pair), expected.statistic, expected.pvalue], rel=1e-9, abs=0)
        if method == "pearson":
            assert limits == pytest.approx(list(expected.confidence_interval()))


@pytest.mark.parametrize(("n", "rho"), [(5, 0.0), (5, 0.8), (10, 0.9)])
def test_intervals_cover_with_few_rows(n, rho):
    samples = np.random.default_rng(n).multivariate_normal([0, 0], [[1, rho], [rho, 1]], (600, n))
    for measure, prepare, truth in (
        (pearson, np.array, rho),
        (spearman, dense_ranks, 6 / np.pi * np.arcsin(rho / 2)),
    ):
        lower, upper = np.array([measure(*map(prepare, each.T), 0.95).limits for each in samples]).T
        assert 0.925 < np.mean((lower <= truth) & (truth <= upper)) < 0.998


def test_a_perfect_order_of_five_rows_has_its_exact_p_value():
    assert spearman(np.arange(5.0), np.arange(5.0), 0.95).p == pytest.approx(2 / 120)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_change_nothing(frame, unit):
    x, z = frame.x.to_numpy(), frame.z.to_numpy()
    assert summarize(unit * x, 0.95).sd / unit == pytest.approx(frame.x.std())
    assert pearson(unit * x, unit * z, 0.95).r == pytest.approx(frame.x.corr(frame.z))


def test_patterns_of_missing_values(frame):
    page = blocks(document_of(frame.drop(columns="empty")), "data.missing")
    found = {row[2].text: row[0].value for row in page["data.patterns"].rows}
    assert found == {"(none of these columns)": 55, "y": 2, "z": 1, "y and z": 1, "arm": 1}
    assert sorted(page["data.missing"].layers[0].rows) == [3, 9, 9, 20, 31, 40]


def test_each_cell_of_the_scatter_matrix_shows_its_columns(frame):
    figure = blocks(document_of(frame).exclude(np.array([5])), "data.scatter")["data.scatter"]
    points = figure.layers[0]
    for cell in (each for each in figure.cells if "day" not in (each.predictor, each.response)):
        inside = np.array([figure.cell_at(x, y) == cell for x, y in zip(points.x, points.y, strict=True)])
        pair = frame.drop(5)[[cell.predictor, cell.response]].dropna()
        assert points.rows[inside].tolist() == pair.index.tolist()
        for drawn, name in ((points.x, cell.predictor), (points.y, cell.response)):
            assert np.corrcoef(drawn[inside], pair[name])[0, 1] == pytest.approx(1)
    assert len(figure.cells) == 12


@pytest.mark.parametrize("n_rows", [0, 1, 3, 60])
def test_every_page_is_reported_without_a_fit_whatever_the_columns(frame, n_rows):
    document = document_of(frame).exclude(np.arange(n_rows, 60))
    document = document.with_analysis(model=replace(document.analysis.model, formula="y ~ nothing"))
    ticks = {column_key(view, name): True for view in OVERVIEWS for name in frame}
    document = replace(document, report=ReportOptions(sections=dict.fromkeys(OVERVIEWS, True)))
    for group in ("", "arm"):
        sections = requests.report(document.with_settings({**ticks, "data.group": group})).sections
        assert [each.heading for each in sections if each.page.blocks] == list(OVERVIEWS.values())


def test_the_chosen_digits_apply(frame):
    document = replace(document_of(frame), table_format=TableFormat(digits=2, decimals=True))
    assert blocks(document, "data.descriptives")["data.numbers"].rows[0][3].text == f"{frame.x.mean():.2f}"


def test_choices_hold_in_every_model_and_follow_a_rename(frame):
    document = with_model_of(document_of(frame), "z", "x").with_setting("data.group", "arm")
    document = with_model_of(document.with_setting(column_key("data.descriptives", "x"), False), "z", "y")
    document = revise(document, RenameColumn("x", "dose"), RenameColumn("arm", "diet"))
    for current in range(3):
        grid = blocks(replace(document, current=current), "data.descriptives")["data.numbers"]
        assert (grid.title, grid.rows[0][0].text) == ("Numbers, by diet", "y")
    stale = document.with_setting(column_key("data.scatter", "removed"), True)
    assert for_sharing(stale).analysis.settings == document.analysis.settings
