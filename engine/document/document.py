"""Everything the user has made, as one immutable value. Undo keeps earlier values; fits are derived."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import count
from typing import Any

import numpy as np

from engine.arrays import Integers, Mask
from engine.document.compositions import Composition, Compositions, PlotSource, with_sources
from engine.document.figure_style import UNSTYLED, FigureStyle, Styles, with_layer_renamed
from engine.document.report_options import ReportOptions
from engine.document.settings import Setting, is_of_table, model_reference, with_model_renamed
from engine.document.table_format import TableFormat
from engine.formula.parser import parse_expression
from engine.models.spec import Model
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.expressions import evaluate
from engine.table.table import Table
from engine.wording import quoted


@dataclass(frozen=True)
class Truth:
    """The relationship that simulated data were drawn from."""

    equation: str  # of the mean, such as "tip = a + b*order"
    parameters: tuple[tuple[str, float], ...]
    sigma: float | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """A named model, with how it is viewed."""

    name: str
    model: Model
    settings: Mapping[str, Setting] = field(default_factory=dict)  # by the keys of the pages' controls
    new_rows: Table | None = None  # to predict
    unknowns: Table | None = None  # measured responses, to find the x of
    in_report: bool = False  # while no model is, the report is of the one in view
    styles: Styles = field(default_factory=dict)

    def style(self, figure: str) -> FigureStyle:
        return self.styles.get(figure, UNSTYLED)

    def viewing_table_like(self, other: Analysis) -> Analysis:
        """With the other's settings and styles for the views of the table."""

        def merged(own: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
            kept = {key: value for key, value in own.items() if not is_of_table(key)}
            return kept | {key: value for key, value in theirs.items() if is_of_table(key)}

        return replace(
            self, settings=merged(self.settings, other.settings), styles=merged(self.styles, other.styles)
        )


@dataclass(frozen=True, eq=False)
class Worksheet:
    """A table, with its own models and all that goes with them."""

    data: Dataset
    analyses: tuple[Analysis, ...]  # never empty
    current: int = 0
    excluded: Integers = field(default_factory=lambda: np.empty(0, np.intp))  # sorted row positions
    row_filter: str = ""  # a condition that rows must meet
    truths: tuple[Truth, ...] = ()
    report: ReportOptions = field(default_factory=ReportOptions)

    @property
    def name(self) -> str | None:
        """In its workbook, if it came from one."""
        return self.data.source.sheet if self.data.source else None

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def analysis(self) -> Analysis:
        return self.analyses[self.current]

    @property
    def reported(self) -> tuple[int, ...]:
        """The positions of the models that the report is of."""
        return tuple(index for index, each in enumerate(self.analyses) if each.in_report) or (self.current,)

    def kept_rows(self) -> Mask | None:
        """The rows that are neither excluded nor filtered out; None if that is all of them."""
        if not len(self.excluded) and not self.row_filter.strip():
            return None
        keep = np.ones(self.table.n_rows, bool)
        if self.row_filter.strip():
            keep = np.abs(evaluate(parse_expression(self.row_filter), self.table)) > 0
        keep[self.excluded] = False
        return keep


@dataclass(frozen=True, eq=False)
class Document(Worksheet):
    """The sheet in view, and the others of its workbook that were visited."""

    view: str = "fit"
    other_sheets: tuple[Worksheet, ...] = ()  # the latest first
    compositions: Compositions = ()  # figures of several plots, from the models of any sheet
    table_format: TableFormat = field(default_factory=TableFormat)

    @property
    def sheets(self) -> tuple[Worksheet, ...]:
        return (self, *self.other_sheets)

    def showing(self, sheet: Worksheet) -> Document:
        """With this sheet in view, and the one that was in view among the others."""
        if sheet is self:
            return self
        others = (Worksheet(**_parts(self)), *(other for other in self.other_sheets if other is not sheet))
        return replace(self, **_parts(sheet), other_sheets=others)

    def with_analysis(self, **changes: Any) -> Document:
        """Change fields of the current analysis."""
        analyses = list(self.analyses)
        analyses[self.current] = replace(self.analysis, **changes)
        return replace(self, analyses=tuple(analyses))

    def with_setting(self, key: str, value: Setting) -> Document:
        return self.with_settings({key: value})

    def with_settings(self, settings: Mapping[str, Setting]) -> Document:
        return self.with_analysis(settings={**self.analysis.settings, **settings})._shared(*settings)

    def with_style(self, figure: str, style: FigureStyle) -> Document:
        styles = {**self.analysis.styles, figure: style}
        styles = {key: each for key, each in styles.items() if each != UNSTYLED}
        return self.with_analysis(styles=styles)._shared(figure)

    def _shared(self, *changed: str) -> Document:
        """The table looks the same whichever model is in view."""
        if not any(map(is_of_table, changed)):
            return self
        own = self.analysis
        analyses = (each if each is own else each.viewing_table_like(own) for each in self.analyses)
        return replace(self, analyses=tuple(analyses))

    def with_report(self, options: ReportOptions, models: tuple[int, ...]) -> Document:
        """A report of just the model in view goes on to follow whichever is in view."""
        marks = [index in models and models != (self.current,) for index in range(len(self.analyses))]
        if options == self.report and marks == [each.in_report for each in self.analyses]:
            return self
        analyses = (replace(each, in_report=mark) for each, mark in zip(self.analyses, marks, strict=True))
        return replace(self, report=options, analyses=tuple(analyses))

    def composition(self, name: str) -> Composition:
        """An empty one if there is none of this name."""
        return next((each for each in self.compositions if each.name == name), Composition(name))

    def with_composition(self, changed: Composition) -> Document:
        """In place of the one of its name. One with no plots is dropped."""
        if changed == self.composition(changed.name):
            return self
        by_name = {each.name: each for each in (*self.compositions, changed)}
        return replace(self, compositions=tuple(each for each in by_name.values() if each.plots))

    def without_lost_plots(self) -> Document:
        """Else a later model of the same name would take the place of one that is gone."""
        models = {(sheet.name, each.name) for sheet in self.sheets for each in sheet.analyses}
        kept = with_sources(
            self.compositions, lambda plot: plot if (plot.sheet, plot.model) in models else None
        )
        return replace(self, compositions=kept)

    def differs_only_in_styles(self, other: Document) -> bool:
        """Those of the current model. Every other part is the very same object."""
        return (
            _same_but(self, other, "analyses")
            and len(self.analyses) == len(other.analyses)
            and all(
                _same_but(mine, theirs, "styles") if mine is self.analysis else mine is theirs
                for mine, theirs in zip(self.analyses, other.analyses, strict=True)
            )
        )

    def add(self, analysis: Analysis) -> Document:
        return replace(self, analyses=(*self.analyses, analysis), current=len(self.analyses))

    def add_model(self, model: Model) -> Document:
        return self.add(Analysis(self.unused_name("Model"), model).viewing_table_like(self.analysis))

    def duplicate(self) -> Document:
        return self.add(replace(self.analysis, name=self.unused_name(self.analysis.name)))

    def rename(self, name: str) -> Document:
        name, old = name.strip(), self.analysis.name
        if not name:
            raise Refusal("A model needs a name.")
        if name != old and any(analysis.name == name for analysis in self.analyses):
            raise Refusal(f"There is already a model called {quoted(name)}.")
        followers = tuple(
            replace(
                each,
                settings=with_model_renamed(each.settings, old, name),
                styles=with_layer_renamed(each.styles, model_reference(old), model_reference(name)),
            )
            for each in self.analyses
        )

        def follow(plot: PlotSource) -> PlotSource:
            return replace(plot, model=name) if (plot.sheet, plot.model) == (self.name, old) else plot

        compositions = with_sources(self.compositions, follow)
        return replace(self, analyses=followers, compositions=compositions).with_analysis(name=name)

    def delete(self) -> Document:
        if len(self.analyses) == 1:
            raise Refusal("The only model cannot be deleted.")
        others = self.analyses[: self.current] + self.analyses[self.current + 1 :]
        return replace(self, analyses=others, current=min(self.current, len(others) - 1)).without_lost_plots()

    def exclude(self, rows: Integers) -> Document:
        return self._with_exclusion(rows, True)

    def include(self, rows: Integers) -> Document:
        return self._with_exclusion(rows, False)

    def _with_exclusion(self, rows: Integers, excluded: bool) -> Document:
        marks = np.zeros(self.table.n_rows, bool)
        marks[self.excluded] = True
        marks[rows] = excluded
        return replace(self, excluded=np.flatnonzero(marks))

    def unused_name(self, like: str) -> str:
        stem = like.rstrip("0123456789").rstrip() or "Model"
        taken = {analysis.name for analysis in self.analyses}
        return next(name for number in count(2) if (name := f"{stem} {number}") not in taken)


def _same_but(one: Any, other: Any, name: str) -> bool:
    return all(
        getattr(one, each.name) is getattr(other, each.name) for each in fields(one) if each.name != name
    )


def _parts(sheet: Worksheet) -> dict[str, Any]:
    return {part.name: getattr(sheet, part.name) for part in fields(Worksheet)}
