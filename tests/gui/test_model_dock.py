"""Everything about a linear model or GLM can be set by mouse, and the formula box mirrors it both ways."""

import pytest

from gui.panels.model.terms.predictor_list import SHAPE
from tests.engine.helpers import fit, survey


@pytest.fixture
def frame(user, tmp_path):
    frame = survey()
    frame["sold"] = frame.hit.map({0: "no", 1: "yes"})
    frame.to_csv(tmp_path / "survey.csv", index=False)
    user.open(tmp_path / "survey.csv")
    assert user.model.formula == "y ~ x"
    return frame


def shape_menu(user, name, *path):
    user.tick(name, SHAPE)
    user.pick(*path)


def shown(user, name):
    return [float(cell) for cell in user.cells()[name][:2]]


def expected(frame, name, text, **options):
    row = fit(frame, text, **options).parameters().set_index("name").loc[name]
    return pytest.approx([row.estimate, row.se], rel=1e-3)


def test_frequencies_are_chosen_by_mouse_and_follow_a_change_of_kind(user, frame):
    user.press("More options")
    user.choose(user.named("Frequencies"), "m")
    assert shown(user, "x") == expected(frame.loc[frame.index.repeat(frame.m)], "x", "y ~ x")
    user.press("Distribution")
    assert (user.model.kind, user.model.frequencies) == ("distribution", "m")


def test_terms_and_options_by_mouse(user, frame):
    user.choose(user.form.response, "size")
    user.choose(user.form.response_shape, "log")
    user.tick("g")
    user.tick("z")
    shape_menu(user, "x", "Polynomial of degree 2")
    shape_menu(user, "g", "b")
    shape_menu(user, "z", "Interaction with", "z × g")
    user.press("More options")
    user.choose(user.form.weights, "w")
    user.choose(user.named("Covariance"), "Robust, HC3")
    text = "log(size) ~ poly(x, 2) + g + z + z:g"
    assert user.form.formula_box.editor.toPlainText() == text
    assert shown(user, "g[a]") == expected(
        frame, "g[a]", text, weights="w", covariance="hc3", reference="g=b"
    )
    user.tick("z")
    user.press("Fit an intercept")
    assert user.model.formula == "log(size) ~ poly(x, 2) + g - 1"


def test_a_spline_and_clusters_by_mouse(user, frame):
    shape_menu(user, "x", "Spline with 3 df")
    user.press("More options")
    user.choose(user.named("Covariance"), "Robust, HC3")
    user.choose(user.named("Clusters"), "h")
    assert shown(user, "spline(x, 3)[2]") == expected(
        frame, "spline(x, 3)[2]", user.model.formula, cluster="h"
    )
    assert user.named("Covariance").currentText() == "Robust, CR2"
    user.choose(user.named("Clusters"), "None")
    assert not user.model.robust


def test_the_controls_follow_a_typed_formula(user, frame):
    user.type(user.form.formula_box.editor, "sqrt(size) ~ log(x) + g*z")
    ticked = {line.name: line.shape for line in user.form.predictors.list.lines if line.ticked}
    assert ticked == {"x": "log", "z": "as is", "g": "vs a", "g × z": ""}
    assert (user.form.response.currentText(), user.form.response_shape.currentText()) == ("size", "sqrt")


def test_a_text_response_becomes_a_logistic_regression_with_a_switchable_event(user, frame):
    user.choose(user.form.response, "sold")
    user.tab("Summary")  # Fit shows odds ratios
    slope = shown(user, "x")[0]
    assert shown(user, "x") == expected(frame, "x", "hit ~ x", family="binomial")
    user.choose(user.form.modelled_event, "no")
    assert shown(user, "x")[0] == -slope


def test_trials_and_only_valid_links(user, frame):
    user.press("GLM")
    user.choose(user.form.response, "hits")
    user.choose(user.form.family, "Binomial")
    assert user.form.link.findText("sqrt") < 0
    user.choose(user.form.trials, "m")
    user.choose(user.form.link, "probit")
    assert shown(user, "x") == expected(frame, "x", "hits ~ x", family="binomial", link="probit", trials="m")


def test_shortcuts_work_from_the_formula_box_once_it_is_entered(user, frame):
    user.type(user.form.formula_box.editor, "y ~ z")
    user.keys("Ctrl+D")
    assert [each.model.formula for each in user.controller.document.analyses] == ["y ~ z"] * 2
    user.keys("Ctrl+Z")
    assert len(user.controller.document.analyses) == 1


@pytest.mark.parametrize("enter", [False, True])
def test_the_formula_and_its_remark_stay_in_view_below_a_long_list_of_columns(user, tmp_path, enter):
    frame = survey()
    frame.assign(**{f"more{k}": frame.z**k for k in range(2, 14)}).to_csv(tmp_path / "wide.csv", index=False)
    user.open(tmp_path / "wide.csv")
    box = user.form.formula_box
    user.type(box.editor, "Surv(x, y, hit) ~ g", enter)
    assert box.remark.text() and box.remark.height() >= box.remark.heightForWidth(box.remark.width())
    assert box.visibleRegion().boundingRect().height() == box.height()
