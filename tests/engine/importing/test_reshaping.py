"""Replicates are recognised and stacked, and labels are renamed and merged."""

from dataclasses import replace

import pytest

from engine.document import Analysis, Document
from engine.document.edits import revise, with_filter
from engine.document.sheets import reread
from engine.models.curves.spec import CurveModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.table.importing import open_dataset, paste_dataset
from engine.table.replicates import suggested_stack
from engine.table.steps import AddColumn, Relabel, Stack


def texts(table, name):
    return [table[name].text(row) for row in range(table.n_rows)]


def document_of(data, *models):
    models = models or [LinearModel(formula="x ~ 1")]
    return Document(data, tuple(Analysis(f"M{place}", model) for place, model in enumerate(models)))


@pytest.mark.parametrize(
    ("header", "groups", "replicates"),
    [
        ("x,Control,,Treated,\n,Y1,Y2,Y1,Y2", ("Control", "Treated"), ("Y1", "Y2")),
        ("x,WT_1,WT_2,KO_1,KO_2", ("WT", "KO"), ("1", "2")),
        ("x,Day1,Day2,Air1,Air2", ("Day", "Air"), ("1", "2")),
        ("x,5 mM rep 1,5 mM rep 2,p53 rep 1,p53 rep 2", ("5 mM", "p53"), ("rep 1", "rep 2")),
        ("x,WT,WT,KO,KO", ("WT", "KO"), ("1", "2")),
        ("x,Day 1,Day 1,Day 2,Day 2", ("Day 1", "Day 2"), ("1", "2")),
        ("x,WT,,KO,", ("WT", "KO"), ("1", "2")),
    ],
)
def test_groups_of_replicates_stack_into_two_categories(header, groups, replicates):
    data = paste_dataset(f"{header}\n0.5,1.5,2.5,3.5,4.5")
    table = revise(document_of(data), suggested_stack(data.table)).table
    assert table.names == ("x", "group", "replicate", "value")
    assert texts(table, "group") == [group for group in groups for _ in replicates]
    assert texts(table, "replicate") == [*replicates] * 2


@pytest.mark.parametrize(
    ("names", "replicate_name"),
    [("a 0.5,a 0.1,b 0.5", "replicate"), ("a 2020,a 2021,b 2020", "replicate"), ("a1,a2,b1", "")],
)
def test_other_names_stay_whole(names, replicate_name):
    step = Stack(tuple(names.split(",")), replicate_name=replicate_name)
    table = revise(document_of(paste_dataset(f"x,{names}\n1,2,3,4")), step).table
    assert (table.names, texts(table, "group")) == (("x", "group", "value"), names.split(","))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("c,Rep 1,Rep 2\n1,5,2\n2,1,7", ("Rep 1", "Rep 2")),
        ("c,OD1,OD2\n1,1,1.1\n2,2,2.1\n3,3.1,3", ("OD1", "OD2")),
        ("c,q1,q2\n1,5,2\n2,1,7\n3,4,4", None),
        ("y,x1,x2\n1,1,1.1\n2,2,2.1\n3,3.1,3", None),
        ("1,1,1.1\n2,2,2.1\n3,3.1,3", None),
        ("a,b\nu,v\nw,z", None),
    ],
)
def test_stacking_is_only_suggested_for_replicates(text, columns):
    step = suggested_stack(paste_dataset(text).table)
    assert (step and step.columns) == columns


def test_a_model_of_one_replicate_tells_the_groups_apart():
    data = paste_dataset("x,a1,a2,b1,b2\n1,2,3,4,5")
    document = document_of(data, LinearModel(formula="a1 ~ x"), CurveModel(formula="b2 = k*x"))
    line, curve = (each.model for each in revise(document, suggested_stack(data.table)).analyses)
    assert (line.formula, curve.formula, curve.group) == ("value ~ x + group", "value = k*x", "group")


def test_new_labels_reach_everything_and_survive_a_reload(tmp_path):
    file = tmp_path / "f.csv"
    file.write_text("g,h,y\na,a,1\nb,b,2\nc,a,3\n")
    models = LinearModel(formula="y ~ g"), GeneralizedModel(formula="h ~ y", family="binomial")
    document = with_filter(document_of(open_dataset(file), *models), 'g != "a" or h = "a"')
    document = document.with_analysis(new_rows=paste_dataset("g,y\nc,1").table)
    merge = Relabel("g", (("a", 'z"'), ("c", "b")))
    changed = revise(document, AddColumn("k", '"a" == g'), merge, Relabel("h", (("a", "z"),)))
    assert changed.table["g"].levels == ("b", 'z"')
    assert changed.row_filter == """g != 'z"' or h = "z\""""
    assert texts(changed.table, "k") == ["1", "0", "0"]
    assert texts(changed.analysis.new_rows, "g") == ["b"]
    line, odds = (each.model for each in changed.analyses)
    assert (line.references, odds) == ((("g", 'z"'),), replace(models[1], event="b"))
    file.write_text("g,h,y\nc,a,3\nd,b,4\n")
    assert texts(reread(changed).table, "g") == ["b", "d"]


@pytest.mark.parametrize("step", [Relabel("g", (("a", " "),)), Relabel("x", (("1", "one"),))])
def test_a_blank_label_or_a_column_of_numbers_is_refused(step):
    with pytest.raises(Refusal):
        revise(document_of(paste_dataset("g,x\na,1\nb,2")), step)
