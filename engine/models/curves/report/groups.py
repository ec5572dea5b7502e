"""Does a parameter differ between groups? Each is tested by fitting it both shared and separate."""

from dataclasses import replace

import numpy as np

from engine.inference.comparison import RatioTest, fit_beside, ratio_test
from engine.models.criteria import criteria
from engine.models.curves.fitting import CurveFit
from engine.models.curves.spec import CurveModel
from engine.models.fitted import Fit, is_exact
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.report.content import Cell, Page, Paragraph
from engine.report.scene import Scene, View, always
from engine.report.tables import grid
from engine.wording import listing, percent, quoted

WHOLE_CURVE = ""  # in place of a parameter's name
HEADINGS = (
    "Parameter",
    ("Now", "How the current model treats it."),
    ("Differs?", "At the model's level. “Unclear” is no proof that the values are equal."),
    ("Λ", "Twice the log-likelihood gained by giving each group its own value."),
    ("df", "The parameters that this adds."),
    ("p (χ²)", "Of the likelihood ratio test; too small in small samples."),
    ("F", "The fall in the residual sum of squares per df, over the residual variance. It needs one σ."),
    ("p", "Of F, or else of Λ calibrated for few rows. It allows for σ being estimated, and so decides."),
    ("ΔAICc", "AICc with separate values, less AICc with a shared one. Below zero favours separate."),
)


def groups_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    heading = Paragraph("heading", f"Do the curves differ by {fit.model.group}?", headline=True)
    if not scene.thorough:
        return Page(
            (heading, Paragraph("pending", "Fitting each parameter shared and separate…")),
            pending="Testing the groups",
        )
    slots = fit.layout.slots_by_name
    free = [name for name in slots if fit.problem.free[slots[name]].any()]
    questions = {WHOLE_CURVE: free, **{name: [name] for name in free}}
    separate = _sharing(fit.model, [], False).separate_scatter
    fits: dict[CurveModel, Fit] = (
        {_sharing(fit.model, [], False): fit} if separate == bool(fit.scatter) else {}
    )
    rows, verdicts = [], {}
    for place, (label, names) in enumerate(questions.items()):
        checkpoint(place / len(questions))
        now = "" if label == WHOLE_CURVE else "shared" if np.ptp(slots[label]) == 0 else "separate"
        named = Cell(label or "The whole curve"), Cell(now)
        try:
            apart, together = (
                _refit(scene, _sharing(fit.model, names, shared), fits) for shared in (False, True)
            )
            test = _test(apart, together)
        except Refusal as refusal:
            rows.append([*named, *[Cell.absent(refusal.message)] * (len(HEADINGS) - 2)])
            continue
        verdicts[label] = test.p_calibrated < 1 - fit.model.level
        rows.append([*named, Cell("Yes" if verdicts[label] else "Unclear"), *_cells(test, apart, together)])
    caption = (
        f"The groups are {listing([quoted(level) for level in fit.layout.levels])}. "
        "Each parameter is tested with the others as they are now. The tests "
        f"{'give each group its own scatter' if separate else 'take the groups to scatter alike'}, "
        "and are not adjusted for their number."
    )
    conclusion = Paragraph("verdict", _conclusion(verdicts, fit.model.level))
    return Page((heading, conclusion, grid("tests", "", HEADINGS, rows, caption)), notices=fit.notices)


def sharing_test(scene: Scene, names: list[str]) -> RatioTest:
    """Of these parameters shared, against each group having its own. Raises Refusal if there is none."""
    models = (_sharing(scene.fit_as(CurveFit).model, names, shared) for shared in (False, True))
    return _test(*(fit_beside(scene.table, scene.fit, model) for model in models))


def _sharing(model: CurveModel, names: list[str], shared: bool) -> CurveModel:
    # Weights from the fitted values leave no likelihood, and F needs one scatter.
    separate = model.separate_scatter and model.weighting in ("relative", "sd")
    model = replace(model, scatter="separate" if separate else "pooled")
    for name in names:
        model = model.with_setting(name, shared=shared)
    return model


def _cells(test: RatioTest, apart: Fit, together: Fit) -> list[Cell]:
    ratio = Cell.of(test.statistic), Cell.of(test.df), Cell.of_p(test.p)
    change = criteria(apart).aicc - criteria(together).aicc
    return [*ratio, Cell.of(test.f), Cell.of_p(test.p_calibrated), Cell.of(change, 3)]


def _refit(scene: Scene, model: CurveModel, known: dict[CurveModel, Fit]) -> Fit:
    if model not in known:
        known[model] = fit_beside(scene.table, scene.fit, model)
    return known[model]


def _test(apart: Fit, together: Fit) -> RatioTest:
    """Raises Refusal where the usual distributions do not hold."""
    doubts = {notice.code for fit in (apart, together) for notice in fit.notices}
    df = apart.estimates.rank - together.estimates.rank
    if "not-converged" in doubts:
        raise Refusal("One of the two fits did not converge.")
    if df <= 0 or is_exact(together):
        raise Refusal("Separate values add nothing that the data can determine.")
    return ratio_test(apart, together.likelihood.maximum, together.likelihood.deviance, df)


def _conclusion(verdicts: dict[str, bool], level: float) -> str:
    differing = [name for name, differs in verdicts.items() if differs and name != WHOLE_CURVE]
    alike = [name for name, differs in verdicts.items() if not differs and name != WHOLE_CURVE]
    sentences = []
    if WHOLE_CURVE in verdicts:
        answer = "does not describe all groups" if verdicts[WHOLE_CURVE] else "may describe all groups"
        sentences.append(f"At the {percent(1 - level)} level, one curve {answer}.")
    if differing:
        sentences.append(f"The groups differ in {listing(differing, 12)}.")
    if alike:
        sentences.append(
            f"They show no clear difference in {listing(alike, 12)}, which is no proof of equality."
        )
    return " ".join(sentences) or "None of the tests could be made; the dashes say why."


def _has_groups(fit: Fit) -> bool:
    return isinstance(fit, CurveFit) and len(fit.layout.levels) > 1


VIEWS = (View("compare.groups", "Groups", groups_page, _has_groups, always),)
