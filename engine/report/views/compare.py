"""The Compare tab: this model against another."""

import numpy as np

from engine.arrays import Floats
from engine.document import Analysis, model_reference
from engine.inference.comparison import Comparison, RatioTest, compare, fit_beside
from engine.inference.statistics import is_gaussian, measured_sigmas, sigmas
from engine.inference.tails import chi_squared_density, chi_squared_quantile
from engine.models.criteria import criteria
from engine.models.fitted import Fit
from engine.problems import Notice, Refusal
from engine.report.content import Axis, Band, Block, Cell, Fact, Facts, Figure, Line, Page, Paragraph, Rule
from engine.report.key_facts import DEVIANCE, criterion_fact
from engine.report.scene import Scene, View, always, reports_several
from engine.report.tables import OWN_DF, fact, grid, likelihood_cell
from engine.wording import fixed, p_phrase, percent, quoted

INTERCEPT_ONLY = "Intercept only"
CALIBRATED = "From Λ turned into an F statistic. Unlike χ², it holds with few rows too."
SEARCHED = (
    "The chance that a search finds as good a curve in pure noise, by a Monte Carlo test. Below 0.001, and "
    "for long or many series, it is Bonferroni's upper bound."
)
LAMBDA = "Twice the difference of the maximized log-likelihoods, both with any penalty of the larger model."
TOO_FEW_CLUSTERS = (
    "A cluster-robust test needs more clusters than parameters tested, and at most 50 of those."
)
NOT_ROBUST = Notice(
    "not-robust",
    "The tests here take the model's variance as given. Unlike the table of estimates, they are not robust.",
    serious=False,
)


def compare_page(scene: Scene) -> Page:
    others = {model_reference(analysis.name): analysis for analysis in scene.others}
    own = {
        f"simpler:{name}": Analysis(case.title, case.model)
        for name, case in scene.kind.special_cases(scene.fit).items()
    }
    if (null := scene.kind.null_model(scene.fit)) is not None:
        own["null"] = Analysis(INTERCEPT_ONLY, null)
    others = own | others
    if not others:
        return Page((Paragraph("prompt", "Add a second model to compare this one with."),))
    options = [(key, analysis.name) for key, analysis in others.items()]
    against = scene.choice("against", "Against", options, tooltip="Both models are fitted to the same rows.")
    other = others[against.value]
    try:
        fit = (
            fit_beside(scene.table, scene.fit, other.model)
            if against.value in own
            else scene.result_of(other).fit
        )
        comparison = compare(scene.table, scene.fit, fit)
    except Refusal as refusal:
        return Page(
            (),
            (against,),
            (Notice("refused", f"{quoted(other.name)} cannot be compared. {refusal.message}"),),
        )
    names = [scene.analysis.name, other.name][:: 1 if comparison.full.model == scene.model else -1]
    return Page(tuple(comparison_blocks(comparison, *names)), (against,), _notices(scene, comparison, fit))


def _notices(scene: Scene, comparison: Comparison, other: Fit) -> tuple[Notice, ...]:
    notices = [
        n for fit in (comparison.full, comparison.reduced) for n in fit.notices if n.code == "not-converged"
    ]
    if comparison.full.sample.n < max(scene.fit.sample.n, other.sample.n):
        notices.append(
            Notice(
                "rows-dropped",
                f"Both are fitted to the {comparison.full.sample.n:,} rows that both can use.",
                serious=False,
            )
        )
    if scene.model.robust and comparison.test and not comparison.cluster_robust:
        notices.append(NOT_ROBUST)
    return tuple(notices)


def comparison_blocks(comparison: Comparison, full_name: str, reduced_name: str) -> list[Block]:
    test = comparison.test
    models = _models_grid(comparison, full_name, reduced_name)
    if test is None:
        return [
            Paragraph(
                "verdict", f"{comparison.reason} {_by_aicc(comparison, full_name, reduced_name)}".strip()
            ),
            models,
        ]
    level = comparison.full.model.level
    blocks: list[Block] = [
        Paragraph("verdict", _conclusion(comparison, test, full_name, reduced_name)),
        Facts("test", "", _test_facts(comparison, test)),
        models,
    ]
    if not np.isnan(test.p) and not comparison.cluster_robust:
        blocks.append(_density(test, level, comparison.boundary))
    return blocks


