"""Whole jobs with repeated measures. A choice in a drop-down box counts as two clicks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import resources
from engine.examples import example_titled
from gui import theme
from gui.panels.model.terms.predictor_list import SLOPE

EXAMPLES = resources.FOLDER / "examples"


@pytest.fixture
def open_frame(user, tmp_path):
    def open_it(frame):
        frame.to_csv(path := tmp_path / "table.csv", index=False)
        user.open(path)

    return open_it


@pytest.fixture
def clicks(user, monkeypatch):
    counted = []
    for name, cost in (("click", 1), ("choose", 2)):
        act = getattr(user, name)
        monkeypatch.setattr(
            user, name, lambda *given, act=act, cost=cost: (counted.append(cost), act(*given))
        )
    return counted


def own_slopes(user):
    return {
        line.name: line.own_slope for line in user.form.predictors.list.lines if line.own_slope is not None
    }


def is_fitted(user):
    return "Intercept" in user.cells()


def test_growth_opens_with_own_slopes_and_a_treatment_is_one_click(user, clicks):
    user.open(EXAMPLES / "growth.csv")
    clicks.clear()
    user.tick("diet")
    assert sum(clicks) == 1 and user.model.formula == "weight ~ week + diet + (1 + week | animal)"
    assert own_slopes(user) == {"week": True}
    user.press("ML")
    assert user.model.method == "ml" and is_fitted(user)
    user.press("REML")
    user.tick("week", SLOPE)
    assert user.model.formula == "weight ~ week + diet + (1 | animal)"
    user.press("Give each its own slope")
    assert own_slopes(user) == {"week": True}
    user.tick("week")
    assert user.model.formula == "weight ~ diet + (1 | animal)"


def test_the_notice_leaves_no_option_that_a_mixed_model_refuses(user, clicks):
    user.open(EXAMPLES / "growth.csv")
    user.choose(user.form.groupings.first, "None")
    user.choose(user.form.errors, "Student t")
    clicks.clear()
    user.press("Fit as repeated in animal")
    assert sum(clicks) == 1 and user.model.formula == "weight ~ week + (1 + week | animal)"
    assert is_fitted(user) and not user.form.errors.isVisible()


def test_an_ordinary_table_has_no_such_row(user):
    user.press("Tips")
    assert "Repeated in" not in user.text(user.dock)


def test_numbers_that_merely_recur_are_offered_under_more_options(user, open_frame):
    pens, noise = np.tile(np.arange(11, 19), 5), np.random.default_rng(0).normal(size=(2, 40))
    open_frame(pd.DataFrame({"pen": pens, "x": noise[0], "y": noise.sum(axis=0)}))
    assert "Repeated in" not in user.text(user.dock)
    user.press("More options")
    user.choose(user.named("Repeated in"), "pen")
    assert user.model.formula == "y ~ x + (1 | pen)" and user.text(user.dock).count("Repeated in") == 1


def test_a_paired_test_is_read_out_and_asks_for_no_stacking(user):
    user.window.files.open_example(example_titled("Before and after"))
    user.settle()
    assert "The mean of after - before is -9.19" in user.text() and "Stacked" not in user.text()
    assert "R²" not in user.cells()


def test_reused_labels_are_nested_or_crossed_as_the_user_says(user, open_frame, clicks):
    random, rows = np.random.default_rng(0), np.arange(48)
    strength = (
        3 * random.normal(size=8)[rows // 6] + random.normal(size=24)[rows // 2] + random.normal(size=48)
    )
    casks = np.array(list("abc"))[rows // 2 % 3]
    open_frame(pd.DataFrame({"batch": rows // 6, "cask": casks, "jar id": rows // 2, "y": strength}))
    user.type(user.form.formula_box.editor, "y ~ 1")
    controls = user.form.groupings
    clicks.clear()
    user.choose(controls.first, "batch")
    user.press("Add a second grouping")
    user.choose(controls.second, "cask")
    assert sum(clicks) == 5 and user.model.formula == "y ~ 1 + (1 | batch) + (1 | batch:cask)"
    nested = user.cells()["Intercept"]
    user.choose(controls.nesting, "Crossed")
    assert user.model.formula == "y ~ 1 + (1 | batch) + (1 | cask)"
    user.choose(controls.second, "jar id")
    assert not controls.nesting.isVisible()
    assert user.cells()["Intercept"] == nested


def test_animals_that_are_numbered_afresh_in_each_diet(user, open_frame):
    frame = pd.read_csv(EXAMPLES / "growth.csv")
    open_frame(frame.assign(animal=frame.index // 14 + 1))
    user.tick("diet")
    user.choose(user.form.groupings.nesting, "animal within diet")
    assert user.model.random_terms[0].grouping == ("diet", "animal") and "diet" not in own_slopes(user)


def test_controls_follow_a_typed_formula_and_keep_what_they_cannot_show(user):
    user.open(EXAMPLES / "growth.csv")
    user.type(user.form.formula_box.editor, "weight ~ week + (1 | animal) + (0 + week | animal)")
    assert user.form.groupings.first.value == "animal" and "(0 + week | animal)" in user.text(user.dock)
    user.tick("diet")
    user.choose(user.form.response_shape, "log")
    user.press("GLM")
    user.choose(user.form.groupings.first, "None")
    assert user.model.formula == "log(weight) ~ week + diet + (0 + week | animal)"


@pytest.mark.parametrize("names", [{}, {"name": list("abcdefgh")}])
def test_two_columns_of_times_become_the_paired_t_test_in_one_click(user, open_frame, clicks, names):
    level, *scatter = np.random.default_rng(1).normal(size=(3, 8))
    before, after = 5 * level + scatter[0], 5 * level + scatter[1] + 1
    open_frame(pd.DataFrame({**names, "before": before, "after": after}))
    clicks.clear()
    user.press("Stack the times")
    assert sum(clicks) == 1 and user.model.formula == f"value ~ time + (1 | {next(iter(names), 'subject')})"
    (row,) = [cells for name, cells in user.cells().items() if name.startswith("time")]
    assert float(row[-1]) == pytest.approx(stats.ttest_rel(after, before).pvalue, rel=0.05)


def test_a_change_of_theme_leaves_the_predictors_their_room(user):
    user.press("Tips")
    predictors = user.form.predictors.list
    widths = [predictors.columnWidth(column) for column in range(3)]
    for name in ("dark", "light"):
        theme.choose(name)
        user.settle()
    assert [predictors.columnWidth(column) for column in range(3)] == widths
