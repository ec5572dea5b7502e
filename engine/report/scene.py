"""What a view is given, and the record that describes a view."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.document import Analysis, Document, Setting
from engine.document.store import FitStore
from engine.inference.result import Result
from engine.inference.statistics import is_least_squares
from engine.lazy import lazy
from engine.models.fitted import Fit
from engine.models.registry import kind_of
from engine.problems import Notice
from engine.report.content import Choice, Entry, Figure, Page, Toggle
from engine.report.fit_text import fit_text
from engine.report.frequencies import one_point_per_row
from engine.report.styling import styled_page
from engine.table.dataset import Dataset
from engine.table.table import Table
from engine.wording import count

F = TypeVar("F", bound=Fit)


class Settings:
    """The user's settings, as controls."""

    def __init__(self, settings: Mapping[str, Setting]) -> None:
        self.settings = settings

    def choice(
        self,
        key: str,
        label: str,
        options: Iterable[str | tuple[str, str]],
        default: str | None = None,
        tooltip: str = "",
    ) -> Choice:
        """Holds the user's setting or, if that is not on offer, the default or the first option."""
        pairs = tuple((option, option) if isinstance(option, str) else option for option in options)
        values = [value for value, _ in pairs]
        wanted = (self.settings.get(key), default, values[0])
        return Choice(key, label, next(str(value) for value in wanted if value in values), pairs, tooltip)

    def toggle(self, key: str, label: str, default: bool, tooltip: str = "") -> Toggle:
        return Toggle(key, label, self.flag(key, default), tooltip)

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.settings.get(key, default))

    def entry(self, key: str, label: str, placeholder: str = "", tooltip: str = "") -> Entry:
        return Entry(key, label, str(self.settings.get(key, "")), placeholder, tooltip)


class Scene(Settings):
    """The current model of a document. Unless `thorough`, a view leaves slow work out, and says so."""

    def __init__(self, document: Document, thorough: bool = False, store: FitStore | None = None) -> None:
        super().__init__(document.analysis.settings)
        self.document = document
        self.thorough = thorough
        self.table = document.table
        self.analysis = document.analysis
        self.model = document.analysis.model
        self.kind = kind_of(self.model)
        self.store = store or FitStore()
        self.result = self.store.result_for(document, self.model)
        self.fit = self.result.fit

    def fit_as(self, own: type[F]) -> F:
        """For a kind's own view, which is given only that kind's fits."""
        assert isinstance(self.fit, own)
        return self.fit

    @property
    def others(self) -> list[Analysis]:
        return [analysis for analysis in self.document.analyses if analysis is not self.analysis]

    def result_of(self, analysis: Analysis) -> Result:
        return self.store.result_for(self.document, analysis.model)

    def unstyled(self, page: Page) -> Page:
        """A view's page, ready for the user's styles."""
        if not self.model.frequencies:
            return page
        column = self.table[self.model.frequencies]
        blocks = (
            one_point_per_row(each, column) if isinstance(each, Figure) else each for each in page.blocks
        )
        return replace(page, blocks=tuple(blocks))

    def styled(self, page: Page) -> Page:
        return styled_page(self.unstyled(page), self.analysis.styles, fit_text(self.result))

    @lazy
    def n_excluded(self) -> int:
        """Rows that the user excluded or filtered out."""
        keep = self.document.kept_rows()
        return 0 if keep is None else int(np.count_nonzero(~keep))

    def rows_summary(self) -> str:
        sample, n_excluded = self.fit.sample, len(self.document.excluded)
        n_used = len(sample.distinct_rows)
        used = f"{count(n_used, 'row')} used"
        if sample.n > n_used:
            used += f" for {count(sample.n, 'observation')}"
        failed = " or a group that could not be fitted" * any(part.slots is None for part in self.fit.parts)
        left_out = {
            "excluded": n_excluded,
            "filtered out": self.n_excluded - n_excluded,
            f"left out for missing values{failed}": sample.n_dropped,
            "of zero weight": self.table.n_rows - n_used - sample.n_dropped - self.n_excluded,
        }
        return ", ".join([used, *(f"{n:,} {why}" for why, n in left_out.items() if n)])


def has_mean(fit: Fit) -> bool:
    return fit.mean is not None


def has_terms(fit: Fit) -> bool:
    return fit.design is not None and bool(fit.design.layout.terms.terms)


def is_mean_alone(fit: Fit) -> bool:
    """As in a one-sample or paired t test."""
    return is_least_squares(fit) and not has_terms(fit)


def has_rows(table: Table | None) -> bool:
    return table is not None and table.n_rows > 0


def reports_several(scene: Scene) -> bool:
    return len(scene.document.reported) > 1


def always(_: object) -> bool:
    return True


@dataclass(frozen=True)
class View:
    id: str  # see TABS
    title: str
    build: Callable[[Scene], Page]
    applies: Callable[[Fit], bool] = has_mean
    # Whether it is ticked at first. None is for an aid to fitting, which no report offers.
    in_report: Callable[[Scene], bool] | None = lambda scene: False
    of_all_models: bool = False  # a report of several models then has it once
    suits: Callable[[Scene], bool] = always  # like `applies`, but of the table and the other models
    needs_joint_fit: bool = True
    unaffected_by: tuple[str, ...] = ()  # the codes of the fit's warnings that do not bear on it
    opens_tab: Callable[[Scene], bool] = lambda scene: False  # in place of the tab's main view
    methods: Callable[[Scene], str] | None = None  # what a report that has it adds to its methods


def import_notices(dataset: Dataset) -> tuple[Notice, ...]:
    return tuple(Notice(note.code, note.text) for note in dataset.notes if note.serious)
