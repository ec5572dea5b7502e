"""Reports, which are made of pages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.report.content.figures import Composite
from engine.report.content.pages import (
    Page,
)


@dataclass(frozen=True)
class PrintSize:
    width: float  # millimetres
    height: float
    font_points: float


@dataclass(frozen=True)
class Section:
    heading: str
    page: Page
    model: str = ""  # in a report of several models, the one under whose heading it stands
    sizes: Mapping[str, PrintSize] = field(default_factory=dict)  # that the user chose, by the figures' ids
    composites: tuple[Composite, ...] = ()

    @property
    def level(self) -> int:
        return 2 if self.model else 1


@dataclass(frozen=True)
class SectionChoice:
    """A section that a report can have."""

    id: str
    title: str
    default: bool


@dataclass(frozen=True)
class Report:
    title: str
    sections: tuple[Section, ...]
    date: str
    notes: str = ""
