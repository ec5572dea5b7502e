"""Three logistic models become one table and one forest plot, by mouse."""

import re

from PySide6.QtGui import QGuiApplication

from tests.engine.helpers import survey


def test_three_logistic_models(user, tmp_path):
    survey()[["x", "g", "z", "hit"]].to_csv(tmp_path / "survey.csv", index=False)
    user.open(tmp_path / "survey.csv")
    user.choose(user.form.response, "hit")
    user.press("GLM")
    for name in "gz":
        user.press("Duplicate model")
        user.tick(name)
    assert user.cells()["\N{EM SPACE}a"][0] == "Reference"
    user.tab("Compare", "Side by side")
    for choice in ("2 decimals", "p < .001 (APA)"):
        user.press("Digits and p-values")
        user.pick(choice)
    estimate, p = user.cells()["x"][:2]
    assert re.fullmatch(r"\d\.\d\d \(\d\.\d\d to \d\.\d\d\)", estimate) and re.fullmatch(r"(< )?\.\d{3}", p)
    user.click(user.workspace.grids[0].button)
    user.pick("Copy for Word or Excel")
    html = QGuiApplication.clipboard().mimeData().html()
    assert estimate in html and html.count('colspan="2"') == 3
    user.press("Model 1", user.workspace.controls)
    assert len(user.cells()["x"]) == 4
    user.tab("Summary", "Forest plot")
    user.press("Models side by side")
    (figure,) = user.controller.results.shown.page.blocks
    assert [layer.label for layer in figure.layers if layer.label] == ["Model 2", "Model 3"]
