"""Counts with many zeros in the window, from the notice to a prediction."""

from pathlib import Path

import engine

FISHING = Path(__file__).parents[2] / "resources" / "examples" / "fishing.csv"


def test_three_clicks_model_the_extra_zeros(user):
    user.open(FISHING)
    model = engine.parse_model("fish ~ depth + bait", family="poisson", offset="log(hours)")
    user.controller.set_model("Choose the model", model)
    user.settle()
    assert not user.form.zeros.isVisible()
    user.press("Use zero-inflated negative binomial")
    user.choose(user.form.zeros, "Add children")  # two clicks
    assert (user.model.zeros, user.model.offset) == ("children", "log(hours)")
    assert "odds of an extra zero are multiplied by 2.31" in user.text()
    user.tab("Fit", "Rootogram")
    assert user.cells()["0"][0] == "92"
    user.choose(user.form.zeros, "Add bait")
    user.choose(user.form.zeros, "Remove children")
    assert user.model.zeros == "bait"
    user.choose(user.form.zeros, "A constant share")
    assert user.model.zeros is None
