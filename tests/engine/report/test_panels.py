"""Splitting a figure into one panel for each series."""

import numpy as np
import pytest

from engine.report.content import Axis, Figure, Points, Rule, Text, Whiskers
from engine.report.panels import panels_of, surround_of

LEVELS = np.arange(3.0)


def dodged(series, offset):
    return (
        Whiskers("confidence", LEVELS + offset, LEVELS, LEVELS + 1, "95% confidence", series=series),
        Points("fit", LEVELS + offset, LEVELS, label=f"dose {series}", series=series),
    )


def test_panels_are_named_centred_and_share_what_belongs_to_no_series():
    layers = (Rule("zero", "y", 0), *dodged("1", -0.2), *dodged("2", 0.2), Text("note", "n = 6", 0, 1))
    figure = Figure("fit", "", Axis("", "category"), Axis(""), layers, panels=True)
    first, second = panels_of(figure)
    assert (first.title, second.title) == ("dose 1", "dose 2")
    assert [each.id for each in first.layers] == ["zero", "note", "confidence", "fit"]
    assert [each.id for each in second.layers] == ["zero", "confidence", "fit"]
    assert first.layers[-1].x == pytest.approx(LEVELS) and second.layers[-2].x == pytest.approx(LEVELS)
    assert [each.label for each in surround_of(figure).layers] == ["95% confidence"]