def _models_grid(comparison: Comparison, full_name: str, reduced_name: str) -> Block:
    gaussian = is_gaussian(comparison.full) and is_gaussian(comparison.reduced)
    scatter = [
        ("σ", "sqrt(RSS / residual df)."),
        ("σ by ML", "sqrt(RSS / n), at which the likelihood is greatest."),
    ]
    if comparison.full.random or comparison.reduced.random:
        scatter = [("σ", "The standard deviation of the rows about their own fitted values.")]
    measured = list(measured_sigmas(comparison.full) | measured_sigmas(comparison.reduced))
    if measured:
        scatter = [
            (f"σ of {label}", "The standard deviation of its values about the fit.") for label in measured
        ]
    with_deviance = not gaussian and all(
        fit.mean and not fit.errors for fit in (comparison.full, comparison.reduced)
    )
    deviance = [("Deviance", DEVIANCE)] * with_deviance
    headings = [
        "Model",
        "Formula",
        ("k", "All estimated parameters, sigma and the dispersion included."),
        ("Log-likelihood", "At its maximum over all parameters."),
        *(scatter if gaussian else deviance),
        ("AICc", "Lower is better."),
    ]

    def row(name: str, fit: Fit) -> list[Cell]:
        overall = sigmas(fit)[: len(scatter)]
        own = [measured_sigmas(fit).get(label, overall[0]) for label in measured] or overall
        cells = [
            likelihood_cell(fit.likelihood.maximum),
            *map(Cell.of, own if gaussian else [fit.in_user_units(fit.likelihood.deviance)] * with_deviance),
            criterion_fact(fit, "AICc").cell,
        ]
        if not comparison.comparable:
            cells[0] = cells[-1] = Cell.absent(comparison.reason)
        return [Cell(name), Cell(fit.model.formula_on_one_line), Cell.of(fit.likelihood.n_parameters), *cells]

    return grid(
        "models", "", headings, [row(full_name, comparison.full), row(reduced_name, comparison.reduced)]
    )


def _by_aicc(comparison: Comparison, full_name: str, reduced_name: str) -> str:
    gap = criteria(comparison.full).aicc - criteria(comparison.reduced).aicc
    if not comparison.comparable or not np.isfinite(gap):
        return ""
    if abs(gap) < 2:
        return f"Their AICc differ by {fixed(abs(gap), 1)}, too little to prefer either."
    return f"AICc prefers {quoted(full_name if gap < 0 else reduced_name)}, by {fixed(abs(gap), 1)}."


def _conclusion(comparison: Comparison, test: RatioTest, full_name: str, reduced_name: str) -> str:
    alpha = 1 - comparison.full.model.level
    if np.isnan(test.p_calibrated) and comparison.cluster_robust:
        return f"There is no test. {TOO_FEW_CLUSTERS}"
    if np.isnan(test.p_calibrated):
        return "There is no test: these models have no likelihood, or leave no scatter to judge by."
    full, reduced = quoted(full_name), quoted(reduced_name)
    by = "likelihood ratio test" if np.isnan(test.f_p) else "exact F test" if comparison.exact_f else "F test"
    if np.isnan(test.f_p) and is_corrected(test):
        by = "likelihood ratio test, calibrated for few rows"
    if comparison.cluster_robust:
        by = "cluster-robust F test"
    if comparison.searched:
        by = "allowing for the search for the best curve"
    if test.p_calibrated < alpha:
        verdict = f"{full} fits better than {reduced} by more than chance explains"
    else:
        verdict = f"The data do not show that {full} fits better than {reduced}"
    sentence = f"{verdict} at the {percent(alpha)} level ({by}, {p_phrase(test.p_calibrated)})."
    if not np.isnan(test.p) and (test.p < alpha) != (test.p_calibrated < alpha):
        rows = "independent rows" if comparison.cluster_robust else "many rows"
        sentence += f" Λ says otherwise, but its χ² distribution only holds for {rows}."
    return sentence


