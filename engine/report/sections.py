"""The full report of a model: its data, the pages worth printing, and the methods."""

from dataclasses import replace

from engine.report.content import Page, Paragraph, Report, Section, tab_of
from engine.report.prose.methods import methods_paragraph
from engine.report.scene import Scene, import_notices
from engine.report.views import views_of
from engine.table.lineage import redacted_notes
from engine.wording import count, row_listing

MOST_LISTED_ROWS = 200
ORDER = ("fit", "summary", "residuals", "leverage", "compare", "predict")  # of the tabs


def full_report(scene: Scene) -> Report:
    analysis = scene.analysis
    views = [view for view in views_of(scene).values() if view.in_report and view.in_report(scene)]
    sections, told = [Section("Data", _data_page(scene))], set[str]()
    for view in sorted(views, key=lambda view: ORDER.index(tab_of(view.id))):
        page = scene.styled(view.build(scene))
        fresh = tuple(notice for notice in page.notices if notice.message not in told)
        told |= {notice.message for notice in fresh}
        blocks = tuple(
            block for block in page.blocks if (view.id, block.id) != ("fit", "estimates")
        )  # as in Summary
        sections.append(Section(view.title, Page(blocks, notices=fresh)))
    sections.append(Section("Methods", Page((Paragraph("methods", methods_paragraph(scene)),))))
    return Report(f"{analysis.name}: {scene.document.data.name}", tuple(sections))


def _data_page(scene: Scene) -> Page:
    document = scene.document
    data = replace(document.data, notes=redacted_notes(document.data))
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
    return Page(tuple(Paragraph("data", line) for line in lines if line), notices=import_notices(data))
