"""Random terms through changes of kind, columns and data, and through the project file."""

from dataclasses import replace

import pandas as pd
import pytest

import engine
import resources
from engine.document.edits import revise
from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.document.replay.applying import applied
from engine.document.replay.columns import Answers, Mismatch
from engine.models.conversion import convert
from engine.models.curves.spec import CurveModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.table.importing import open_dataset
from engine.table.replicates import suggested_repeats
from engine.table.steps import RemoveColumn, RenameColumn

ATTACKS = resources.FOLDER / "examples" / "attacks.csv"


@pytest.fixture
def document():
    model = engine.parse_model("attacks ~ month + (1 | patient)", method="reml")
    return first_document(open_dataset(ATTACKS)).with_analysis(model=model)


def estimates(document):
    return list(Scene(document).result.estimates.estimate)


def test_a_renamed_grouping_is_followed_and_saved(document, tmp_path):
    save_project(revise(document, RenameColumn("patient", "who (id)")), path := tmp_path / "a.fitwright")
    loaded, _ = load_project(path)
    assert loaded.analysis.model.formula == "attacks ~ month + (1 | `who (id)`)"
    assert estimates(loaded) == estimates(document)


def test_a_deleted_grouping_is_not_silently_dropped(document):
    without = revise(document, RemoveColumn("patient"))
    with pytest.raises(Refusal, match="patient"):
        engine.fit(without.table, without.analysis.model)


def test_replay_asks_for_the_grouping(document, tmp_path):
    pd.read_csv(ATTACKS).rename(columns={"patient": "case"}).to_csv(path := tmp_path / "b.csv", index=False)
    with pytest.raises(Mismatch):
        applied(document, path)
    replayed = applied(document, path, answers=Answers((("patient", "case"),)))
    assert estimates(replayed) == estimates(document)


def test_the_subjects_carry_over_between_kinds(document):
    model, table = document.analysis.model, document.table
    curve = convert(CurveModel, model, table)
    assert curve.subject == "patient"
    assert convert(GeneralizedModel, curve, table).formula == model.formula
    profiled = replace(convert(GeneralizedModel, model, table), intervals="profile")
    assert engine.fit(table, convert(LinearModel, profiled, table)).fit.random


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("attacks", {"errors": "laplace", "intervals": "bootstrap"}),
        ("attacks", {"covariance": "hc3"}),
        ("attacks", {"cluster": "patient", "family": "poisson"}),
        ("attacks", {"family": "quasipoisson"}),
        ("attacks", {"family": "gaussian", "intervals": "profile"}),
        ("attacks + 1", {"family": "gamma"}),
    ],
)
def test_no_option_is_left_that_a_mixed_model_refuses(document, response, options):
    model = engine.parse_model(f"{response} ~ month", **options).repeated_in("patient")
    assert engine.fit(document.table, model).fit.random


def test_stacked_times_replay_on_other_subjects(document, tmp_path):
    wide = pd.read_csv(ATTACKS).pivot(index="patient", columns="month", values="attacks").add_prefix("month ")
    wide[:9].to_csv(first := tmp_path / "a.csv", index=False)
    wide.to_csv(second := tmp_path / "b.csv", index=False)
    old = first_document(open_dataset(first))
    new = applied(revise(old, suggested_repeats(old.table)), second)
    assert new.analysis.model.formula == "value ~ time + (1 | subject)"
    assert estimates(new)[0] == pytest.approx(wide["month 0"].mean())