def _test_facts(comparison: Comparison, test: RatioTest) -> tuple[Fact, ...]:
    reference = (
        "an even mixture of χ² on df - 1 and df, as a parameter is on its boundary"
        if comparison.boundary
        else "χ²"
    )
    facts = [fact("df", test.df, "How many more parameters the larger model has.")]
    if comparison.searched:
        p = Fact("Calibrated p", Cell.of_p(test.p_calibrated), SEARCHED)
        return Fact("Λ", likelihood_cell(test.statistic), LAMBDA), *facts, p
    if not np.isnan(test.statistic) and not comparison.cluster_robust:  # Λ takes the rows as independent
        facts = [
            Fact("Λ", likelihood_cell(test.statistic), LAMBDA),
            *facts,
            fact(
                "Critical value",
                test.critical,
                f"The {percent(comparison.full.model.level)} quantile of {reference}.",
            ),
            Fact(
                "p",
                Cell.of_p(test.p),
                f"The chance of so large a Λ if the smaller model is true, from {reference}.",
            ),
        ]
    if not np.isnan(test.df_denominator):
        facts += [
            fact("F", test.f, "Wald's statistic, per df."),
            fact("Denominator df", test.df_denominator, OWN_DF, 3),
            Fact("p of F", Cell.of_p(test.f_p), "The verdict goes by this."),
        ]
    elif not np.isnan(test.f):
        df = f"{test.df} and {comparison.full.df_residual} df"
        meaning = f"The fall in deviance per df, over the dispersion; on {df}."
        facts += [
            fact("F", test.f, meaning),
            Fact(
                "p of F",
                Cell.of_p(test.f_p),
                "Exact for linear models with normal errors, and otherwise approximate.",
            ),
        ]
    elif is_corrected(test):
        facts.append(Fact("Calibrated p", Cell.of_p(test.p_calibrated), CALIBRATED))
    return tuple(facts)


def is_corrected(test: RatioTest) -> bool:
    return not np.isclose(test.p, test.p_calibrated, rtol=1e-3, atol=0, equal_nan=True)


def _density(test: RatioTest, level: float, boundary: bool) -> Figure:
    """A far Lambda stands at the edge, so that the rejection region stays visible."""
    usual = max(chi_squared_quantile(0.999, test.df), 1.5 * test.critical)
    end = 1.1 * test.statistic if usual < 1.1 * test.statistic < 3 * usual else usual
    x = np.linspace(0, end, 500)[1:]
    tail = np.linspace(max(test.critical, x[0]), end, 200)

    def density(at: Floats) -> Floats:
        fewer = chi_squared_density(at, test.df - 1) if test.df > 1 else 0.0
        return (
            (chi_squared_density(at, test.df) + fewer) / 2 if boundary else chi_squared_density(at, test.df)
        )

    label = f"Λ = {likelihood_cell(test.statistic).text}" + (
        " (far to the right)" if test.statistic > end else ""
    )
    layers = (
        Band(
            "rejection",
            tail,
            np.zeros_like(tail),
            density(tail),
            f"Rejection region, {percent(1 - level)}",
            1,
        ),
        Line("density", x, density(x), f"χ² {'mixture' if boundary else 'density'}, {test.df} df"),
        Rule("critical", "x", test.critical, "Critical value", 1, "dotted"),
        Rule("statistic", "x", min(test.statistic, end), label, "ink", "solid"),
    )
    top = 1.15 * float(density(x[x > 0.03 * end]).max())
    caption = "χ² holds for many rows. The verdict goes by the test that holds for few too."
    axes = Axis("Λ, if the smaller model is true"), Axis("Density", limits=(0.0, top))
    return Figure("ratio", "", *axes, layers, caption * is_corrected(test))


VIEWS = (
    View("compare", "Compare", compare_page, always, in_report=lambda scene: not reports_several(scene)),
)
