"""Edits, exclusions and computed columns stay with their rows."""

import numpy as np
import pytest

from engine.document import Analysis, Document
from engine.document.edits import revise, with_filter
from engine.document.sheets import reread
from engine.models.curves.fitting import fit_curve
from engine.models.curves.spec import CurveModel
from engine.models.linear.spec import LinearModel
from engine.models.parameters import ParameterSetting
from engine.problems import Refusal
from engine.table.importing import open_dataset
from engine.table.source import ImportOptions
from engine.table.steps import AddColumn, RemoveColumn, RenameColumn, SetCells, SetKind, Stack


@pytest.fixture
def file(tmp_path):
    (tmp_path / "f.csv").write_text("id,a,b\np,1,10\nq,2,20\nr,3,30\ns,4,40\n")
    return tmp_path / "f.csv"


@pytest.fixture
def document(file):
    return Document(open_dataset(file), (Analysis("M", LinearModel(formula="b ~ log(a)", weights="a")),))


def column(document, name):
    return [document.table[name].text(row) for row in range(document.table.n_rows)]


def test_computed_columns_follow_edits_and_new_rows(document):
    changed = revise(
        document, AddColumn("c", "a + b"), SetCells("a", (0, 4), ("1,5", "7")), SetCells("id", (4,), ("t",))
    )
    assert column(changed, "c") == ["11.5", "22", "33", "44", ""]
    assert column(changed, "id") == list("pqrst")
    assert column(document, "a") == list("1234")


@pytest.mark.parametrize(
    "step",
    [
        SetCells("a", (0,), ("oops",)),
        SetCells("a", (0,), ("1,250",)),
        SetCells("c", (0,), ("1",)),
        AddColumn("a", "b"),
        AddColumn("c", "c + 1"),
        RemoveColumn("a"),
        SetKind("id", "number"),
        Stack(("id", "a")),
    ],
)
def test_a_step_that_would_lose_or_guess_is_refused(document, step):
    with pytest.raises(Refusal):
        revise(document, AddColumn("c", "a + b"), step)


def test_a_rename_reaches_models_filter_and_expressions(document):
    changed = revise(with_filter(document, "a > 1"), AddColumn("c", "2*a"), RenameColumn("a", "my a"))
    assert changed.analysis.model == LinearModel(formula="b ~ log(`my a`)", weights="my a")
    assert (changed.row_filter, changed.data.computed) == ("`my a` > 1", (("c", "2*`my a`"),))


@pytest.mark.parametrize(
    ("step", "formula"),
    [(AddColumn("k", "2*a"), "b = s*a^k_1"), (RenameColumn("a", "k"), "b = s*k^k_1")],
)
def test_a_parameter_makes_way_for_a_column_of_its_name(document, step, formula):
    def model(formula, name):
        settings = (ParameterSetting(name, lower=0),)
        return CurveModel(formula=formula, parameters=settings, derived=(("twice", f"2*{name}"),))

    changed = revise(document.add_model(model("b = s*a^k", "k")), step)
    assert changed.analysis.model == model(formula, "k_1")


def test_a_model_of_one_replicate_goes_on_with_all_of_them(document):
    document = revise(document, AddColumn("x", "2*a")).add_model(CurveModel(formula="b = value*x"))
    assert revise(document, Stack(("a", "b"))).analysis.model.formula == "value = value_1*x"


def test_a_column_that_has_gone_does_not_become_a_parameter(document, file):
    file.write_text("id,b\np,10\nq,20\n")
    document = document.add_model(CurveModel(formula="b = s*a"))
    for changed in (revise(document, RemoveColumn("a")), reread(document)):
        with pytest.raises(Refusal, match="no column “a”"):
            fit_curve(changed.table, changed.analysis.model)


def test_reload_follows_rows_that_moved(document, file):
    edited = revise(document.exclude(np.array([1])), SetCells("b", (2,), ("33",)), Stack(("a", "b")))
    assert edited.excluded.tolist() == [1, 5]
    file.write_text("id,a,b\nnew,0,0\ns,4,40\nr,3,30\nq,2,20\np,1,10\n")
    reloaded = reread(edited)
    assert column(reloaded, "value") == ["0", "4", "3", "2", "1", "0", "40", "33", "20", "10"]
    assert reloaded.excluded.tolist() == [3, 8]


def test_reload_reports_what_it_cannot_carry_over(document, file):
    edited = revise(document.exclude(np.array([0, 3])), SetCells("b", (2,), ("33",)))
    file.write_text("id,a,b\np,1,11\nq,2,20\nr,3,31\nother,9,99\n")
    reloaded = reread(edited)
    assert column(reloaded, "b") == ["11", "20", "31", "99"]
    assert reloaded.excluded.tolist() == [0]
    notes = " ".join(note.text for note in reloaded.data.notes if note.serious)
    assert "row 3" in notes
    assert "row 4" in notes


def test_other_options_keep_exclusions_on_their_lines(document):
    changed = reread(document.exclude(np.array([2])), ImportOptions(header_row=2))
    assert changed.table.columns[0].text(changed.excluded[0]) == "r"
