"""Figures of several plots. Each plot is a reference, so that it follows its model and its style."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from string import ascii_uppercase

from engine.problems import Refusal
from engine.wording import quoted

LETTERS = ascii_uppercase
MOST_COLUMNS = 4
SIZE_LIMITS = {"width": (40, 600), "height": (30, 600), "font_points": (5, 36)}  # millimetres and points


@dataclass(frozen=True)
class PlotSource:
    sheet: str | None  # of the workbook, if the table came from one
    model: str
    view: str
    figure: str


@dataclass(frozen=True)
class Composition:
    name: str
    plots: tuple[PlotSource, ...] = ()  # in the order of their letters
    columns: int = 2
    size: tuple[int, int] | None = None  # millimetres; None follows the first plot's preset
    font_points: int | None = None

    def __post_init__(self) -> None:
        if len(self.plots) > len(LETTERS):
            raise Refusal(f"{quoted(self.name)} can have at most {len(LETTERS)} plots.")
        for value, (least, most) in zip(
            (*(self.size or (None, None)), self.font_points), SIZE_LIMITS.values(), strict=True
        ):
            if value is not None and not least <= value <= most:
                raise Refusal(
                    f"{quoted(self.name)} has a size of {value}, which is not from {least} to {most}."
                )

    def adding(self, plot: PlotSource) -> "Composition":
        return self if plot in self.plots else replace(self, plots=(*self.plots, plot))

    def removing(self, plot: PlotSource) -> "Composition":
        return replace(self, plots=tuple(each for each in self.plots if each != plot))

    def moving(self, plot: PlotSource, position: int) -> "Composition":
        others = self.removing(plot).plots
        return replace(self, plots=(*others[:position], plot, *others[position:]))


Compositions = tuple[Composition, ...]


def unused_figure_name(compositions: Compositions) -> str:
    taken = {each.name for each in compositions}
    return next(name for number in count(1) if (name := f"Figure {number}") not in taken)


def with_sources(
    compositions: Compositions, follow: Callable[[PlotSource], PlotSource | None]
) -> Compositions:
    """A plot for which `follow` gives None is dropped, and so is a figure that has none left."""
    followed = (replace(each, plots=tuple(filter(None, map(follow, each.plots)))) for each in compositions)
    return tuple(each for each in followed if each.plots)
