"""Which groups differ, and by how much: adjusted means with their contrasts, and marginal effects."""

from engine.document.settings import (
    MEANS_BY_KEY,
    MEANS_SLOPE_KEY,
    MEANS_WITHIN_KEY,
    contrasts_key,
    reference_key,
)
from engine.formula.spelling import quote_name
from engine.formula.tree import Name
from engine.inference.means.adjusted import AdjustedMeans
from engine.inference.means.contrasts import PAIRWISE, REFERENCE, Contrasts, contrasts_of, omnibus_tests
from engine.inference.means.grid import MOST_MEANS, categories_of, mean_column
from engine.inference.means.marginal import marginal_effects
from engine.inference.means.welch import no_welch_reason, pooling_is_doubtful
from engine.models.design.variables import source_of
from engine.models.fitted import Fit, mean_of
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Block, Choice, Control, Page, Paragraph
from engine.report.grouping import MOST_COLOURS, has_at_most, interacts
from engine.report.held_values import MOST_HELD_CONTROLS, held_control
from engine.report.means import prose
from engine.report.means.figures import interaction_figure, means_figure
from engine.report.means.tables import effects_grid, means_grids
from engine.report.scene import Scene, View, has_terms
from engine.report.sweep import indicators_of
from engine.table.categories import as_category

SCATTER_KEY, TYPED = "means.scatter", "typed"
MOST_PAIRED_LEVELS = 20  # beyond which no contrasts are made until they are asked for
MOST_QUICK_ROWS = 20_000
MARKS = (("p", "p-values"), ("stars", "Stars"), ("letters", "Letters"), ("", "None"))


def factors_of(fit: Fit) -> list[str]:
    """The predictors that means can be taken by: categories, and then numbers that are 0 or 1."""
    if fit.mean is None:
        return []
    columns, categories, indicators = fit.mean.surface.columns, categories_of(fit), indicators_of(fit)
    names = [name for name in columns if name in categories or name in indicators]
    names.sort(key=lambda name: name not in categories)
    return [name for name in names if has_at_most(fit.sample.table[name], MOST_MEANS)]


def has_only_factors(scene: Scene) -> bool:
    return 0 < len(factors_of(scene.fit)) == len(mean_of(scene.fit).surface.columns)


