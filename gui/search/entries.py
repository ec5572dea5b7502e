"""All that the search box can find, and what choosing each does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from engine.examples import EXAMPLES
from engine.finder.catalogue import ABSENT, ANALYSES, CURVES, analysis_titled
from engine.finder.matching import relevance
from engine.finder.set_up import SetUp
from engine.report.content import OVERVIEWS, TABS, tab_of
from gui.controller import Controller
from gui.help import manual_pages

if TYPE_CHECKING:
    from gui.main_window import MainWindow

MOST_FOUND = 10
LEAST_SHARE = 0.55  # of the best match's relevance


@dataclass(frozen=True)
class Entry:
    icon: str
    title: str
    detail: str
    choose: Callable[[], object]
    synonyms: str = ""  # parted by commas
    weight: float = 1  # of its relevance


def search(window: MainWindow, query: str) -> list[Entry]:
    """The best matches, and otherwise a way to the help's own search."""
    sources = (_analyses, _commands, _views, _examples, _sections)
    scored = [
        (entry.weight * relevance(query, [entry.title, *entry.synonyms.split(",")]), entry)
        for source in sources
        for entry in source(window)
    ]
    scored.sort(key=lambda pair: -pair[0])
    found = [entry for score, entry in scored[:MOST_FOUND] if score > LEAST_SHARE * scored[0][0]]
    in_help = partial(window.commands.search_help, query)
    return found or [
        Entry("help-circle-outline", "Nothing has that name", "Search the text of the help", in_help)
    ]


def _set_up(controller: Controller, set_up: SetUp) -> None:
    if controller.document is None:
        controller.open_example(set_up.on_example)
    else:
        controller.edit_on_worker(f"Set up {set_up.title}", set_up.applied_to)


def _analyses(window: MainWindow) -> Iterator[Entry]:
    set_up = partial(_set_up, window.controller)
    for each in ANALYSES:
        yield Entry("chart-box-outline", each.title, each.purpose, partial(set_up, each), each.synonyms)
    for absent in ABSENT:
        detail, nearest = (
            f"Not in Fitwright. The nearest is {absent.nearest}",
            analysis_titled(absent.nearest),
        )
        yield Entry("cancel", absent.title, detail, partial(set_up, nearest), absent.synonyms, 0.9)
    for each in CURVES:
        yield Entry("function-variant", each.title, each.purpose, partial(set_up, each), each.synonyms, 0.9)


def _commands(window: MainWindow) -> Iterator[Entry]:
    def within(menu: QWidget, path: tuple[str, ...]) -> Iterator[Entry]:
        for each in menu.actions():
            title = re.sub("&(.)", r"\1", each.text())
            if not (title and each.isVisible()) or each is window.commands.search:
                continue
            if isinstance(submenu := QMenu.menuInAction(each), QMenu):
                if each.isEnabled() and submenu not in window.commands.file_lists:
                    yield from within(submenu, (*path, title))
            else:
                keys = each.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                detail = " > ".join(path) + (f" ({keys})" if keys else "")
                if not each.isEnabled():
                    detail += ". Does not apply at the moment"
                weight = 0.97 if each.isEnabled() else 0.8
                yield Entry("menu", title, detail, each.trigger, f"{path[-1]} {title}", weight)

    return within(window.menuBar(), ())


def _views(window: MainWindow) -> Iterator[Entry]:
    """Those of the current model that no menu has."""
    controller = window.controller
    for view, title in (controller.results.shown.views if controller.results.shown else {}).items():
        if view not in TABS and view not in OVERVIEWS:
            detail = f"Of this model, on {TABS[tab_of(view)]}"
            yield Entry("eye-outline", title, detail, partial(controller.set_view, view), weight=0.97)


def _examples(window: MainWindow) -> Iterator[Entry]:
    for each in EXAMPLES:
        choose, words = partial(window.files.open_example, each), f"example {each.title} {each.description}"
        yield Entry("folder-open-outline", each.title, f"Example. {each.description}", choose, words, 0.85)


@cache
def _headings() -> list[tuple[str, str, str]]:
    """Each with the name and the title of its page."""
    found = []
    for page in manual_pages():
        prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
        headings = re.findall(r"(?m)^#+ (.+)", prose.replace("`", ""))
        found += [(heading, page.stem, headings[0]) for heading in headings]
    return found


def _sections(window: MainWindow) -> Iterator[Entry]:
    for heading, page, title in _headings():
        choose = partial(window.commands.show_help, page, heading)
        detail, weight = ("Help", 0.85) if heading == title else (f"Help > {title}", 0.8)
        yield Entry("help-circle-outline", heading, detail, choose, weight=weight)
