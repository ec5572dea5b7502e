"""A report as HTML. Whoever can draw supplies the pictures."""

from collections.abc import Callable
from dataclasses import dataclass

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

import resources
from engine.report.content import Report
from engine.report.export.layout import Illustration, numbered, page_wide, printable
from engine.report.export.tables import numeric_columns


@dataclass(frozen=True)
class Image:
    url: str
    width: int
    height: int


Illustrate = Callable[[Illustration], Image]


def report_html(report: Report, illustrate: Illustrate, for_paper: bool = False) -> str:
    source = (resources.FOLDER / "report.html").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, finalize=_printable)
    return environment.from_string(source).render(
        report=report,
        sections=numbered(report),
        for_paper=for_paper,
        kind=lambda part: type(part).__name__,
        pieces=page_wide if for_paper else lambda grid: [grid],
        illustrate=illustrate,
        numeric_columns=numeric_columns,
    )


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