class MeansChoices:
    """The means and contrasts that the user's settings ask for, with the controls that change them."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.controls: list[Control] = []
        self.notices: list[Notice] = []
        by = self._by()
        slope, held = self._slope_and_held(by)
        self.means = AdjustedMeans(scene.result, by, slope, held=held)
        self.contrasts: Contrasts | None = None
        wanted, reference = self._wanted()
        if self._welch():
            self.means = AdjustedMeans(scene.result, by, slope, True, held)
        if prose.scatters_unequally(self.means):
            label, value = ("Pool it", "pooled") if self.means.welch else ("Use Welch's form", "own")
            self.notices.append(prose.scatter_notice(self.means, Remedy(label, setting=(SCATTER_KEY, value))))
        try:
            self.contrasts = contrasts_of(self.means, wanted, reference) if wanted else None
        except Refusal as refusal:  # the controls must stay, to put it right with
            self.notices.append(refusal.notice())
        self.marks = self._marks()

    def _offer(self, choice: Choice) -> str:
        if len(choice.options) > 1:
            self.controls.append(choice)
        return choice.value

    def _by(self) -> list[str]:
        scene, table = self.scene, self.scene.fit.sample.table
        names = factors_of(scene.fit)
        first = self._offer(scene.choice(MEANS_BY_KEY, "By", names, tooltip="Whose levels are compared."))
        most = min(MOST_MEANS // len(as_category(table[first]).levels), MOST_COLOURS)
        others = [name for name in names if name != first and has_at_most(table[name], most)]
        usual = next((name for name in others if interacts(scene.fit, first, name)), "")
        tooltip = "Compare them separately at each level of another category."
        within = self._offer(
            scene.choice(MEANS_WITHIN_KEY, "Within", [("", "Nothing"), *others], usual, tooltip)
        )
        return [first, within] if within else [first]

    def _slope_and_held(self, by: list[str]) -> tuple[str, dict[str, float]]:
        """A value to hold a number at is offered only where it changes the contrasts."""
        scene, fit = self.scene, self.scene.fit
        factors = {*categories_of(fit), *by}
        numbers = [name for name in mean_of(fit).surface.columns if name not in factors]
        numbers = [name for name in numbers if interacts(fit, by[0], name)]
        options = [("", "Means"), *((name, f"Slopes of {name}") for name in numbers)]
        slope, held = self._offer(scene.choice(MEANS_SLOPE_KEY, "Show", options)), {}
        for name in numbers[:MOST_HELD_CONTROLS]:
            control, column = held_control(scene, mean_column(fit.sample.table[name]), False, self.notices)
            self.controls.append(control)
            held[name] = float(column.values[0])
        return slope, held

    def _wanted(self) -> tuple[str, str]:
        scene, levels = self.scene, self.means.grid.by[0]
        if len(labels := levels.labels) <= 2:
            return PAIRWISE * (len(labels) == 2), ""
        options = (PAIRWISE, "All pairs"), (REFERENCE, "Against one"), (TYPED, "Typed"), ("", "None")
        usual = PAIRWISE * (len(labels) <= MOST_PAIRED_LEVELS)
        tooltip = "All pairs by Tukey's method, or each level against one by Dunnett's."
        wanted = self._offer(scene.choice("means.contrasts", "Contrasts", options, usual, tooltip))
        if wanted == REFERENCE:
            usual = scene.model.labels.get(levels.name, "")
            return wanted, self._offer(scene.choice(reference_key(levels.name), "Reference", labels, usual))
        if wanted != TYPED:
            return wanted, ""
        example = "({1} + {2})/2 - {0}".format(*map(quote_name, labels[:3]))
        entry = scene.entry(
            contrasts_key(levels.name), "Contrast", example, "Put semicolons between several."
        )
        self.controls.append(entry)
        return entry.value.strip(), ""

    def _welch(self) -> bool:
        if no_welch_reason(self.scene.result, self.means.grid):
            return False
        usual = "own" if pooling_is_doubtful(self.scene.result, self.means.grid) else "pooled"
        options = ("pooled", "Pooled"), ("own", "Unequal (Welch)")
        tooltip = "One variance for all groups, or each group's own: Welch's t and F, and Games-Howell."
        return self._offer(self.scene.choice(SCATTER_KEY, "Scatter", options, usual, tooltip)) == "own"

    def _marks(self) -> str:
        if not self.contrasts:
            return ""
        options = [each for each in MARKS if each[0] != "letters" or self.contrasts.wanted == PAIRWISE]
        crowded = self.contrasts.weights.shape[1] > 4 and self.contrasts.wanted == PAIRWISE
        usual = "letters" if crowded else "p" if len(self.contrasts.table.name) <= 4 else "stars"
        tooltip = "How the figure shows which differ: brackets with p-values or stars, or letters."
        return self._offer(self.scene.choice("means.marks", "Marks", options, usual, tooltip))


def means_page(scene: Scene) -> Page:
    chosen = MeansChoices(scene)
    means, contrasts, tests = chosen.means, chosen.contrasts, omnibus_tests(chosen.means)
    reading = prose.reading(means, tests, contrasts)
    blocks: list[Block] = [Paragraph("reading", reading)] if reading else []
    blocks.append(means_figure(means, contrasts, chosen.marks))
    if len(means.grid.by) > 1:
        blocks.append(interaction_figure(means))
    gaps = prose.gap_notices(means.table, *[contrasts.table] if contrasts else ())
    return Page(
        (*blocks, *means_grids(means, tests, contrasts)), tuple(chosen.controls), (*chosen.notices, *gaps)
    )


def _methods(scene: Scene) -> str:
    chosen = MeansChoices(scene)
    return prose.methods(chosen.means, chosen.contrasts)


def effects_page(scene: Scene) -> Page:
    if not scene.thorough and scene.fit.sample.n > MOST_QUICK_ROWS:
        return Page((), pending="Averaging over the rows")
    effects = marginal_effects(scene.result)
    return Page((effects_grid(scene.result, effects),), notices=tuple(prose.gap_notices(effects)))


def _effects_differ_from_estimates(fit: Fit) -> bool:
    """They do unless each predictor is one term, as it stands, under the identity link."""
    if fit.mean is None or fit.relative or fit.design is None or not has_terms(fit):
        return False
    layout = fit.design.layout
    plain = all(
        len(term) == 1
        and (isinstance(term[0], Name) or source_of(term[0]) in [f.source for f in layout.factors])
        for term in layout.terms.terms
    )
    return fit.mean.link.name != "identity" or not plain


def _is_reported(scene: Scene) -> bool:
    return has_only_factors(scene) or any(key.startswith("means.") for key in scene.settings)


VIEWS = (
    View(
        "compare.means",
        "Means",
        means_page,
        lambda fit: bool(factors_of(fit)),
        in_report=_is_reported,
        opens_tab=has_only_factors,
        methods=_methods,
    ),
    View("compare.effects", "Marginal effects", effects_page, _effects_differ_from_estimates),
)
