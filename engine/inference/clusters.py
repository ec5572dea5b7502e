"""Rows that come in subjects, batches or other clusters, and so are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.terms import Term, Terms
from engine.formula.tree import Name, apply, names_in
from engine.inference.tails import f_p
from engine.inference.uncertainty import Uncertainty
from engine.models.design.design import with_terms
from engine.models.fitted import Fit, design_of, mean_of
from engine.problems import Notice, Remedy
from engine.table.roles import DESIGN_WORDS, FEWEST_SUBJECTS, GROUP_WORDS, identifiers, is_named
from engine.table.table import Column, Table
from engine.wording import listing, number, quoted

FEWEST_UNNAMED = 8  # levels; a category with fewer is taken for a treatment, unless it is named as an ID
MOST_CANDIDATES = 8
MOST_FIXED_LEVELS = 500
SIGNIFICANCE = 0.005  # for all candidates together
LEAST_CORRELATION = 0.05
FEWEST_DF = 4  # below which Tipton found that cluster-robust tests can reject too often
STRETCHES, STRETCH = 60, 500  # of a large table, this many runs of so many neighbouring rows are examined


@dataclass(frozen=True, eq=False)
class Clusters:
    column: Column  # of the whole table
    correlation: float  # the residuals' intraclass correlation
    p: float  # of the one-way ANOVA of the residuals
    n_levels: int  # among the rows examined
    between: tuple[str, ...]  # the predictors that are constant within every cluster


def cluster_candidates(table: Table) -> tuple[Column, ...]:
    """The columns that could say which rows belong together, the likeliest first."""
    named = identifiers(table)
    others = [
        column.name
        for column in table.columns
        if FEWEST_UNNAMED <= len(column.levels) < table.n_rows
        and not is_named(column, DESIGN_WORDS | GROUP_WORDS)
    ]
    return table.select([*named, *others]).columns[:MOST_CANDIDATES]


def find_clusters(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Clusters]:
    """The candidates within whose levels the residuals are alike beyond chance, the clearest first."""
    found = []
    # On yes/no outcomes and small counts the F test rejects several times too often.
    significance = SIGNIFICANCE / (5 if mean_of(fit).family.discrete else 1)
    for column in candidates:
        places, of_rows = _grouped(fit, column)
        if not len(places):
            continue
        codes, values = _independent(fit, places, of_rows, _limited(residuals[places]))
        sizes, n = np.bincount(codes), len(codes)
        k = len(sizes)
        if k < FEWEST_SUBJECTS or n - k < FEWEST_SUBJECTS:
            continue
        within = float(np.sum(_centred(values, codes) ** 2))
        total = n * float(values.var())
        if not total > 0:
            continue
        f = ((total - within) / (k - 1)) / max(within / (n - k), 1e-12 * total)
        size = (n - sizes @ sizes / n) / (k - 1)
        correlation, p = float((f - 1) / (f - 1 + size)), f_p(f, k - 1, n - k)
        if p < significance / len(candidates) and correlation > LEAST_CORRELATION:
            found.append(Clusters(column, correlation, p, k, _constant_within(fit, places, of_rows)))
    return sorted(found, key=lambda clusters: clusters.p)


def cluster_notices(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Notice]:
    for clusters in find_clusters(fit, residuals, candidates)[:1]:
        name = quoted(clusters.column.name)
        message = (
            f"Rows with the same {name} err alike (intraclass correlation "
            f"{number(clusters.correlation, 2)}), but intervals and p-values take all rows as independent."
        )
        if clusters.between:
            message += f" To test {quoted(clusters.between[0])}, use one summary row for each {name}."
        return [Notice("clustered", message, _as_category(fit, clusters))]
    return _unequal_slopes(fit, residuals, [each for each in candidates if each.name != fit.model.cluster])


def _independent(fit: Fit, places: Integers, codes: Integers, values: Floats) -> tuple[Integers, Floats]:
    """Where the errors allow for clusters, a level's rows in one cluster count once, by their mean."""
    if not fit.model.cluster:
        return codes, values
    clusters = np.unique(fit.sample.table[fit.model.cluster].values[places], return_inverse=True)[1]
    _, firsts, cells = np.unique(clusters * len(codes) + codes, return_index=True, return_inverse=True)
    return codes[firsts], np.bincount(cells, values) / np.bincount(cells)


def cluster_robust_notices(fit: Fit, uncertainty: Uncertainty) -> list[Notice]:
    """For the parameters about which the model's clusters say little or nothing."""
    names, cluster = np.array(fit.estimates.names), quoted(fit.model.cluster or "")
    unseen = np.isnan(uncertainty.se) & np.isfinite(fit.estimates.errors)
    few, messages = uncertainty.parameter_df.round(2) < FEWEST_DF, []
    if unseen.any():
        messages.append(
            f"There is no cluster-robust error for what rests on single levels of {cluster}: "
            f"{listing([*map(quoted, names[unseen])])}."
        )
    if few.any():
        messages.append(
            f"Few levels of {cluster} inform {listing([*map(quoted, names[few])])}. With under {FEWEST_DF} "
            "degrees of freedom, cluster-robust intervals and p-values are rough."
        )
    return [Notice("few-clusters", message, serious=False) for message in messages]


