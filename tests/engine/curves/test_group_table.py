"""One row for each group."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit
from scipy.stats import ttest_1samp

from engine.document import Analysis, Document
from engine.document.store import FitStore
from engine.models.curves.report.group_results import group_results
from engine.models.curves.spec import CurveModel
from engine.report.content import Figure, Grid
from engine.requests import show
from engine.table.dataset import Dataset
from tests.engine.curves.test_separate import FOUR, grouped, screen, sigmoid
from tests.engine.helpers import table


@pytest.fixture(scope="module")
def frame():
    compounds = screen(
        potent=(0.05, 100, 2), inactive=(1e9, 100, 3), weak=(45, 100, 2), middling=(0.5, 90, 3)
    )
    return pd.concat([compounds, pd.DataFrame({"g": "few", "x": [1.0, 2], "y": [3.0, 4]})], ignore_index=True)


def test_the_numbers_are_each_groups_own_and_only_what_its_rows_show(frame):
    result = grouped(frame)
    found = group_results(result, result.estimates)
    place = {level: index for index, level in enumerate(found.levels)}
    columns = {column.name: column for column in found.columns}
    assert list(columns) == ["ic50", "hill", "bottom", "top", "IC10", "IC90"]
    for level in ("potent", "middling"):
        own = frame[frame.g == level]
        bottom, top, ic50, hill = best = curve_fit(sigmoid, own.x, own.y, [0, 100, 0.2, 1])[0]
        expected = [ic50, hill, bottom, top, ic50 / 9 ** (1 / hill), ic50 * 9 ** (1 / hill)]
        assert_allclose([each.estimate[place[level]] for each in found.columns], expected, rtol=1e-3)
        r2 = 1 - ((own.y - sigmoid(own.x, *best)) ** 2).sum() / ((own.y - own.y.mean()) ** 2).sum()
        assert found.r2[place[level]] == pytest.approx(r2)
    assert np.isnan([each.estimate[[place["inactive"], place["few"]]] for each in found.columns]).all()
    weak = place["weak"]
    assert np.isnan([columns[name].estimate[weak] for name in ("ic50", "bottom", "IC90")]).all()
    assert columns["top"].estimate[weak] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("ic50", [45, 100])
def test_a_weak_compound_lies_beyond_the_last_dose_or_the_limit_of_its_profile(ic50):
    frame = screen(potent=(0.05, 100, 2), inactive=(1e9, 100, 3), weak=(ic50, 100, 2))
    result, own = grouped(frame), frame[frame.g == "weak"]
    bound = group_results(result, result.estimates).columns[0].above[2]

    def least_squares(held):
        def curve(x, bottom, top, hill):
            return sigmoid(x, bottom, top, held, hill)

        return ((own.y - curve(own.x, *curve_fit(curve, own.x, own.y, [0, 100, 1])[0])) ** 2).sum()

    part = result.parts[2]
    root = np.sqrt((least_squares(bound) - part.fit.likelihood.deviance) / part.fit.estimates.scale)
    if bound == pytest.approx(30):
        assert root > part.uncertainty.cutoff(2)
    else:
        assert bound < 30 and root == pytest.approx(part.uncertainty.cutoff(2), rel=0.02)


def document_of(frame, view="fit", settings=None, **options):
    analysis = Analysis("Screen", CurveModel(formula=FOUR, group="g", **options), settings or {})
    return Document(Dataset.from_table("screen", table(frame)), (analysis,), view=view)


def layers_of(page, id):
    figure = next(block for block in page.blocks if isinstance(block, Figure))
    return {layer.series: layer for layer in figure.layers if layer.id == id}


def test_a_flat_group_is_drawn_alone_as_its_mean_with_a_t_interval(frame):
    document = document_of(frame, settings={"groups.shown": "inactive"}, intervals="wald")
    page = show(replace(document, excluded=np.array([0, 20]))).page
    y = frame.y[21:40]
    assert list(layers_of(page, "rows")) == list(layers_of(page, "excluded")) == ["inactive"]
    assert_allclose(layers_of(page, "fit")["inactive"].y, y.mean())
    band = layers_of(page, "confidence")["inactive"]
    assert_allclose([band.lower[0], band.upper[-1]], ttest_1samp(y, 0).confidence_interval())


@pytest.mark.parametrize("thorough", [False, True])
def test_no_page_has_a_runaway_number(frame, thorough):
    store = FitStore()
    for view in ("fit", "summary", "summary.table", "fit.gallery"):
        page = show(document_of(frame, view), thorough, store).page
        cells = [
            cell for block in page.blocks if isinstance(block, Grid) for row in block.rows for cell in row
        ]
        assert not [cell.text for cell in cells if 1e4 < abs(cell.value or 0) < np.inf]
        assert view == "fit.gallery" or any(cell.text.lstrip("≈ ").startswith("> ") for cell in cells)
    assert layers_of(page, "fit")["inactive"].label == "inactive: flat"


def test_many_numbered_groups_show_one_curve_and_a_gallery_in_pages():
    frame = screen(**{str(number): (0.02 * (21 - number), 100, 1) for number in range(1, 21)})
    frame, store = frame.assign(g=frame.g.astype(float)), FitStore()
    settings = {"groups.sort": "parameter:ic50", "groups.page": "12"}
    first = show(document_of(frame, "fit", settings, intervals="wald"), store=store).page
    assert list(layers_of(first, "fit")) == ["20"] and len(layers_of(first, "rows")["20"].x) == 20
    gallery = show(document_of(frame, "fit.gallery", settings, intervals="wald"), store=store).page
    assert sorted(map(int, layers_of(gallery, "rows"))) == list(range(1, 9))


def test_the_likelihood_is_that_of_one_group_and_meets_its_cut_off_at_the_limits(frame):
    settings, store = {"profiled.group": "potent", "profiled": "ic50"}, FitStore()
    document = document_of(frame, "summary.likelihood", settings)
    page = show(document, True, store).page
    profile, cutoff = layers_of(page, "profile")[""], layers_of(page, "cutoff")[""]
    limits = store.result_for(document, document.analysis.model).parameters().set_index("name")
    heights = np.interp(limits.loc["ic50[potent]", ["lower", "upper"]].astype(float), profile.x, profile.y)
    assert_allclose(heights, cutoff.at, rtol=0.03)
