"""A line through values of which some lie below a limit of detection."""

import numpy as np


def open_samples(user, tmp_path):
    depth = np.linspace(0, 8, 30)
    lead = np.random.default_rng(0).normal(4 - 0.45 * depth, 0.6)
    cells = ["<1.5" if y < 1.5 else ">4" if y > 4 else f"{y:.2f}" for y in lead]
    path = tmp_path / "lead.csv"
    path.write_text("depth,lead\n" + "".join(f"{x:.2f},{y}\n" for x, y in zip(depth, cells, strict=True)))
    user.open(path)
    return np.flatnonzero(lead < 1.5), np.flatnonzero(lead > 4)


def layers(user):
    return {layer.id: layer for layer in user.workspace.figures[0].figure.layers}


def test_censored_rows_are_arrows_that_can_be_excluded(user, tmp_path):
    below, above = open_samples(user, tmp_path)
    drawn = layers(user)
    assert list(drawn["rows-below"].rows) == list(below) and set(drawn["rows-below"].y) == {1.5}
    assert list(drawn["rows-above"].rows) == list(above) and drawn["rows-above"].arrow == 1
    user.click_point(below[-1])
    user.menu("Edit", "Exclude selected rows")
    assert list(layers(user)["excluded-below"].rows) == [below[-1]]
    assert user.facts()["Censored"] == str(len(below) + len(above) - 1)


def test_one_choice_leaves_them_out_with_a_warning(user, tmp_path):
    below, above = open_samples(user, tmp_path)
    user.choose(user.named("Censored"), "Leave them out")
    assert user.facts()["n"] == str(30 - len(below) - len(above))
    assert "biases the fit" in user.text()
