"""Models and settings mean what they did after columns and levels get other names."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import engine
from engine import requests
from engine.document.edits import revise
from engine.document.project.migrations import migrate
from engine.document.settings import contrasts_key, reference_key
from engine.document.sharing import for_sharing
from engine.report.scene import Scene
from engine.table.steps import OrderLevels, Relabel, RemoveColumn, RenameColumn
from tests.engine.helpers import document, fit

RANDOM = np.random.default_rng(3)
FRAME = pd.DataFrame(
    {
        "x": RANDOM.normal(size=60),
        "t": RANDOM.exponential(size=60),
        "count": RANDOM.poisson(4, 60) * (RANDOM.random(60) > 0.3),
        "hit": RANDOM.integers(0, 2, 60),
        "wet": RANDOM.integers(0, 2, 60),
        "g": np.tile(list("abc"), 20),
        "pet": np.repeat(["cat", "dog", "eel"], 20),
        "h": RANDOM.choice(["p", "q"], 60),
        "grade": RANDOM.choice(["low", "medium", "high"], 60),
        "fate": RANDOM.choice(["alive", "dead"], 60, p=[0.3, 0.7]),
    }
)
FATES = Relabel("fate", (("alive", "yes"), ("dead", "no")))


def estimates(of):
    return np.sort(Scene(of).fit.estimates.values)


def with_settings(text, settings, **options):
    return document(FRAME, engine.parse_model(text, **options)).with_analysis(settings=settings)


@pytest.mark.parametrize(
    ("text", "options", "step"),
    [
        ("t ~ x", {"family": "cox", "status": "fate"}, FATES),
        ("t", {"distribution": "weibull", "status": "fate"}, FATES),
        (
            "grade ~ x",
            {"family": "ordinal"},
            Relabel("grade", (("low", "C"), ("medium", "B"), ("high", "A"))),
        ),
        ("count ~ x", {"family": "zero-inflated-poisson", "zeros": "h"}, Relabel("h", (("p", "z"),))),
        (
            "count ~ x",
            {"family": "zero-inflated-poisson", "zeros": 'I(g == "a")'},
            Relabel("g", (("a", "z"),)),
        ),
        ("count ~ x", {"family": "poisson", "offset": '(g == "a")/2'}, Relabel("g", (("a", "z"),))),
    ],
)
def test_new_labels_change_no_estimate(text, options, step):
    before = with_settings(text, {}, **options)
    assert estimates(revise(before, step)) == pytest.approx(estimates(before), rel=1e-5)


def test_an_ordinal_model_follows_levels_that_are_rearranged():
    first = revise(with_settings("pet ~ x", {}, family="ordinal"), OrderLevels("pet", ("dog", "cat", "eel")))
    turned = revise(first, OrderLevels("pet", ("eel", "cat", "dog")))
    assert Scene(turned).fit.estimates.values[0] == pytest.approx(-Scene(first).fit.estimates.values[0])


def contrast_cells(of):
    page = requests.show(replace(of, view="compare.means")).page
    (grid,) = (block for block in page.blocks if block.id == "contrasts")
    return [[cell.text for cell in row[1:]] for row in grid.rows]


def test_typed_contrasts_follow_their_column_and_levels():
    before = with_settings(
        "x ~ g", {"means.contrasts": "typed", contrasts_key("g"): '(a + "b")/2 - c; a - b'}
    )
    after = revise(before, Relabel("g", (("a", "c"), ("c", "1; `2` | 3"))), RenameColumn("g", "dose"))
    assert len(contrast_cells(before)) == 2
    assert contrast_cells(after) == contrast_cells(before)


@pytest.mark.parametrize(("family", "key"), [("cox", "curves.by"), ("weibull", "curves-by")])
def test_the_choice_of_survival_curves_follows_its_column(family, key):
    before = with_settings("t ~ g + h", {key: "h"}, family=family, status="fate")
    assert revise(before, RenameColumn("h", "arm")).analysis.settings == {key: "arm"}


def test_a_shared_copy_has_no_removed_name_in_its_settings():
    kept = {reference_key("grade"): "low", contrasts_key("grade"): "high - low"}
    stale = {
        "curves.by": "h",
        contrasts_key("h"): "p - q",
        contrasts_key("g"): "a - d",
        reference_key("g"): "d",
    }
    shared = for_sharing(revise(with_settings("x ~ g", kept | stale), RemoveColumn("h")))
    assert shared.analysis.settings == kept


def test_a_bar_saved_by_the_first_release_still_means_or():
    model = {"kind": "linear", "formula": 'x ~ t + (hit|wet) + (g == "a|b")'}
    table = {"columns": []}
    saved = {"data": {"table": table, "imported": table}, "analyses": [{"model": model}]}
    migrate(saved, 1)
    assert model["formula"] == 'x ~ t + (hit or wet) + (g == "a|b")'
    either = FRAME.assign(either=FRAME.hit | FRAME.wet)
    found, expected = fit(FRAME, model["formula"]), fit(either, "x ~ t + either")
    assert found.fit.estimates.values[:3] == pytest.approx(expected.fit.estimates.values)
