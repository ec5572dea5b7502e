"""A setting or remedy for one group."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

import engine
from engine.document.edits import revise
from engine.document.project import load_project, save_project
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.table.steps import Relabel
from tests.engine.curves.test_separate import DECAY, decays
from tests.engine.helpers import document, table

FRAME = decays(np.random.default_rng(0), (0.2, 0.3, 0.2))
both_scatters = pytest.mark.parametrize("scatter", ["separate", "pooled"])


def fitted(frame=FRAME, **options):
    return engine.fit(table(frame), engine.parse_model(DECAY, **{"group": "g", **options}))


def expected(rates):
    """a and then k of each group, given the rates that are held."""
    found = []
    for level, rows in FRAME.groupby("g"):
        if level in rates:
            shape = np.exp(-rates[level] * rows.x)
            found.append([shape @ rows.y / (shape @ shape), rates[level]])
        else:
            found.append(curve_fit(lambda x, a, k: a * np.exp(-k * x), rows.x, rows.y, [20, 0.6])[0])
    return np.transpose(found).ravel()


@both_scatters
@pytest.mark.parametrize(
    ("options", "rates"),
    [
        ({"fix": "k[g0]=0.5"}, {"g0": 0.5}),
        ({"fix": "k[g1]=0.5,k[g2]=0.7"}, {"g1": 0.5, "g2": 0.7}),
        ({"bound": "k[g1]=:0.5"}, {"g1": 0.5}),
        ({"fix": "k=0.5", "start": "k[g1]=1"}, {"g0": 0.5, "g2": 0.5}),
        ({"bound": "k=:0.5", "start": "k[g1]=0.1"}, {"g0": 0.5, "g1": 0.5, "g2": 0.5}),
    ],
)
def test_a_setting_holds_in_its_group_alone(options, rates, scatter):
    found = fitted(scatter=scatter, **options).estimates
    assert_allclose(found.estimate, expected(rates), rtol=1e-5)
    assert list(np.isnan(found.se[3:])) == [level in rates for level in ("g0", "g1", "g2")]
    assert (found.lower[:3] < found.estimate[:3]).all()


@both_scatters
def test_a_remedy_changes_only_its_group_and_is_saved(scatter, tmp_path):
    remedy = next(
        remedy
        for notice in fitted(bound="k=:0.5", scatter=scatter).notices
        if notice.code == "at-bound"
        for remedy in notice.remedies
    )
    save_project(document(FRAME, remedy.model), path := tmp_path / "work.fitwright")
    model = load_project(path)[0].analysis.model
    assert model == remedy.model
    held = {"g1": 0.5, "g2": 0.5} if scatter == "pooled" else {}  # equal notices are given as one
    assert_allclose(engine.fit(table(FRAME), model).estimates.estimate, expected(held), rtol=1e-5)


def test_a_groups_own_remedy_leaves_the_bound_on_the_others():
    steeper = FRAME.assign(y=FRAME.y * np.exp(-FRAME.x * (FRAME.g == "g1")))
    (notice,) = (each for each in fitted(steeper, bound="k=:1").fit.notices if each.code == "at-bound")
    (remedy,) = notice.remedies
    assert remedy.label == "Remove the bound for “g1”"
    assert [remedy.model.setting_of("k", level).upper for level in ("g0", "g1")] == [1, np.inf]


def test_a_level_may_have_commas_and_signs():
    frame = FRAME.replace({"g1": "2,4-D = 1"})
    found = fitted(frame, fix="k[2,4-D = 1]=0.5,a[g0]=19").parameters().set_index("name").estimate
    assert (found["k[2,4-D = 1]"], found["a[g0]"]) == (0.5, 19)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fix": "k[g9]=1"}, "no level “g9”"),
        ({"fix": "k[g1]=1", "group": None}, "has no groups"),
        ({"fix": "k[g1]=1", "share": "k"}, "both shared"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused_with_a_way_out(options, message):
    with pytest.raises(Refusal, match=message) as refusal:
        fitted(**options)
    assert engine.fit(table(FRAME), refusal.value.remedies[0].model).fit.solution.converged


def test_a_setting_follows_its_level_to_a_new_label():
    start = document(FRAME, engine.parse_model(DECAY, group="g", fix="k[g1]=0.5"))
    assert revise(start, Relabel("g", (("g1", "new"),))).analysis.model.levels_with_settings == ("new",)


def test_a_group_with_too_few_rows_is_fitted_once_a_parameter_is_fixed_in_it():
    def rows_summary(**options):
        model = engine.parse_model(DECAY, group="g", **options)
        return Scene(document(FRAME.iloc[:-5], model), thorough=False).rows_summary()

    assert rows_summary() == "14 rows used, 2 left out for missing values or a group that could not be fitted"
    assert rows_summary(fix="k[g2]=0.6") == "16 rows used"
