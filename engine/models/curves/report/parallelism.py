"""The test of parallelism, on which a relative potency depends."""

from engine.models.curves.fitting import CurveFit
from engine.models.curves.potency import parallel_names
from engine.models.curves.report.groups import sharing_test
from engine.problems import Refusal
from engine.report.content import Block, Cell, Paragraph
from engine.report.scene import Scene
from engine.report.tables import grid
from engine.wording import listing, percent

TESTING = "Testing parallelism"
HEADINGS = (
    "Shared",
    ("F", "The fall in the residual sum of squares per df when each group has its own values."),
    ("df", "The parameters that this adds."),
    ("p", "Of F, or of the likelihood ratio where each group has its own scatter."),
)


def tests_parallelism(fit: CurveFit) -> bool:
    return len(fit.layout.levels) > 1 and bool(parallel_names(fit))


def parallelism_blocks(fit: CurveFit, scene: Scene) -> list[Block]:
    if not tests_parallelism(fit):
        return []
    if not scene.thorough:
        return [Paragraph("parallelism", f"{TESTING}…")]
    names, size = parallel_names(fit), 1 - fit.model.level
    try:
        test = sharing_test(scene, names)
    except Refusal as refusal:
        return [Paragraph("parallelism", f"Parallelism cannot be tested. {refusal.message}")]
    verdict = (
        f"The curves are not parallel at the {percent(size)} level, so no single potency holds at all doses."
        if test.p_calibrated < size
        else f"The curves show no departure from parallel at the {percent(size)} level, which is no proof."
    )
    row = [Cell(listing(names)), Cell.of(test.f), Cell.of(test.df), Cell.of_p(test.p_calibrated)]
    return [grid("parallelism", "Test of parallelism", HEADINGS, [row], verdict)]
