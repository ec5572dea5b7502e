"""The report: the sections that the user chose, for one model or several, with the results first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from engine.document import Analysis, Document
from engine.document.store import FitStore
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.report.composites import composite_of
from engine.report.content import (
    OVERVIEWS,
    Block,
    Figure,
    Gallery,
    Page,
    Paragraph,
    PrintSize,
    Report,
    Section,
    SectionChoice,
    tab_of,
)
from engine.report.formatting import formatted
from engine.report.overview import overview
from engine.report.prose.methods import methods_paragraph
from engine.report.scene import Scene, View, import_notices, reports_several
from engine.report.styling import styled_view
from engine.report.views import views_of
from engine.table.dataset import Dataset
from engine.table.lineage import redacted_notes
from engine.table.steps import Average, LeaveOut
from engine.wording import count, listing, row_listing

MOST_LISTED_ROWS = 200
ORDER = ("fit", "summary", "compare", "predict", "residuals", "leverage")  # of the tabs
# The ids of the sections that are not views.
COMPOSITES, DATA, METHODS = "composites", "data", "methods"
# The Summary's matrices are long and seldom printed, so they have a tick of their own.
MATRICES = SectionChoice("summary.matrices", "Covariance and correlation matrices", False)
MATRIX_BLOCKS = ("information", "covariance", "correlations")


def section_choices(document: Document, store: FitStore) -> tuple[SectionChoice, ...]:
    """What a report of the chosen models can hold."""
    return _choices(document, _scenes(document, store)[0])


def default_title(document: Document) -> str:
    return (
        f"{listing([document.analyses[index].name for index in document.reported], 3)}: {document.data.name}"
    )


def full_report(document: Document, store: FitStore) -> Report:
    options, (scenes, failures) = document.report, _scenes(document, store)
    chosen = {each.id for each in _choices(document, scenes) if options.sections.get(each.id, each.default)}
    if not scenes and not chosen:
        raise next(iter(failures.values()))
    sections = list(_results(document, scenes, chosen)) if scenes else []
    sections += (Section(name, Page((), notices=(why.notice(),))) for name, why in failures.items())
    sections += (_overview(document, view) for view in OVERVIEWS if view in chosen)
    if COMPOSITES in chosen:
        composites = tuple(composite_of(document, each, store) for each in document.compositions)
        sections.insert(0, Section("Figures", Page(()), composites=composites))
    if DATA in chosen:
        sections.append(Section("Data", _data_page(document, scenes)))
    if METHODS in chosen:
        texts = (_named(scene, _methods(scene, chosen)) for scene in scenes)
        sections.append(Section("Methods", Page(tuple(Paragraph(METHODS, text) for text in texts))))
    if not sections:
        raise Refusal("The report would be empty. Tick a section that has something to show.")
    title = options.title.strip() or default_title(document)
    return Report(title, tuple(sections), date.today().isoformat(), options.notes.strip())


def _scenes(document: Document, store: FitStore) -> tuple[list[Scene], dict[str, Refusal]]:
    """Of the chosen models, and by its name why each of the others has no fit."""
    scenes, failures = [], {}
    for index in document.reported:
        try:
            scenes.append(Scene(replace(document, current=index), thorough=True, store=store))
        except Refusal as refusal:
            failures[document.analyses[index].name] = refusal
    return scenes, failures


def _overview(document: Document, view: str) -> Section:
    page = styled_view(overview(document, view), document.analysis.styles).page
    blocks = tuple(block for block in page.blocks if block.id != "prompt")
    return Section(
        OVERVIEWS[view], Page(blocks, notices=page.notices), sizes=_sizes(document.analysis, blocks)
    )


def _sizes(analysis: Analysis, blocks: Sequence[Block]) -> dict[str, PrintSize]:
    presets = {b.id: analysis.style(b.id).preset for b in blocks if isinstance(b, Figure)}
    return {
        key: PrintSize(each.width, each.height, each.font_points) for key, each in presets.items() if each
    }


def _offered(scene: Scene) -> list[View]:
    views = (view for view in views_of(scene).values() if view.in_report)
    return sorted(views, key=lambda view: ORDER.index(tab_of(view.id)))


def _wanted(scene: Scene, chosen: set[str]) -> list[View]:
    ids = chosen | {"summary"} if MATRICES.id in chosen else chosen
    return [view for view in _offered(scene) if view.id in ids]


def _choices(document: Document, scenes: Sequence[Scene]) -> tuple[SectionChoice, ...]:
    overviews = tuple(SectionChoice(view, title, False) for view, title in OVERVIEWS.items())
    if not scenes:
        return overviews
    views: dict[str, SectionChoice] = {}
    for scene in scenes:
        for view in _offered(scene):
            if view.id not in views or not views[view.id].default:
                views[view.id] = SectionChoice(
                    view.id, view.title, bool(view.in_report and view.in_report(scene))
                )
    return (
        *[SectionChoice(COMPOSITES, "Figures of several plots", True)] * bool(document.compositions),
        *sorted([*views.values(), MATRICES], key=lambda choice: ORDER.index(tab_of(choice.id))),
        *overviews,
        SectionChoice(DATA, "Data", True),
        SectionChoice(METHODS, "Methods", True),
    )


def _results(document: Document, scenes: Sequence[Scene], chosen: set[str]) -> Iterator[Section]:
    """Of several models, first what sets them side by side, and then each under its own name."""
    if len(document.reported) == 1:
        yield from _sections(scenes[0], _wanted(scenes[0], chosen), chosen)
        return
    yield from _shared_sections(document, scenes, chosen)
    for scene in scenes:
        views = [view for view in _wanted(scene, chosen) if not view.of_all_models]
        yield from _sections(scene, views, chosen, scene.analysis.name)


def _shared_sections(document: Document, scenes: Sequence[Scene], chosen: set[str]) -> Iterator[Section]:
    """Each as the model in view shows it, or else the first that has it. Unticked models stay out."""
    analyses = tuple(scene.analysis for scene in scenes)
    shared: dict[str, tuple[Scene, View]] = {}
    for index in sorted(range(len(analyses)), key=lambda index: analyses[index] is not document.analysis):
        scene = Scene(
            replace(document, analyses=analyses, current=index), thorough=True, store=scenes[0].store
        )
        for view in _wanted(scene, chosen):
            if view.of_all_models:
                shared.setdefault(view.id, (scene, view))
    yield from filter(None, (_section(scene, view, chosen) for scene, view in shared.values()))


def _sections(scene: Scene, views: Sequence[View], chosen: set[str], model: str = "") -> Iterator[Section]:
    """Each notice is told once. What casts doubt on the fit comes first, whichever views are chosen."""
    sections = [replace(each, model=model) for view in views if (each := _section(scene, view, chosen))]
    doubts = (*import_notices(_redacted(scene.document)) * (DATA not in chosen), *scene.result.notices)
    warnings, told = tuple(notice for notice in doubts if notice.serious), set[str]()
    if (model and sections) or (warnings and not sections):
        sections.insert(0, Section(scene.analysis.name, Page(())))
    for section in sections:
        fresh = {n.message: n for n in (*warnings, *section.page.notices) if n.message not in told}
        told |= fresh.keys()
        yield replace(section, page=replace(section.page, notices=tuple(fresh.values())))


def _section(scene: Scene, view: View, chosen: set[str]) -> Section | None:
    def printed(block: Block) -> bool:
        repeated = (view.id, block.id) == ("fit", "estimates") and "summary" in chosen
        if view.id == "summary":
            return (MATRICES.id if block.id in MATRIX_BLOCKS else view.id) in chosen
        return not (repeated or isinstance(block, Gallery) or block.id == "prompt")

    checkpoint()
    try:
        page = formatted(scene.styled(view.build(scene)), scene.document.table_format)
    except Refusal as refusal:
        page = Page((), notices=(refusal.notice(),))
    blocks = tuple(filter(printed, page.blocks))
    sizes = _sizes(scene.analysis, blocks)
    return (
        Section(view.title, Page(blocks, notices=page.notices), sizes=sizes)
        if blocks or page.notices
        else None
    )


def _methods(scene: Scene, chosen: set[str]) -> str:
    texts = [methods_paragraph(scene)]
    for view in _wanted(scene, chosen):
        with suppress(Refusal):  # its own section says why
            texts += [view.methods(scene)] if view.methods else []
    return " ".join(texts)


def _named(scene: Scene, text: str) -> str:
    return f"{scene.analysis.name}: {text}" if reports_several(scene) else text


def _redacted(document: Document) -> Dataset:
    return replace(document.data, notes=redacted_notes(document.data))


def _data_page(document: Document, scenes: Sequence[Scene]) -> Page:
    data = _redacted(document)
    size = f"{count(data.table.n_rows, 'row')} and {count(len(data.table.columns), 'column')}"
    used = " ".join(f"{_named(scene, scene.rows_summary())}." for scene in scenes)
    lines = [
        f"{data.name} has {size}{'.' if len(document.reported) > 1 else ':'} {used}",
        " ".join(note.text for note in data.notes if not note.serious),
    ]
    if len(document.excluded):
        lines.append(f"Excluded: {row_listing(document.excluded, MOST_LISTED_ROWS)}.")
    if document.row_filter.strip():
        lines.append(f"Only rows where {document.row_filter} are kept.")
    if data.steps:
        lines.append(f"After it was read, the table was changed in {count(len(data.steps), 'step')}.")
    if any(isinstance(step, Average) for step in data.steps):
        n_left_out = sum(len(step.rows) for step in data.steps if isinstance(step, LeaveOut))
        without = f", without {count(n_left_out, 'excluded row')}" if n_left_out else ""
        lines.append(f"Each row is a mean of replicates{without}.")
    lines += [f"Computed column: {name} = {expression}" for name, expression in data.computed]
    return Page(tuple(Paragraph("data", line) for line in lines if line), notices=import_notices(data))
