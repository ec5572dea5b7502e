"""Nothing provisional leaves the window."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtGui import QGuiApplication

from engine.report import content as c
from gui import results
from gui.export.figures import FigureDialog
from tests.gui import sample_pages as sample
from tests.gui.stage import VIEWS, Stage


@pytest.fixture
def pending(qtbot, monkeypatch):
    """A stage whose page is provisional until its gate is set."""
    stage = Stage(qtbot, monkeypatch, lambda _: c.Page(()))

    def show(document, thorough, store):
        word = "final" if thorough else "provisional"
        if thorough:
            stage.gate.wait(5)
        grid = c.Grid("estimates", "", (c.Heading("Limit"),), ((c.Cell(f"{word} {document.view}"),),))
        page = c.Page((sample.fit_figure(title=word), grid), pending="" if thorough else "Profiling")
        return c.RenderedView(document.view, VIEWS, page, "")

    monkeypatch.setattr(results, "_show", show)
    stage.gate = threading.Event()
    stage.controller.results.request(stage.controller.document)
    qtbot.waitUntil(lambda: bool(stage.workspace.grids))
    QGuiApplication.clipboard().setText("earlier")
    yield stage
    stage.gate.set()


def copy(stage):
    stage.qtbot.keySequence(stage.workspace.grids[0].table, "Ctrl+C")


def test_a_copy_waits_for_the_final_numbers_of_its_own_page(pending):
    copy(pending)
    assert pending.controller.worker.shown_job.label == "Waiting for the final numbers"
    assert QGuiApplication.clipboard().text() == "earlier"
    pending.controller.set_view("summary")
    pending.gate.set()
    pending.settle()
    assert "final fit" in QGuiApplication.clipboard().text()


def test_a_cancelled_copy_copies_nothing_and_the_next_resumes(pending):
    copy(pending)
    pending.controller.worker.cancel()
    pending.gate.set()
    pending.settle()
    assert QGuiApplication.clipboard().text() == "earlier"
    copy(pending)
    pending.settle()
    assert "final fit" in QGuiApplication.clipboard().text()


def test_an_exported_plot_is_the_final_one(pending):
    pending.exports.plot.trigger()
    assert not pending.workspace.findChild(FigureDialog)
    pending.gate.set()
    pending.settle()
    assert pending.workspace.findChild(FigureDialog).picture.figure.title == "final"


def test_a_table_that_is_not_of_the_page_does_not_wait(pending):
    other, used = replace(pending.workspace.grids[0].grid), []
    pending.controller.results.with_final(other, used.append, pytest.fail)
    assert used == [other]
