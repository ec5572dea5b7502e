"""Finds the plots of a figure of several, each as its model and style now make it."""

from dataclasses import replace

from engine.document import Document
from engine.document.compositions import LETTERS, MOST_COLUMNS, Composition, PlotSource
from engine.document.figure_style import Preset
from engine.document.store import FitStore
from engine.problems import Refusal
from engine.report.content import OVERVIEWS, Block, Composite, Figure
from engine.report.overview import overview
from engine.report.scene import Scene
from engine.report.styling import styled_view
from engine.report.views import views_of
from engine.wording import quoted

PAGE = 175, 230  # millimetres: the two columns of a journal, and the height of its page


def composite_of(document: Document, composition: Composition, store: FitStore) -> Composite:
    """Refused if any plot cannot be drawn, since to leave it out would change the others' letters."""
    figures = []
    for letter, source in zip(LETTERS, composition.plots, strict=False):
        try:
            figures.append(_figure(document, source, store))
        except Refusal as refusal:
            where = f"Plot {letter} of {quoted(composition.name)}, from {quoted(source.model)},"
            raise Refusal(f"{where} cannot be drawn. {refusal.message}") from refusal
    if not figures:
        raise Refusal(f"{quoted(composition.name)} has no plots.")
    columns = max(min(composition.columns, len(figures), MOST_COLUMNS), 1)
    first = composition.plots[0]
    preset = _showing(document, first).analysis.style(first.figure).preset or Preset()
    size = composition.size or _size(preset, columns, -(-len(figures) // columns))
    return Composite(
        composition.name, tuple(figures), columns, size, composition.font_points or preset.font_points
    )


def _showing(document: Document, source: PlotSource) -> Document:
    for sheet in document.sheets:
        for index, analysis in enumerate(sheet.analyses):
            if (sheet.name, analysis.name) == (source.sheet, source.model):
                return replace(document.showing(sheet), current=index, view=source.view)
    raise Refusal("That model is gone.")


def _blocks(document: Document, store: FitStore) -> tuple[Block, ...]:
    if document.view in OVERVIEWS:
        return styled_view(overview(document, document.view), document.analysis.styles).page.blocks
    scene = Scene(document, thorough=True, store=store)
    view = views_of(scene).get(document.view)
    return scene.styled(view.build(scene)).blocks if view else ()


def _figure(document: Document, source: PlotSource, store: FitStore) -> Figure:
    document = _showing(document, source)
    for block in _blocks(document, store):
        if isinstance(block, Figure) and block.id == source.figure:
            # A view's own title tells its plots apart on the screen. Here the letters and the axes do.
            needless = document.analysis.style(block.id).title is None and block.x.title and block.y.title
            return replace(block, title="") if needless else block
    raise Refusal("The model no longer has this plot.")


def _size(preset: Preset, columns: int, rows: int) -> tuple[int, int]:
    """Each plot has the preset's size, as far as a page or slide allows, and is never very flat."""
    width = min(columns * preset.width, max(preset.width, PAGE[0]))
    row = min(preset.height, 0.85 * width / columns)
    tallest = PAGE[1] if preset.width <= PAGE[0] else preset.height
    return round(width), round(min(rows * row, tallest))
