"""A whole job with a response in categories."""

import pandas as pd
import pytest

import resources


def test_a_rating_is_fitted_in_its_order_with_no_click_and_can_be_reordered_or_unordered(user, tmp_path):
    frame = pd.read_csv(resources.FOLDER / "examples" / "satisfaction.csv")
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    user.open(path)
    levels = user.form.levels
    assert (user.model.formula, user.model.family) == ("satisfaction ~ wait", "ordinal")
    assert levels.order.order == ("dissatisfied", "neutral", "satisfied", "very satisfied")
    assert not user.form.link.isVisible() and not levels.reference.isVisible()

    user.press("Move down", user.form)
    assert (
        user.model.order == levels.order.order == ("neutral", "dissatisfied", "satisfied", "very satisfied")
    )
    user.keys("Ctrl+Z")
    assert levels.order.order[0] == "dissatisfied"

    user.choose(user.form.family, "Unordered (multinomial)")
    user.choose(levels.reference, "neutral")
    assert user.model.references == (("satisfaction", "neutral"),) and not levels.order.isVisible()
    assert len(user.workspace.figures) == 1


@pytest.mark.parametrize(
    ("labels", "family"), [(["low", "medium", "high"], "ordinal"), (["bus", "car", "foot"], "multinomial")]
)
def test_choosing_a_category_as_the_response_takes_its_family(user, tmp_path, labels, family):
    frame = pd.DataFrame(
        {"kind": labels * 10, "x": range(0, 60, 2), "y": [n * n % 17 / 3 for n in range(30)]}
    )
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    user.open(path)
    user.choose(user.form.response, "kind")
    assert user.model.family == family and len(user.workspace.figures) == 1
    user.choose(user.form.response, "y")
    assert user.model.kind == "linear"
