"""A point that stands for a subject."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QObject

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


def test_a_caption_is_never_painted_over_its_plot_while_the_page_grows(user, tmp_path):
    user.window.resize(1366, 768)
    study()[["id", "x", "y"]].to_csv(path := tmp_path / "study.csv", index=False)
    user.open(path)
    figure, gaps = user.workspace.figures[0], []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                gaps.append(figure.caption.y() - figure.plot.geometry().bottom())
            return False

    figure.caption.installEventFilter(watcher := Watcher())
    for formula in ("y ~ 1 + (1 | id)", "y ~ x + I(x^2) + I(x^3) + I(x^4) + (x | id)"):
        user.controller.change_model("Change the model", formula=formula)
        painted = len(gaps)
        user.settle()
        user.wait_until(lambda painted=painted: len(gaps) > painted)
    figure.caption.removeEventFilter(watcher)
    assert min(gaps) > 0
