"""All the models of a table, ranked by AICc."""

from engine.report.content import Cell, Page, Paragraph
from engine.report.ranking import rank
from engine.report.scene import Scene, View, always
from engine.report.tables import grid, likelihood_cell
from engine.wording import quoted

UNLIKE = "Its likelihood is of something else: another response, or counts against measurements."


def ranking_page(scene: Scene) -> Page:
    if not scene.thorough:
        return Page((), pending="Fitting all models")
    if not scene.others:
        return Page((Paragraph("prompt", "Add or duplicate a model, and all are ranked here by AICc."),))
    ranks = rank(scene.document, scene.store)
    peers = next(entry for entry in ranks if entry.analysis is scene.analysis).peers
    ranked = sorted((entry for entry in ranks if entry.analysis.name in peers), key=lambda entry: entry.aicc)
    headings = [
        "Model",
        "Formula",
        ("AICc", "On the rows that all these models can use. Lower is better."),
        ("ΔAICc", "Above the best model. Under 2 is weak evidence."),
        ("Weight", "Akaike weight: exp(-ΔAICc/2), scaled to add up to 1."),
    ]
    rows = [
        [
            Cell(e.analysis.name),
            Cell(e.analysis.model.formula_on_one_line),
            likelihood_cell(e.aicc),
            likelihood_cell(e.aicc - ranked[0].aicc),
            Cell.of(e.weight, 3),
        ]
        for e in ranked
    ]
    apart = [
        Paragraph("unranked", f"{quoted(entry.analysis.name)} is not ranked. {entry.problem or UNLIKE}")
        for entry in ranks
        if entry.analysis.name not in peers
    ]
    refitted = [entry for entry in ranked if entry.refitted]
    caption = f"All are fitted to the {refitted[0].n:,} rows that all can use." if refitted else ""
    return Page((*([grid("ranking", "Models by AICc", headings, rows, caption)] if rows else []), *apart))


VIEWS = (
    View(
        "compare.all-models",
        "All models",
        ranking_page,
        always,
        in_report=lambda scene: bool(scene.others),
        of_all_models=True,
    ),
)
