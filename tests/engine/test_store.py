"""The fit store, with fits that are counted and can be held back."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from engine import requests
from engine.document import Analysis, Document
from engine.document import store as store_module
from engine.document.store import FitStore
from engine.inference import result
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.progress import Cancelled, Token, checkpoint
from engine.table.dataset import Dataset
from engine.table.table import Column, Table

PATIENCE = 10


def document(*formulas):
    x, y, gappy = np.random.default_rng(0).normal(size=(3, 60))
    gappy[:5] = np.nan
    table = Table.of(Column.of_numbers(*pair) for pair in {"x": x, "y": y, "gappy": gappy}.items())
    analyses = tuple(Analysis(formula, LinearModel(formula=formula)) for formula in formulas)
    return Document(Dataset.from_table("", table), analyses)


class Fits:
    def __init__(self, fit):
        self.fit, self.begun = fit, []
        self.entered, self.gate = threading.Event(), threading.Event()
        self.gate.set()

    def __call__(self, table, model, keep):
        self.begun.append(model)
        self.entered.set()
        assert self.gate.wait(PATIENCE)
        checkpoint()
        return self.fit(table, model, keep)


@pytest.fixture
def fits(monkeypatch):
    monkeypatch.setattr(result, "fit", counted := Fits(result.fit))
    return counted


@pytest.fixture
def ask():
    """Asks for a document's current model on another thread; gives the job's token and future."""

    def start(store, work):
        def job():
            with token.active():
                return store.result_for(work, work.analysis.model)

        token = Token()
        return token, pool.submit(job)

    with ThreadPoolExecutor() as pool:
        yield start


def wait_for_a_second_job(store):
    deadline = time.monotonic() + PATIENCE
    while not any(entry.n_waiting for entry in list(store._entries.values())):
        assert time.monotonic() < deadline
        time.sleep(0)


def test_models_in_use_are_fitted_once_however_small_the_store(fits, monkeypatch):
    monkeypatch.setattr(store_module, "MOST_SPARE_BYTES", 0)
    work = document(*(f"y ~ log(x + {k})" for k in range(10, 35)), "y ~ gappy", "y ~ nothing")
    store = FitStore()
    store.pin(work)
    first = requests.model_ranks(work, store)
    assert len(fits.begun) == 27 + 25  # those without gaps again, on the common rows
    other = document("y ~ x")
    store.result_for(other, other.analysis.model)
    assert requests.model_ranks(replace(work, current=3), store) == first
    assert len(fits.begun) == 27 + 25 + 1


@pytest.mark.parametrize(("limit", "value"), [("MOST_SPARE_FITS", 2), ("MOST_SPARE_BYTES", 20_000)])
def test_fits_out_of_use_are_bounded_and_the_latest_stay(fits, monkeypatch, limit, value):
    monkeypatch.setattr(store_module, limit, value)
    work, store = document("y ~ x"), FitStore()
    for row in (*range(20), 18):
        store.result_for(work.exclude([row]), work.analysis.model)
    assert len(fits.begun) == 20
    store.result_for(work.exclude([0]), work.analysis.model)
    assert len(fits.begun) == 21


def test_other_rows_are_another_fit_but_another_level_is_not(fits):
    work, store = document("y ~ x"), FitStore()
    model = work.analysis.model
    variants = work, work.exclude([1]), replace(work, row_filter="x > 100"), document("y ~ x")
    assert [store.result_for(variants[index], model).fit.sample.n for index in (0, 1, 3)] == [60, 59, 60]
    with pytest.raises(Refusal, match="No rows"):
        store.result_for(variants[2], model)
    assert store.result_for(work, replace(model, level=0.9)).fit.model.level == 0.9
    assert len(fits.begun) == 4


def test_a_fit_in_progress_outlives_its_job_while_another_waits(fits, ask):
    work, store = document("y ~ x"), FitStore()
    fits.gate.clear()
    token, first = ask(store, work)
    assert fits.entered.wait(PATIENCE)
    _, second = ask(store, work)
    wait_for_a_second_job(store)
    token.cancelled = True
    fits.gate.set()
    assert second.result(PATIENCE).fit.sample.n == 60
    assert isinstance(first.exception(PATIENCE), Cancelled)
    assert len(fits.begun) == 1


@pytest.mark.parametrize(("then", "n_fits"), [("nothing", 1), ("interrupt", 2), ("edit", 2)])
def test_a_cancelled_fit_goes_on_only_while_its_model_is_current(fits, ask, then, n_fits):
    work, store = document("y ~ x"), FitStore()
    store.pin(work)
    fits.gate.clear()
    token, first = ask(store, work)
    assert fits.entered.wait(PATIENCE)
    token.cancelled = True
    if then == "interrupt":
        store.interrupt()
    elif then == "edit":
        store.pin(work.exclude([0]))
    fits.gate.set()
    assert isinstance(first.exception(PATIENCE), Cancelled)
    assert store.result_for(work, work.analysis.model).fit.sample.n == 60
    assert len(fits.begun) == n_fits


def test_a_mixed_fit_does_not_serve_for_other_intervals():
    g = np.repeat(np.arange(6.0), 4)
    y = np.tile([1.0, -1, 2, -2], 6) + g / 100  # the variance between the groups is estimated as zero
    table = Table.of([Column.of_numbers("g", g), Column.of_numbers("y", y)])
    model, store = LinearModel(formula="y ~ 1 + (1 | g)"), FitStore()
    work = Document(Dataset.from_table("", table), (Analysis("", model),))
    found = [store.result_for(work, replace(model, intervals=each)) for each in (None, "wald")]
    assert [each.uncertainty.parameter_df[0] for each in found] == pytest.approx([5, 23], rel=1e-3)


def test_a_waiting_job_can_be_cancelled(fits, ask):
    work, store = document("y ~ x"), FitStore()
    fits.gate.clear()
    _, first = ask(store, work)
    assert fits.entered.wait(PATIENCE)
    token, second = ask(store, work)
    token.cancelled = True
    assert isinstance(second.exception(PATIENCE / 2), Cancelled)
    fits.gate.set()
    assert first.result(PATIENCE).fit.sample.n == 60
