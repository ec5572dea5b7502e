"""A t test, an analysis of variance and repeated measures, from an open file in a few clicks."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox
from scipy import stats

from engine.report.content import Brackets


def open_groups(user, path, *samples):
    rows = [(name, value) for name, values in zip("abcdef", samples, strict=False) for value in values]
    pd.DataFrame(rows, columns=["group", "y"]).to_csv(path / "groups.csv", index=False)
    user.open(path / "groups.csv")


def shown_p(user, contrast):
    return pytest.approx(float(user.cells()[contrast][-1]), rel=0.01)


def marks(user):
    blocks = user.window.controller.results.shown.page.blocks
    return [
        text
        for b in blocks
        for each in getattr(b, "layers", ())
        if isinstance(each, Brackets)
        for text in each.texts
    ]


def test_a_t_test_takes_one_click_and_welchs_one_choice_more(user, tmp_path):
    a, b = [4.1, 5.2, 4.7, 5.0, 3.9], [5.3, 6.8, 4.9, 6.4, 5.7, 7.1]
    open_groups(user, tmp_path, a, b)
    user.tab("Compare")
    assert shown_p(user, "b - a") == stats.ttest_ind(a, b).pvalue
    user.choose(user.named("Scatter"), "Unequal (Welch)")
    assert shown_p(user, "b - a") == stats.ttest_ind(a, b, equal_var=False).pvalue
    user.press("Compare", user.workspace.controls)
    assert "b - a" not in user.cells()


def test_unequal_scatter_gets_welchs_form_and_one_click_pools_it(user, tmp_path):
    a, b = [4.1, 4.2, 4.4, 4.0, 3.9, 4.3, 4.15], [5.3, 9.8, 2.9, 7.4]
    open_groups(user, tmp_path, a, b)
    user.tab("Compare")
    assert shown_p(user, "b - a") == stats.ttest_ind(a, b, equal_var=False).pvalue
    user.press("Pool it")
    assert shown_p(user, "b - a") == stats.ttest_ind(a, b).pvalue


def test_an_analysis_of_variance_with_tukey_takes_one_click(user, tmp_path):
    samples = np.add.outer([10, 10.5, 12], [-1.2, -0.7, 0.1, 0.3, 0.6, 1.4])
    open_groups(user, tmp_path, *samples)
    user.tab("Compare")
    assert f"F(2, 15) = {stats.f_oneway(*samples).statistic:.3g}" in user.text()
    assert shown_p(user, "b - a") == stats.tukey_hsd(*samples).pvalue[0, 1]
    user.choose(user.named("Marks"), "Letters")
    assert marks(user) == ["a", "a", "b"]
    user.choose(user.named("Contrasts", QComboBox), "Against one")
    user.choose(user.named("Reference"), "c")
    assert {"a - c", "b - c"} <= user.cells().keys()
    user.choose(user.named("Contrasts", QComboBox), "Typed")
    user.type(user.named("Contrast"), "c - a - b")
    assert "is not a contrast" in user.text()
    user.type(user.named("Contrast"), "c - (a + b)/2")
    assert "c - (a + b)/2" in user.cells()


def test_a_paired_test_takes_one_choice_and_one_click(user, tmp_path):
    before, after = [10.2, 12.9, 8.1, 14.4, 11.0, 9.3], [11.5, 13.1, 9.9, 15.2, 13.0, 9.8]
    frame = {"subject": [f"S{i}" for i in range(6)] * 2, "visit": ["a"] * 6 + ["b"] * 6, "y": before + after}
    pd.DataFrame(frame).to_csv(tmp_path / "paired.csv", index=False)
    user.open(tmp_path / "paired.csv")
    user.choose(user.named("Repeated in"), "subject")
    user.tab("Compare")
    assert shown_p(user, "b - a") == stats.ttest_rel(before, after).pvalue
