"""The caption that goes with an exported figure."""

from engine.document.compositions import LETTERS
from engine.report.content import Composite, Figure
from engine.report.markup import plain


def name_of(figure: Figure) -> str:
    axes = (plain(axis.title) for axis in (figure.y, figure.x))
    return plain(figure.title) or " against ".join(filter(None, axes)) or "Plot"


def caption_of(figure: Figure | Composite) -> str:
    """What is plotted, and then what its points, bars and bands are; of several plots, by their letters."""
    if isinstance(figure, Composite):
        lettered = zip(LETTERS, figure.figures, strict=False)
        return " ".join(f"({letter}) {caption_of(each)}" for letter, each in lettered)
    return f"{name_of(figure).rstrip('.')}. {figure.caption}".strip()
