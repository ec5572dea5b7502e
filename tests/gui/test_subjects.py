"""A point that stands for a subject."""

from dataclasses import replace

import numpy as np

from tests.engine.report.test_subjects import study


def test_a_click_on_a_subject_selects_all_its_rows_and_the_menu_excludes_them(user, tmp_path):
    frame = study()[["id", "x", "y"]]
    frame.to_csv(path := tmp_path / "study.csv", index=False)
    user.open(path)
    model = replace(user.model, formula="y ~ x + (1 | id)")
    user.controller.edit("Change the model", lambda document: document.with_analysis(model=model))
    user.tab("Leverage")
    rows = np.flatnonzero(frame.id == "s03")
    user.click_point(rows[0])
    assert list(user.controller.selection) == list(rows)
    user.plot_menu(f"Exclude {len(rows)} rows")
    assert list(user.controller.document.excluded) == list(rows)
    user.tab("Fit")
    assert user.facts()["Levels of id"] == "11"
