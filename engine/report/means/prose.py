"""What adjusted means are called, what they say, and how they were made."""

import numpy as np

from engine.inference.means.adjusted import AdjustedMeans, Estimated, Gap
from engine.inference.means.contrasts import PAIRWISE, REFERENCE, Contrasts, OmnibusTest
from engine.inference.means.welch import equal_scatter_p, no_welch_reason
from engine.models.fitted import mean_of
from engine.problems import Notice, Remedy
from engine.report.held_values import spelled
from engine.report.prose.equation import centre
from engine.report.tables import with_interval
from engine.wording import listing, number, p_phrase, percent, quoted, trimmed

UNEQUAL_SCATTER_P = 0.05
GAPS = {
    Gap.NOT_ESTIMABLE: "Not estimable, because a combination of levels has no rows or a term is aliased",
    Gap.INFINITE: "No standard error or test, because the link puts an estimate at infinity (separation)",
    Gap.NO_INTERVAL: "No interval or test, because the fit does not determine one",
}


def mean_noun(means: AdjustedMeans) -> str:
    fit, mean = means.fit, mean_of(means.fit)
    if means.slope:
        return "slope"
    if fit.outcome and fit.relative:
        return fit.outcome.quantity
    noun = "geometric mean" if means.log_base else "proportion" if mean.family.proportions else centre(fit)
    return "adjusted " * bool(means.grid.averaged or means.grid.held) + noun


def contrast_noun(means: AdjustedMeans) -> str:
    link = mean_of(means.fit).link
    if means.ratio_base:
        return link.ratio or "Ratio"
    return "Difference" if link.name == "identity" else f"Difference ({link.name} scale)"


def adjustment(means: AdjustedMeans, contrasts: Contrasts) -> str:
    """The name of the method; empty for a family of one."""
    if len(contrasts.weights) == 1:
        return ""
    if contrasts.wanted == PAIRWISE:
        return "Games and Howell's method" if means.welch else "Tukey's method"
    return "Dunnett's method" if contrasts.wanted == REFERENCE else "the multivariate t distribution"


def grid_sentences(means: AdjustedMeans) -> list[str]:
    grid, link, sentences = means.grid, mean_of(means.fit).link.name, []
    if means.fit.categories:
        sentences.append(f"These are of {means.fit.sample.response.title}.")
    if grid.averaged:
        sentences.append(f"The levels of {listing([each.name for each in grid.averaged])} count equally.")
    if grid.held:
        sentences.append(f"Held at {listing([f'{each.name} = {spelled(each)}' for each in grid.held])}.")
    if link != "identity":
        how = "Slopes are on" if means.slope else "Values are mapped back from"
        sentences.append(f"{how} the {link} scale.")
    if means.fit.random:
        sentences.append("Random effects are at zero.")
    return sentences


def contrast_sentences(means: AdjustedMeans, contrasts: Contrasts) -> list[str]:
    sentences = ["Each group has its own variance, with Welch's degrees of freedom."] * means.welch
    if method := adjustment(means, contrasts):
        within = "".join(f" within each level of {each.name}" for each in means.grid.by[1:])
        n = len(contrasts.weights)
        sentences.append(f"Intervals and p-values are adjusted for {n:,} contrasts{within} by {method}.")
    return sentences


def methods(means: AdjustedMeans, contrasts: Contrasts | None) -> str:
    by = " within ".join(each.name for each in means.grid.by)
    sentences = [
        f"{mean_noun(means).capitalize()}s{f' of {means.slope}' * bool(means.slope)} by {by} were estimated "
        f"from the model, with {percent(means.fit.model.level)} Wald intervals.",
        *grid_sentences(means),
    ]
    if contrasts:
        sentences += ["Contrasts have two-sided Wald tests.", *contrast_sentences(means, contrasts)]
    return " ".join(sentences)


def reading(means: AdjustedMeans, tests: list[OmnibusTest], contrasts: Contrasts | None) -> str:
    """The overall test where there is one family, and then the clearest contrasts."""
    sentences, level = [], means.fit.model.level
    if len(tests) == 1 and tests[0].df > 1 and np.isfinite(tests[0].p):
        verdict = "differ" if tests[0].p < 1 - level else "show no clear difference"
        subject = f"The {mean_noun(means)}s {verdict} by {means.grid.by[0].name}"
        sentences.append(f"{subject} ({_test_text(tests[0], means.welch)}).")
    if contrasts and len(tested := np.flatnonzero(np.isfinite(contrasts.table.p))):
        table = contrasts.table
        best, n_clear = tested[np.argmin(table.p[tested])], int((table.p < 1 - level).sum())
        limits = np.array([table.estimate[best], table.lower[best], table.upper[best]])
        statistic = f", {_t_text(table.statistic[best], table.df[best])}" * (len(tested) == 1)
        size = with_interval(limits, level, f"{statistic}, {p_phrase(table.p[best])}")
        name = f"{contrast_noun(means).lower()} {quoted(table.name[best])}"
        if len(tested) == 1:
            sentences.append(f"The {name} is {size}.")
        else:
            share = f"{n_clear:,} of {len(tested):,} contrasts {'are' if n_clear > 1 else 'is'} significant"
            sentences.append(share + "." if n_clear else "No contrast is significant.")
            sentences.append(f"The smallest p is of the {name}, which is {size}.")
    return " ".join(sentences)


def _t_text(statistic: float, df: float) -> str:
    return f"{'z' if np.isinf(df) else f't({trimmed(df, 3)})'} = {number(statistic, 3)}"


def _test_text(test: OmnibusTest, welch: bool) -> str:
    if np.isinf(test.df_residual):
        return f"χ²({test.df}) = {number(test.f * test.df, 3)}, {p_phrase(test.p)}"
    name = "Welch's F" if welch else "F"
    return f"{name}({test.df}, {trimmed(test.df_residual, 3)}) = {number(test.f, 3)}, {p_phrase(test.p)}"


def gap_notices(*tables: Estimated) -> list[Notice]:
    """Each reason is told once, of the first table that has it."""
    notices = []
    for gap, reason in GAPS.items():
        if table := next((each for each in tables if (each.gap == gap).any()), None):
            names = listing([quoted(table.name[index]) for index in np.flatnonzero(table.gap == gap)])
            notices.append(Notice("not-estimable", f"{reason}: {names}."))
    return notices


def scatters_unequally(means: AdjustedMeans) -> bool:
    result, grid = means.result, means.grid
    return not no_welch_reason(result, grid) and equal_scatter_p(result, grid) < UNEQUAL_SCATTER_P


def scatter_notice(means: AdjustedMeans, *remedies: Remedy) -> Notice:
    p = p_phrase(equal_scatter_p(means.result, means.grid))
    outcome = (
        "each has its own variance here (Welch's form)"
        if means.welch
        else "intervals and p-values from the pooled variance can mislead. Welch's form holds"
    )
    message = f"The groups scatter unequally (Bartlett's test, {p}), so {outcome}."
    return Notice("unequal-scatter", message, remedies, serious=not means.welch)
