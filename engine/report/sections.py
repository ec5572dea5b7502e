"""The full report of a model: its data, the pages worth printing, and the methods."""

from engine.report.content import Block, Grid, Page, Paragraph, Report, Section
from engine.report.prose.methods import methods_paragraph
from engine.report.scene import Scene, import_notices
from engine.report.views import VIEWS
from engine.wording import count, row_listing

MOST_LISTED_ROWS = 200
ALWAYS = ("Fit", "Summary", "Residuals", "Leverage", "Influence", "Compare", "Groups")


def full_report(scene: Scene) -> Report:
    analysis = scene.analysis
    where_used = {
        "All models": bool(scene.others),
        "Predict": analysis.new_rows is not None and analysis.new_rows.n_rows > 0,
        "Inverse prediction": analysis.unknowns is not None and analysis.unknowns.n_rows > 0,
    }
    wanted = [*ALWAYS, *(name for name, used in where_used.items() if used)]
    views = {view.name: view for view in VIEWS if view.applies(scene.fit)}
    sections, told = [Section("Data", _data_page(scene))], set[str]()
    for name in filter(views.__contains__, wanted):
        page = scene.styled(views[name].build(scene))
        fresh = tuple(notice for notice in page.notices if notice.message not in told)
        told |= {notice.message for notice in fresh}
        blocks = tuple(block for block in page.blocks if name != "Fit" or not _is_estimates(block))
        sections.append(Section(name, Page(blocks, notices=fresh)))
    sections.append(Section("Methods", Page((Paragraph(methods_paragraph(scene)),))))
    return Report(f"{analysis.name}: {scene.document.data.name}", tuple(sections))


def _is_estimates(block: Block) -> bool:
    """The Summary has them too."""
    return isinstance(block, Grid) and block.headings[0].text == "Parameter"


def _data_page(scene: Scene) -> Page:
    document, data = scene.document, scene.document.data
    size = f"{count(scene.table.n_rows, 'row')} and {count(len(scene.table.columns), 'column')}"
    lines = [
        f"{data.name} has {size}: {scene.rows_summary()}.",
        " ".join(note.text for note in data.notes if not note.serious),
    ]
    if len(document.excluded):
        lines.append(f"Excluded: {row_listing(document.excluded, MOST_LISTED_ROWS)}.")
    if document.row_filter.strip():
        lines.append(f"Only rows where {document.row_filter} are kept.")
    if data.steps:
        lines.append(f"After it was read, the table was changed in {count(len(data.steps), 'step')}.")
    lines += [f"Computed column: {name} = {expression}" for name, expression in data.computed]
    return Page(tuple(Paragraph(line) for line in lines if line), notices=import_notices(data))
