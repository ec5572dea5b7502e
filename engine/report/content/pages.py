"""Pages of blocks, and the tabs that show them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.problems import Notice, Remedy
from engine.report.content.controls import Control
from engine.report.content.figures import Figure
from engine.report.content.grids import Facts, Grid

# Titles by id. A tab's main view has the tab's id, and its others add to that, as in "compare.groups".
TABS = {
    "fit": "Fit",
    "summary": "Summary",
    "leverage": "Leverage",
    "residuals": "Residuals",
    "compare": "Compare",
    "predict": "Predict",
}
# The views of the table itself, which stand beside its cells and need no fit.
OVERVIEWS = {
    "data.descriptives": "Descriptives",
    "data.correlations": "Correlations",
    "data.scatter": "Scatter matrix",
    "data.missing": "Missing values",
}


def tab_of(view: str) -> str:
    tab = view.partition(".")[0]
    return view if view in OVERVIEWS else tab if tab in TABS else "fit"


@dataclass(frozen=True)
class Paragraph:
    id: str
    text: str
    headline: bool = False


@dataclass(frozen=True)
class Card:
    """One choice in a gallery: a sketch, a few words, and what a click on it does."""

    figure: Figure
    text: str
    remedy: Remedy


@dataclass(frozen=True)
class Gallery:
    id: str
    cards: tuple[Card, ...]


# Neighbouring figures share the space side by side, as do neighbouring titled facts.
Block = Figure | Grid | Facts | Paragraph | Gallery


@dataclass(frozen=True)
class Page:
    blocks: tuple[Block, ...]
    controls: tuple[Control, ...] = ()
    notices: tuple[Notice, ...] = ()
    pending: str = ""  # what slow work is still to come, such as "Profiling the likelihood"
    fills_in: bool = False  # whether, made again during that work, the page shows what is done so far


@dataclass(frozen=True)
class EstimateText:
    parameter: str
    group: str  # or level, if the parameter has a value for each
    text: str  # such as "EC50[A] = 1.25 (SE 0.11)"


@dataclass(frozen=True)
class FitText:
    """What annotations may quote of the fit."""

    equation: str = ""
    estimates: tuple[EstimateText, ...] = ()


@dataclass(frozen=True)
class RenderedView:
    """A page of the current model, with the views that the model offers."""

    view: str  # the one asked for or, where that does not apply, the first of its tab
    views: Mapping[str, str]  # titles by id
    page: Page
    rows_summary: str  # such as "48 rows used, 2 excluded"
    fit_text: FitText = FitText()
    openings: Mapping[str, str] = field(default_factory=dict)  # by tab, the view it opens on if not its own


@dataclass(frozen=True)
class ModelRank:
    """A model's line in the list of models."""

    name: str
    text: str  # such as "AICc -1.7"
    best: bool  # the lowest AICc among the models that can be compared with it
    tooltip: str
