import numpy as np
import pytest

import engine
from engine.document.edits import revise
from engine.document.first_model import first_document, first_model
from engine.models.conversion import convert
from engine.models.curves.spec import CurveModel
from engine.models.glm.spec import GeneralizedModel
from engine.table.dataset import Dataset
from engine.table.replicates import suggested_stack
from engine.table.roles import identifiers
from tests.engine.helpers import fit, table

NOISE = np.random.default_rng(0).normal(size=(3, 30))
COUNTING = np.arange(1, 31)


@pytest.mark.parametrize(
    ("columns", "formula", "kind"),
    [
        ({"response": NOISE[0], "dose": NOISE[1]}, "response ~ dose", "linear"),
        ({"id": COUNTING, "a": NOISE[0], "b": NOISE[1]}, "b ~ a", "linear"),
        ({"a": NOISE[0], "b": NOISE[1], "c": NOISE[1] + NOISE[2]}, "c ~ b", "linear"),
        ({"time": NOISE[0], "mass": NOISE[1], "cage": COUNTING // 4}, "mass ~ time", "linear"),
        ({"spray": list("abc") * 10, "bugs": NOISE[0]}, "bugs ~ spray", "linear"),
        ({"age": NOISE[0], "died": (NOISE[1] > 0) * 1}, "died ~ age", "glm"),
        ({"age": NOISE[0], "bmi": NOISE[1], "ill": ["Yes", "No"] * 15}, "ill ~ age", "glm"),
        ({"x": NOISE[0], "b": NOISE[1], "flag": COUNTING % 2, "gears": COUNTING % 4}, "b ~ x", "linear"),
        ({"a": NOISE[0], "r1": NOISE[1], "r2": NOISE[1] + NOISE[2]}, "r2 ~ a", "linear"),
        (
            {"Reaction": NOISE[0], "Days": COUNTING % 10, "Subject": COUNTING // 10},
            "Reaction ~ Days",
            "linear",
        ),
        ({"a": NOISE[0], "b": NOISE[1], "PatientID": COUNTING * 7 % 31}, "b ~ a", "linear"),
        ({"mass": NOISE[0], "id": COUNTING + 100}, "mass ~ 1", "linear"),
        ({"mass": NOISE[0], "diet": COUNTING % 3 + 1}, "mass ~ C(diet)", "linear"),
        ({"mass": NOISE[0], "batch": COUNTING % 10 * 11}, "mass ~ C(batch)", "linear"),
        ({"a": NOISE[0], "result": np.full(30, np.nan)}, "a ~ 1", "linear"),
        ({"a": NOISE[0], "b": NOISE[1], "w": NOISE[2] ** 2}, "b ~ a", "linear"),
        (
            {"a": np.where(COUNTING > 15, NOISE[0], np.nan), "y": np.where(COUNTING > 15, np.nan, NOISE[1])},
            "y ~ 1",
            "linear",
        ),
        ({"age": NOISE[0], "status": (NOISE[1] > 0) + 1}, "status ~ age", "glm"),
        ({"body mass": NOISE[0]}, "`body mass` ~ 1", "linear"),
    ],
)
def test_the_first_model_is_one_that_a_person_would_try(columns, formula, kind):
    model = first_model(table(**columns))
    assert (model.formula, model.kind) == (formula, kind)


def test_a_response_of_one_and_two_becomes_the_chance_of_two():
    columns = {"x": NOISE[0], "y": (NOISE[0] + NOISE[1] > 0) + 1}
    model = convert(GeneralizedModel, engine.parse_model("y ~ x"), table(**columns))
    result = engine.fit(table(**columns), model)
    expected = fit({**columns, "y": columns["y"] - 1}, "y ~ x", family="binomial")
    assert (model.family, result.fit.sample.response.event) == ("binomial", "y = 2")
    assert result.fit.estimates.values == pytest.approx(expected.fit.estimates.values)


def test_ids_are_told_by_their_last_word_or_their_pattern():
    series = np.repeat(np.arange(1, 7), 5)
    names = ["subject_id", "Sample No", "patient age", "batch size", "Patients", "cells per plate"]
    columns = dict.fromkeys(names, COUNTING % 4) | {"Chick": series, "temp": 5 * series, "time": COUNTING % 5}
    assert identifiers(table(**columns)) == ("subject_id", "Sample No", "Chick")


DOSES = np.repeat([0, *(100 / 3.0 ** np.arange(8))], 2)


@pytest.mark.parametrize(
    ("mean", "parameter"),
    [
        (100 / (1 + DOSES / 2), "ic50"),
        (0.05 + 2 * DOSES / (DOSES + 40), "ec50"),
        (0.1 + 3 * DOSES, None),
        (1 + DOSES**2, None),
        (np.full(len(DOSES), 5.0), None),
    ],
)
def test_a_dilution_series_opens_on_a_logistic_only_if_the_response_levels_off(mean, parameter):
    for noise in np.random.default_rng(1).normal(1, 0.04, (20, len(DOSES))):
        data = table(dose=DOSES, signal=mean * noise)
        model = first_model(data)
        assert model.kind == ("curve" if parameter else "linear")
        curve = convert(CurveModel, engine.parse_model("signal ~ dose"), data)
        assert (parameter in model.formula and curve == model) if parameter else "hill" not in curve.formula


def test_each_compound_of_a_screen_gets_a_curve_and_replicates_do_not():
    ic50 = np.repeat([0.5, 4, 1e9], len(DOSES))
    dose = np.tile(DOSES, 3)
    signal = 100 / (1 + dose / ic50) + np.random.default_rng(2).normal(0, 3, len(dose))
    labels = list(np.repeat(list("abc"), len(DOSES)))
    assert first_model(table(dose=dose, compound=labels, signal=signal)).group == "compound"
    alike = table(dose=dose, replicate=labels, signal=np.tile(signal[: len(DOSES)], 3))
    assert first_model(alike).group is None


def test_stacked_replicates_open_on_a_curve_unless_the_user_chose_a_model():
    noise = np.random.default_rng(3).normal(0, 3, (4, len(DOSES)))
    columns = {name: 100 / (1 + DOSES) + noise[at] for at, name in enumerate(["A 1", "A 2", "B 1", "B 2"])}
    data = Dataset.from_table("screen", table(dose=DOSES, **columns))
    document, step = first_document(data), suggested_stack(data.table)
    (stacked,) = revise(document, step).analyses
    assert (stacked.model.kind, stacked.model.group) == ("curve", "group")
    own = document.with_analysis(model=engine.parse_model("`A 1` ~ log(dose + 1)"))
    assert revise(own, step).analysis.model.kind == "linear"


WHO, WHEN = np.divmod(np.arange(30), 3)
OWN = NOISE[0] + 4 * NOISE[1][WHO]


@pytest.mark.parametrize(
    ("columns", "random"),
    [
        ({"Patient ID": WHO, "y": NOISE[0]}, ["(1 | `Patient ID`)"]),
        ({"batch": WHO, "y": OWN}, ["(1 | batch)"]),
        ({"batch": WHO, "y": NOISE[0]}, []),
        (
            {"tree": [f"T{each}" for each in WHO], "y": OWN + (9 + 5 * NOISE[2][WHO]) * WHEN},
            ["(1 + day | tree)"],
        ),
        ({"treatment": [f"T{each}" for each in WHO], "y": OWN + 9 * WHEN}, []),
        ({"subject": np.minimum(COUNTING, 28), "y": NOISE[0]}, []),
        ({"subject": np.where(COUNTING < 8, COUNTING + 10, WHO), "y": NOISE[0]}, []),
        ({"subject": WHO, "y": NOISE[0][WHO]}, []),
    ],
)
def test_evident_subjects_are_in_the_first_model(columns, random):
    assert [term.text for term in first_model(table(day=WHEN, **columns)).random_terms] == random


def test_subjects_are_found_in_a_large_table_that_is_sorted_by_time():
    day, subject = np.divmod(np.arange(60_000), 20_000)
    own, scatter = np.random.default_rng(4).normal(size=(2, 60_000))
    model = first_model(table(subject=subject, day=day, y=day + (1 + day) * own[subject] + scatter))
    assert model.formula == "y ~ day + (1 + day | subject)"


@pytest.mark.parametrize(
    ("name", "ill", "counted"), [("Freq", "ab", True), ("n", "NY", True), ("count", "ab", False)]
)
def test_a_table_of_counts_is_fitted_with_its_frequencies(name, ill, counted):
    model = first_model(table(smoker=list("uuvv"), ill=list(ill * 2), **{name: [30, 20, 15, 35]}))
    assert model.frequencies == (name if counted else None)
    assert model.formula.startswith("ill ~ smoker" if counted else "count ~")


def test_what_never_changes_within_a_subject_is_not_the_response():
    subject = COUNTING // 5
    columns = {"subject": subject, "mass": NOISE[0][subject], "time": COUNTING % 5, "conc": NOISE[1] + 5}
    assert first_model(table(**columns)).formula.startswith("conc ~ time")