def _as_category(fit: Fit, clusters: Clusters) -> tuple[Remedy, ...]:
    """An intercept for each cluster leaves nothing to estimate an effect between clusters from.

    It also biases a logistic model's slopes, and makes that of a cluster with only zero counts infinite.
    """
    if fit.design is None or clusters.between or clusters.n_levels > MOST_FIXED_LEVELS:
        return ()
    if mean_of(fit).family.domain.closed and fit.sample.n < 20 * clusters.n_levels:
        return ()
    name, terms = clusters.column.name, fit.design.layout.terms
    kept = [term for term in terms.terms if all(name not in names_in(part) for part in term)]
    model = with_terms(fit.design.model, Terms(terms.intercept, (*kept, _category_term(clusters.column))))
    return (Remedy(f"Add {name} as a category", model),)


def _category_term(column: Column) -> Term:
    return (Name(column.name) if column.kind == "category" else apply("C", Name(column.name)),)


def _unequal_slopes(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Notice]:
    """With an intercept for each subject, a common slope is still too sure if the subjects' slopes differ."""
    terms = fit.design.layout.terms if fit.design else Terms(True, ())
    table, named = fit.sample.table, identifiers(fit.sample.table) if candidates else ()
    subjects = [
        column for column in candidates if column.name in named and _category_term(column) in terms.terms
    ]
    slopes = [name for name in table.names if (Name(name),) in terms.terms and table[name].kind != "category"]
    for column in subjects[:1]:
        places, codes = _grouped(fit, column)
        for name in slopes[:MOST_CANDIDATES]:
            if _equal_slopes_p(table[name].values[places], residuals[places], codes) < SIGNIFICANCE / len(
                slopes
            ):
                crossed = Terms(terms.intercept, (*terms.terms, (Name(name), *_category_term(column))))
                message = (
                    f"The slope of {quoted(name)} differs from one {quoted(column.name)} to another, so the "
                    "interval of the common slope is too narrow for any but those in the table."
                )
                remedy = Remedy("Give each its own slope", with_terms(design_of(fit).model, crossed))
                return [Notice("clustered", message, (remedy,) if codes.max() < MOST_FIXED_LEVELS else ())]
    return []


def _equal_slopes_p(x: Floats, residuals: Floats, codes: Integers) -> float:
    """The F test of a slope for each cluster in the residuals."""
    x, residuals = _centred(x / (np.abs(x).max() or 1), codes), _centred(_limited(residuals), codes)
    squares, products = np.bincount(codes, x * x), np.bincount(codes, x * residuals)
    varying = squares > 1e-12 * squares.max()
    k, explained = int(varying.sum()), float(np.sum(products[varying] ** 2 / squares[varying]))
    df, rest = len(codes) - len(squares) - k, float(residuals @ residuals) - explained
    if k < FEWEST_SUBJECTS or df < FEWEST_SUBJECTS or not rest > 0:
        return 1.0
    return f_p(explained / (k - 1) / (rest / df), k - 1, df)


def _grouped(fit: Fit, column: Column) -> tuple[Integers, Integers]:
    """The places in the sample that are examined, and the cluster of each, counted from 0."""
    n = len(fit.sample.rows)
    if n > STRETCHES * STRETCH:
        places = (
            np.linspace(0, n - STRETCH, STRETCHES).astype(np.intp)[:, None] + np.arange(STRETCH)
        ).ravel()
    else:
        places = np.arange(n)
    labels = column.take(fit.sample.rows[places])
    return places[~labels.missing], np.unique(labels.values[~labels.missing], return_inverse=True)[1]


def _limited(residuals: Floats) -> Floats:
    """Winsorized and scaled, so that one far row cannot make its cluster stand out."""
    limited = np.clip(residuals, *np.quantile(residuals, [0.025, 0.975]))
    return limited / (np.abs(limited).max() or 1)


def _centred(values: Floats, codes: Integers) -> Floats:
    return values - (np.bincount(codes, values) / np.bincount(codes))[codes]


def _constant_within(fit: Fit, places: Integers, codes: Integers) -> tuple[str, ...]:
    """Apart from IDs, such as the clusters' own, entered as a number."""
    table, first = fit.sample.table, np.unique(codes, return_index=True)[1]
    names = [name for name in mean_of(fit).surface.columns if name not in identifiers(table)]
    values = {name: table[name].values[places] for name in names}
    return tuple(name for name, each in values.items() if np.array_equal(each, each[first][codes]))
