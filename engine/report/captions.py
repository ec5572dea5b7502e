"""The caption that goes with an exported figure."""

from engine.document.compositions import LETTERS
from engine.report.content import Composite, Figure
from engine.report.markup import plain
from engine.report.panels import panels_of


def name_of(figure: Figure) -> str:
    axes = " against ".join(filter(None, (plain(axis.title) for axis in (figure.y, figure.x))))
    return ": ".join(filter(None, (plain(figure.title).rstrip("."), axes))) or (
        "Scatter matrix" if figure.cells else "Plot"
    )


def caption_of(figure: Figure | Composite) -> str:
    """What is plotted, and then what its points, bars and bands are; of several plots, by their letters."""
    if isinstance(figure, Composite):
        lettered = zip(LETTERS, figure.figures, strict=False)
        return " ".join(f"({letter}) {caption_of(each)}" for letter, each in lettered)
    split = ", with one panel for each group on shared axes" * bool(panels_of(figure))
    return f"{name_of(figure).rstrip('.')}{split}. {figure.caption}".strip()
