"""What the window asks of the engine. Each request is a pure function that may run on any thread."""

from dataclasses import dataclass

from engine.report.content import Page

TABS = ("Fit", "Summary", "Leverage", "Residuals", "Compare", "Predict")


@dataclass(frozen=True)
class Shown:
    """A page of the current model, with the views that the model offers."""

    view: str  # the one asked for or, where that does not apply, the first of its tab
    views: tuple[tuple[str, str], ...]  # (tab, view); each tab's first view has the tab's name
    page: Page
    rows_summary: str  # such as "48 rows used, 2 excluded"


@dataclass(frozen=True)
class Standing:
    """A model's line in the list of models."""

    name: str
    text: str  # such as "AICc -1.7"
    best: bool  # the lowest AICc among the models that can be compared with it
    tooltip: str
