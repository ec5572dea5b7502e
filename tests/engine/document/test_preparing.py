"""Summaries, bins, averages, the order of levels, and the editing of steps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.document.edits import revise, with_exclusion, with_filter
from engine.document.first_model import first_document
from engine.document.project.files import load_project, save_project
from engine.document.sheets import reread
from engine.document.step_edits import with_step_replaced
from engine.formula.parser import parse_equation, parse_expression, parse_formula
from engine.models.glm.spec import GeneralizedModel
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.importing.opening import load
from engine.table.ordering import in_order, order_by_meaning
from engine.table.source import ImportOptions
from engine.table.steps import (
    AddColumn,
    Average,
    OrderLevels,
    Relabel,
    RenameColumn,
    SetCells,
    SetKind,
    Stack,
)
from engine.table.table import Table, sorted_levels

WELLS = ["blank,A,1", "blank,A,3", "blank,A,50", "drug,A,12", "drug,A,14", "blank,B,5", "drug,B,25"]
NET = AddColumn("net", 'od - mean(od where role = "blank" by plate)')


def of(**columns):
    return first_document(Dataset.from_table("", Table.from_frame(pd.DataFrame(columns))))


def write(path, lines, names="role,plate,od"):
    path.write_text("\n".join([names, *lines]))
    return str(path)


def opened(*arguments):
    return first_document(load(write(*arguments), "", ImportOptions()))


def values(document, name):
    return document.table[name].values.tolist()


@pytest.mark.parametrize("function", ["mean", "median", "sd", "sem", "sum", "count", "min", "max"])
def test_summaries_agree_with_pandas(function):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"y": random.normal(1e6, 1, 200), "g": random.choice(list("abc"), 200)})
    frame["h"], frame["k"] = random.integers(0, 2, (2, 200))
    frame.loc[::7, "y"] = np.nan
    document = revise(of(**frame), AddColumn("s", f"{function}(y where k = 1 by g, h)"))
    groups = frame.y.where(frame.k == 1).groupby([frame.g, frame.h])
    assert values(document, "s") == pytest.approx(groups.transform(function.replace("sd", "std")), rel=1e-8)


def test_summaries_are_only_for_computed_columns_and_take_no_name_away():
    for parse, text in [
        (parse_formula, "y ~ I(x - mean(x))"),
        (parse_equation, "y = a*x/max(x)"),
        (parse_expression, "x > sd(x)"),
    ]:
        with pytest.raises(Refusal):
            parse(text)
    document = revise(
        of(mean=[1.0, 5, 9], by=[0.0, 0, 1]),
        AddColumn("a", "min(mean, 4) + mean(mean by by)"),
        RenameColumn("by", "g"),
        RenameColumn("mean", "m"),
    )
    assert values(document, "a") == [4, 7, 13]
    assert document.data.computed == (("a", "min(m, 4) + mean(m by g)"),)


def test_an_excluded_blank_leaves_the_mean_and_a_filtered_one_stays(tmp_path):
    document = revise(opened(tmp_path / "a.csv", WELLS), NET)
    assert values(document, "net")[3] == -6
    document = with_exclusion(with_filter(document, 'role = "drug"'), np.array([2]), True)
    assert values(document, "net")[3:] == [10, 12, 0, 20]
    assert values(revise(document, SetCells("od", (0,), ("3",))), "net")[3] == 9
    write(tmp_path / "a.csv", WELLS[::-1])
    assert values(reread(document), "net")[:4] == [20, 0, 12, 10]
    assert values(with_exclusion(document, np.array([2]), False), "net")[3] == -6
    with pytest.raises(Refusal, match="no row where"):
        with_exclusion(document, np.array([0, 1, 5]), True)


def test_averages_leave_excluded_rows_out_through_saving_reloading_and_removal(tmp_path):
    document = with_exclusion(revise(opened(tmp_path / "a.csv", WELLS), NET), np.array([2]), True)
    document = revise(document, Average("net", ("role", "plate")))
    assert (values(document, "net"), values(document, "net_n")) == ([0, 11, 0, 20], [2, 2, 1, 1])
    assert values(document, "net_sd")[1] == pytest.approx(2**0.5)
    save_project(document, tmp_path / "a.fitwright")
    document = load_project(tmp_path / "a.fitwright")[0]
    write(tmp_path / "a.csv", WELLS[::-1])
    again = reread(with_exclusion(document, np.array([1]), True))
    assert (values(again, "net"), again.excluded.tolist()) == ([20, 0, 11, 0], [2])
    undone = with_step_replaced(document, document.data.steps[-1], None)
    assert (undone.data.steps, undone.excluded.tolist(), values(undone, "net")[3]) == ((NET,), [2], 10)


def test_later_steps_replay_or_the_edit_is_refused():
    steps = (Stack(("a", "b")), SetCells("value", (3,), ("40",)), AddColumn("twice", "2*value"))
    document = revise(of(x=[1.0, 2], a=[1.0, 2], b=[3.0, 4], c=[5.0, 6]), *steps)
    document = with_exclusion(document, np.array([2]), True)
    wider = with_step_replaced(document, steps[0], Stack(("c", "a", "b")))
    assert (values(wider, "twice"), wider.excluded.tolist()) == ([10, 12, 2, 4, 6, 80], [4])
    with pytest.raises(Refusal, match="Step 2"):
        with_step_replaced(document, steps[0], None)
    assert values(with_step_replaced(document, steps[1], None), "twice") == [2, 4, 6, 8]


def test_models_follow_a_rename_that_is_removed():
    start, step = of(x=[1.0, 2, 3], y=[2.0, 4, 7]), RenameColumn("y", "z")
    assert with_step_replaced(revise(start, step), step, None).analysis.model == start.analysis.model


@pytest.mark.parametrize(
    ("expression", "levels", "codes"),
    [
        ("cut(x, 10, 3)", ("<3", "3 to <10", "≥10"), [0, 0, 1, 1, 2, 2]),
        ("cut_number(x, 3)", ("<2.67", "2.67 to <6", "≥6"), [0, 0, 1, 1, 2, 2]),
        ("cut_interval(x, 2)", ("<11", "≥11"), [0, 0, 0, 0, 0, 1]),
    ],
)
def test_bins(expression, levels, codes):
    document = revise(of(x=[1.0, 2, 3, 4, 10, 21, np.nan]), AddColumn("b", expression))
    assert (document.table["b"].levels, values(document, "b")) == (levels, [*codes, -1])


@pytest.mark.parametrize(
    "levels",
    [
        ["0", "500 nM", "5 uM", "15 µM", "1 mM", "Vehicle"],
        ["<25", "25-29", "30-34", "100+"],
        ["under 5", "5 to 9", "10 to 14", "over 14"],
        ["-10 C", "-5 C", "4 C", "37 C"],
        ["30 min", "2 h", "1 day", "2 weeks"],
        ["A1", "A2", "A10", "B1"],
        ["FW-9", "FW-10"],
        ["$500", "$1,000", "$20,000"],
    ],
)
def test_levels_sort_by_their_numbers(levels):
    assert sorted_levels(levels[::-1]) == levels


def test_labels_become_numbers_in_one_unit():
    step = SetKind("g", "number", "uM")
    assert values(revise(of(g=["0", "300 nM", "5 µM", "1 mM"], y=range(4)), step), "g") == [0, 0.3, 5, 1000]
    for label in ("<5 uM", "5 mg", "1-2 uM", "1,000 uM"):
        with pytest.raises(Refusal):
            revise(of(g=["1 uM", label], y=[1, 2]), step)


def test_a_file_of_mixed_prefixes_loses_no_dose(tmp_path):
    path = write(tmp_path / "a.csv", ["0,1", "500 nM,2", "5 uM,3", "15 uM,4", "50 uM,5", "NA,6"], "g,y")
    assert load(path, "", ImportOptions()).table["g"].levels == ("0", "500 nM", "5 uM", "15 uM", "50 uM")
    assert load(path, "", ImportOptions(one_unit=True)).table["g"].kind == "number"


def test_an_order_that_a_project_was_saved_with_outlasts_edits_and_reloads(tmp_path):
    lines = ["Day 5,1", "Day 15,2", "vehicle,3"]
    document = opened(tmp_path / "a.csv", lines, "g,y")
    assert document.table["g"].levels == ("Day 5", "Day 15", "vehicle")
    table = document.table.with_column(in_order(document.table["g"], ["Day 15"]))
    document = replace(document, data=replace(document.data, table=table, imported=table))
    write(tmp_path / "a.csv", [*lines, "Day 1,4"], "g,y")
    document = revise(reread(document), SetCells("g", (4,), ("Day 2",)), Relabel("g", (("vehicle", "0"),)))
    assert reread(document).table["g"].levels == ("Day 15", "Day 5", "0", "Day 1", "Day 2")


def test_ordering_keeps_the_event():
    assert order_by_meaning(("High", "Low", "Medium")) == ("Low", "Medium", "High")
    assert order_by_meaning(("L", "M")) is None
    document = of(y=["high", "low"], x=[1, 2]).with_analysis(model=GeneralizedModel(formula="y ~ x"))
    assert revise(document, OrderLevels("y", ("low", "high"))).analysis.model.event == "low"
