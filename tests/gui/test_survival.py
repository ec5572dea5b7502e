"""From a table of times to Kaplan-Meier curves and a Weibull model."""

import re

import pandas as pd

import resources
from gui.export.pictures import Picture, PictureSize

FILE = resources.FOLDER / "examples" / "insulation.csv"


def test_opening_the_table_gives_the_curves_and_three_clicks_a_weibull_model(user):
    user.open(FILE)
    assert "hours until status = failed: 54 events and 18 censored" in user.text()
    assert user.cells()["Standard"][:2] == ["36", "32"]
    user.choose(user.form.family, "Weibull")
    user.tick("voltage")
    assert user.cells()["voltage"][0].startswith("0.898")


def test_the_value_of_the_event_can_be_changed(user):
    user.open(FILE)
    user.choose(user.named("Event is"), "censored")
    assert "until status = censored: 18 events and 54 censored" in user.text()


def test_an_exported_figure_has_the_numbers_at_risk_at_its_own_ticks(user):
    user.open(FILE)
    svg = Picture(user.workspace.figures[0].figure, PictureSize(), ((0, 1000), (0, 1))).svg().decode()
    texts = re.findall(r">([^<>]+)</text>", svg)
    ticks = [int(each.replace(",", "")) for each in texts[: texts.index("0", 1)]]
    hours = pd.read_csv(FILE).query("insulation == 'Coated'").hours
    start = texts.index("Coated", texts.index("Number at risk")) + 1
    assert len(ticks) > 3
    assert texts[start : start + len(ticks)] == [str((hours >= tick).sum()) for tick in ticks]


def test_a_linear_model_of_the_times_is_one_click_from_a_survival_model(user):
    user.open(FILE)
    user.press("Linear", user.dock)
    user.press("Fit a survival model")
    assert (user.model.family, user.model.status, user.model.event) == ("cox", "status", "failed")


def test_a_formula_typed_as_in_r_sets_the_controls(user):
    user.open(FILE)
    user.press("Linear", user.dock)
    user.type(user.form.formula_box.editor, "Surv(hours, status) ~ voltage + strata(insulation)")
    shown = [user.named(name).currentText() for name in ("Family", "Status", "Event is", "Strata")]
    assert shown == ["Cox", "status", "failed", "insulation"]
    assert user.form.formula_box.editor.text == "hours ~ voltage" and "voltage" in user.cells()
    user.tab("Summary", "Table for a paper")
    assert "stratified by insulation" in user.text()
