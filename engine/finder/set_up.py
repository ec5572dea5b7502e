"""An analysis as users name it, and how it becomes a model and a view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from engine.document import Document, Setting
from engine.document.edits import revise
from engine.examples import example_titled
from engine.finder.columns import Columns, Unsuitable
from engine.models.conversion import variables_of
from engine.models.spec import Model
from engine.problems import Refusal, Remedy
from engine.report.content import OVERVIEWS
from engine.table.steps import Stack
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class SetUp:
    title: str
    synonyms: str  # parted by commas
    purpose: str
    needs: str  # completes "It needs"
    model: Callable[[Columns], Model]
    example: str = ""  # its title
    view: str = "fit"
    settings: Mapping[str, Setting] = field(default_factory=dict)
    stack: Callable[[Table], Stack | None] = lambda table: None  # that would make a wide table suit
    grouped_view: str = ""  # in place of `view`, if the model has a predictor

    def applied_to(self, document: Document) -> Document:
        """With its model in view, which is added unless it is there already."""
        try:
            model = self.model(Columns(document.table, document.analysis.model))
        except Unsuitable:
            raise self.refusal("This table does not suit", *self._stacking(document.table)) from None
        if self.view not in OVERVIEWS:
            frequencies = model.frequencies or document.analysis.model.frequencies  # a fact about the rows
            document = self._showing(document, replace(model, frequencies=frequencies))
        view = (
            self.grouped_view
            if self.grouped_view and variables_of(model, document.table).predictors
            else self.view
        )
        return replace(document.with_settings(self.settings), view=view)

    def on_example(self) -> Document:
        if not self.example:
            raise self.refusal("Open a table for")
        return self.applied_to(example_titled(self.example).document())

    def refusal(self, opening: str, *remedies: Remedy) -> Refusal:
        example = [Remedy("Open the example", example=self.on_example)] if self.example else []
        return Refusal(f"{opening} “{self.title}”. It needs {self.needs}.", *remedies, *example)

    def _stacking(self, table: Table) -> list[Remedy]:
        step = self.stack(table) if table.n_rows else None
        if step is None:
            return []
        return [Remedy("Stack the columns", rearrange=lambda old: self.applied_to(revise(old, step)))]

    def _showing(self, document: Document, model: Model) -> Document:
        for index, each in enumerate(document.analyses):
            agrees = all(each.settings.get(key, value) == value for key, value in self.settings.items())
            if each.model == model and agrees:
                return replace(document, current=index)
        taken = any(each.name == self.title for each in document.analyses)
        return document.add_model(model).with_analysis(
            name=document.unused_name(self.title) if taken else self.title
        )


@dataclass(frozen=True)
class Absent:
    """An analysis that Fitwright lacks."""

    title: str
    synonyms: str
    nearest: str  # the title of a set-up
