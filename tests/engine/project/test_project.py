import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.document import Analysis, Document, Truth, Worksheet
from engine.document.edits import revise
from engine.document.figure_style import AxisStyle, FigureStyle
from engine.document.project import load_project, save_project
from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.distributions.spec import DistributionModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.parameters import ParameterSetting
from engine.problems import Refusal
from engine.table.importing import open_dataset, paste_dataset
from engine.table.source import ImportOptions
from engine.table.steps import AddColumn, Relabel, RemoveColumn, RenameColumn, SetCells, SetKind, Stack

VERSION_1 = Path(__file__).with_name("version1.fitwright")
CELLS = "Trial\n\nday;d;lot;spare;A;B\n01/02/2024;1;7;0;2,1;3\n02/02/2024;2;7;0;-9;5,2\n"
CELLS += "03/02/2024;4;8;0;8,3;9\n04/02/2024;8;8;0;15;19"


def pasted_in_format_1(text, missing=()):
    options = ImportOptions(
        missing=missing,
        keep_codes=True,
        one_unit=True,
        year_first=False,
        plate=False,
        pool_blocks=True,
        drop_censored=True,
    )
    data = paste_dataset(text, options)
    return replace(data, source=replace(data.source, blocks=()))


def full_document():
    """What version1.fitwright holds."""
    curve = CurveModel(
        formula="value = a*dose^b",
        parameters=(ParameterSetting("b", 1.0, 0.0, shared=True),),
        group="group",
        scatter="pooled",
        derived=(("twice", "2*a"),),
    )
    analyses = (
        Analysis(
            "Line", LinearModel(formula="value ~ dose + group", references=(("group", "B"),), level=0.9)
        ),
        Analysis("Gamma", GeneralizedModel(formula="value ~ ld", family="gamma", link="log", weights="dose")),
        Analysis(
            "Power", curve, {"model:Line": True, "x": "dose"}, paste_dataset("dose,group\n3,A\n5,B").table
        ),
        Analysis(
            "Median",
            LinearModel(formula="value ~ dose", errors="laplace", offset="ld"),
            unknowns=paste_dataset("value,Sample\n4,A1\n9,A2").table,
        ),
        Analysis("Robust", LinearModel(formula="value ~ dose", method="ml", covariance="hc3", intervals="z")),
        Analysis("Odds", GeneralizedModel(formula="group ~ dose", family="binomial", event="A")),
        Analysis(
            "Weighted",
            replace(curve, weighting="1/y"),
            styles={"fit": FigureStyle("Yield", AxisStyle(log=True))},
        ),
        Analysis("Values", DistributionModel(formula="value", distribution="gamma")),
        Analysis("Typed", CustomModel(formula="-log(s) - value/s", parameters=(ParameterSetting("s", 3.0),))),
    )
    document = Document(
        pasted_in_format_1(CELLS, missing=("-9",)),
        analyses[:1],
    )
    steps = [
        SetCells("B", (0,), ("3.1",)),
        RenameColumn("d", "dose"),
        SetKind("lot", "category"),
        Relabel("lot", (("7", "old"),)),
        RemoveColumn("spare"),
    ]
    document = revise(document, *steps, AddColumn("ld", "log(dose)"), Stack(("A", "B"))).exclude(
        np.array([6])
    )
    truth = Truth("value = a*dose", (("a", 2.0),), 0.5)
    other = revise(
        Document(
            pasted_in_format_1("u,v\n1,2\n3,4"),
            analyses[:1],
        ),
        AddColumn("w", "u + v"),
    ).data
    other = replace(other, source=replace(other.source, sheets=("Other",), sheet="Other"))
    return replace(
        document,
        other_sheets=(Worksheet(other, analyses[:1], 0, np.array([1]), "u > 0"),),
        analyses=analyses,
        current=2,
        row_filter="dose < 100",
        truths=(truth,),
        view="summary",
    )


def assert_same(one, other, rtol=0):
    if isinstance(one, np.ndarray):
        np.testing.assert_allclose(one, other, rtol=rtol)
    elif isinstance(one, tuple):
        for a, b in zip(one, other, strict=True):
            assert_same(a, b, rtol)
    elif hasattr(one, "__dataclass_fields__"):
        assert type(one) is type(other)
        for name in one.__dataclass_fields__:
            if name != "notes" or not rtol:  # their wording may change
                assert_same(getattr(one, name), getattr(other, name), rtol)
    else:
        assert one == other


def rewritten(tmp_path, change, extra=b""):
    with (
        zipfile.ZipFile(VERSION_1) as old,
        zipfile.ZipFile(tmp_path / "p", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        manifest = json.loads(old.read("project.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "project.json" else old.read(name))
        new.writestr("extra", extra)
    return tmp_path / "p"


def test_round_trip(tmp_path):
    save_project(full_document(), tmp_path / "p")
    assert_same(load_project(tmp_path / "p"), (full_document(), ()))


def test_version_1_still_opens():
    assert_same(load_project(VERSION_1), (full_document(), ()), rtol=1e-14)


def test_one_bad_model_does_not_cost_the_rest(tmp_path):
    document, (notice,) = load_project(
        rewritten(tmp_path, lambda m: m["document"]["analyses"][0]["model"].update(kind="new"))
    )
    assert [each.name for each in document.analyses] == [each.name for each in full_document().analyses[1:]]
    assert document.analysis.name == "Power"
    assert "“Line”" in notice.message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(version=99), "newer"),
        (lambda m: m["document"].update(view=3), "wrong type"),
        (lambda m: m["document"]["data"]["table"].update(rows=7), "do not fit"),
        (lambda m: m["document"].update(excluded="arrays/0"), "excluded rows"),
        (lambda m: m["document"].update(excluded="nowhere"), "missing"),
        (lambda m: m["document"]["data"]["other_sheets"][0].update(excluded="arrays/0"), "excluded rows"),
        (lambda m: m["document"]["data"]["other_sheets"][0]["data"].update(source=None), "not a sheet"),
    ],
)
def test_refusals(tmp_path, change, cause):
    with pytest.raises(Refusal, match=cause):
        load_project(rewritten(tmp_path, change))


def test_a_zip_bomb_is_refused(tmp_path):
    with pytest.raises(Refusal, match="unpacks"):
        load_project(rewritten(tmp_path, lambda m: None, bytes(160 * 2**20)))


def test_any_damage_is_refused_or_harmless(tmp_path):
    rng, content = np.random.default_rng(1), VERSION_1.read_bytes()
    for place in rng.integers(len(content), size=150):
        (tmp_path / "p").write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            document, _ = load_project(tmp_path / "p")
        except Refusal:
            continue
        assert_same(document.table, load_project(VERSION_1)[0].table)


def test_dying_during_a_save_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "p"
    path.write_bytes(VERSION_1.read_bytes())
    script = (
        "import os, sys, zipfile; from engine.document.project import *;"
        "document, _ = load_project(sys.argv[1]);"
        "zipfile.ZipFile.writestr = lambda *_: os._exit(9); save_project(document, sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path], cwd=Path(__file__).parents[3]).returncode == 9
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_the_source_is_never_written(tmp_path):
    (tmp_path / "f.csv").write_text("x,y\n1,2\n")
    with pytest.raises(Refusal, match="came from"):
        save_project(replace(full_document(), data=open_dataset(tmp_path / "f.csv")), tmp_path / "f.csv")
