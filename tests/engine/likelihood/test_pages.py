"""The pages of distributions and custom likelihoods."""

import numpy as np
import pytest

import engine
from engine import requests
from engine.report.content import Bars, Figure, Grid
from tests.engine.helpers import document, survey

FRAME = survey(40)
POISSON = engine.parse_model("count*(a + b*x) - exp(a + b*x) - lgamma(count + 1)", log_density=True)


def shown(model, view, frame=FRAME):
    return requests.show(document(frame, model, view=view), thorough=True).page


def test_counts_and_measurements_are_ranked_apart():
    grids = [
        b
        for b in shown(engine.parse_model("count", distribution="best"), "fit").blocks
        if isinstance(b, Grid)
    ]
    names = [[row[0].text for row in grid.rows] for grid in grids[:2]]
    assert "Normal" in names[0] and "Poisson" not in names[0] and names[1] == ["Poisson"]


def test_the_distribution_of_residuals_offers_its_errors():
    frame = survey(400)
    page = shown(
        "y ~ x",
        "residuals.distribution",
        frame.assign(y=frame.x + np.random.default_rng(0).standard_t(2, 400)),
    )
    assert page.controls[0].value == page.notices[0].remedies[0].model.errors == "student-t"


@pytest.mark.parametrize("x", [[1, 2], [0, 0, 0, 0, 1], [*range(50), 1e12], 1e9 + np.arange(30) / 1000])
def test_awkward_values_have_a_histogram_of_few_bars(x):
    page = shown(engine.parse_model("x", distribution="best"), "fit", {"x": np.array(x, float)})
    bars = next(block for block in page.blocks if isinstance(block, Figure)).layers[0]
    assert isinstance(bars, Bars) and len(bars.heights) < 200
    assert 0.95 < bars.heights @ np.diff(bars.edges) < 1.001


def test_a_typed_density_is_drawn_with_its_own_mean():
    figure = next(block for block in shown(POISSON, "fit").blocks if isinstance(block, Figure))
    a, b = engine.fit(document(FRAME, POISSON).table, POISSON).estimates.estimate
    line = figure.layers[-1]
    assert line.y == pytest.approx(np.exp(a + b * line.x), rel=1e-5)
