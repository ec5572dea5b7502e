"""Distributions, other errors and typed likelihoods, worked by mouse and keys."""

import pytest


def test_a_distribution_is_fitted_to_any_column(user):
    user.menu("File", "Open example", "Tips")
    user.menu("Tools", "Fit a distribution")
    assert len(user.controller.document.analyses) == 2 and "Continuous distributions by AIC" in user.text()
    user.choose(user.form.column, "order")
    user.choose(user.form.distribution, "Normal")
    order = user.controller.document.table["order"].values
    assert float(user.facts()["Unbiased SD"]) == pytest.approx(order.std(ddof=1), rel=1e-3)
    user.choose(user.form.distribution, "Poisson")
    assert "must be whole numbers" in user.text()
    user.press("Use the best that suits")
    assert user.form.distribution.currentText() == "Best by AIC" and user.workspace.current


@pytest.mark.parametrize(
    ("tool", "words"), [("Fit a distribution", "hours: Weibull"), ("Custom likelihood", "log f")]
)
def test_with_no_data_a_tool_opens_its_example(user, tool, words):
    user.menu("Tools", tool)
    assert words in user.text()


def test_heavy_tails_are_remedied_and_compared(user):
    user.menu("File", "Open example", "Heavy tails")
    user.choose_model(1)
    user.press("Use Student t errors")
    assert user.form.errors.currentText() == "Student t" and "Error df" in user.facts()
    user.tab("Compare")
    assert "fits better than “Normal errors”" in user.text()
    user.tab("Fit")
    user.press("Curve", user.dock)
    assert user.model.errors == "student-t"
    user.choose(user.form.errors, "Laplace")
    assert "Error scale" in user.facts() and "Error df" not in user.facts()


def test_a_likelihood_is_chosen_typed_and_fixed(user):
    user.menu("File", "Open example", "Too many zeros")
    user.choose_model(1)
    user.tab("Summary")  # Fit shows rate ratios
    glm = user.cells()["x"][:2]
    user.tab("Fit")
    user.press("Likelihood", user.dock)
    assert user.form.template.currentText() == "Poisson count" and user.cells()["b"][:2] == glm
    user.choose(user.form.template, "Zero-inflated count")
    assert float(user.cells()["p"][0]) == pytest.approx(0.3, abs=0.08)
    user.press("Fix p")
    assert "p (fixed)" in user.cells()
    user.type(user.form.formula.editor, "y = a")
    assert "no left side" in user.text()
    user.type(user.form.formula.editor, "y*log(m) - m - lgamma(y + 1)")
    mean = user.controller.document.table["y"].values.mean()
    assert float(user.cells()["m"][0]) == pytest.approx(mean, rel=1e-3)
    assert user.form.template.currentText() == "Your own" and not user.model.parameters
    user.type(user.form.parameters.boxes["m", "upper"], "2")
    assert "m stopped at its bound" in user.text()
