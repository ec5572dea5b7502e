"""Rows that come in subjects, batches or other clusters, and so are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.terms import Term, Terms, own_slope, term_name
from engine.formula.tree import Name, Node, apply, names_in
from engine.inference.tails import f_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit, mean_of
from engine.models.spec import Model
from engine.problems import Notice, Remedy
from engine.table.repeats import examined_rows, is_setting
from engine.table.roles import FEWEST_SUBJECTS, identifiers, is_named_as_id
from engine.table.table import Column, Table
from engine.wording import listing, number, quoted

FEWEST_UNNAMED = 8  # levels; a category with fewer is taken for a treatment, unless it is named as an ID
MOST_CANDIDATES = 8
MOST_EXAMINED = 20  # predictors, for whether their slopes differ
MOST_EFFECTS = 4  # of each subject, in a remedy
SIGNIFICANCE = 0.005  # for all candidates together
LEAST_CORRELATION = 0.05
FEWEST_DF = 4  # below which Tipton found that cluster-robust tests can reject too often
# To leave out a slope that varies costs far more than to keep one that does not, so the test is liberal
# (Matuschek et al. 2017).
SLOPE_SIGNIFICANCE = 0.2


@dataclass(frozen=True, eq=False)
class Clusters:
    column: Column  # of the whole table
    correlation: float  # the residuals' intraclass correlation
    p: float  # of the one-way ANOVA of the residuals


def cluster_candidates(table: Table) -> tuple[Column, ...]:
    """The columns that could say which rows belong together, the likeliest first."""
    named = identifiers(table)
    others = [
        column.name
        for column in table.columns
        if FEWEST_UNNAMED <= len(column.levels) < table.n_rows and not is_setting(column)
    ]
    return table.select([*named, *others]).columns[:MOST_CANDIDATES]


def find_clusters(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Clusters]:
    """The candidates within whose levels the residuals are alike beyond chance, the clearest first."""
    found = []
    for column in candidates:
        places, of_rows = _grouped(column.take(fit.sample.rows))
        if not len(places):
            continue
        codes, values = _independent(fit, places, of_rows, _winsorized(residuals[places]))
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
        if p < _significance(fit) / len(candidates) and correlation > LEAST_CORRELATION:
            found.append(Clusters(column, correlation, p))
    return sorted(found, key=lambda clusters: clusters.p)


def cluster_notices(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Notice]:
    random = fit.random
    others = [column for column in candidates if all(column.name != term.group for term in random)]
    for clusters in find_clusters(fit, residuals, others)[:1]:
        name = clusters.column.name
        message = (
            f"Rows with the same {quoted(name)} err alike (intraclass correlation "
            f"{number(clusters.correlation, 2)}), but intervals and p-values take "
            f"{'no account of that' if random or fit.model.cluster else 'all rows as independent'}."
        )
        model = mixed_model(fit, residuals, clusters.column.take(fit.sample.rows))
        remedies = (Remedy(f"Fit as repeated in {name}", model),) if model != fit.model else ()
        return [Notice("clustered", message, remedies)]
    return [] if fit.model.cluster else _unequal_slopes(fit, residuals, candidates)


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
    unknown = np.isnan(uncertainty.se) & np.isfinite(fit.estimates.errors)
    few, messages = uncertainty.parameter_df.round(2) < FEWEST_DF, []
    if unknown.any():
        messages.append(
            f"There is no cluster-robust error for what rests on single levels of {cluster}: "
            f"{listing([*map(quoted, names[unknown])])}."
        )
    if few.any():
        messages.append(
            f"Few levels of {cluster} inform {listing([*map(quoted, names[few])])}. With under {FEWEST_DF} "
            "degrees of freedom, cluster-robust intervals and p-values are rough."
        )
    return [Notice("few-clusters", message, serious=False) for message in messages]


def is_clustered(fit: Fit, residuals: Floats, column: Column) -> bool:
    """Whether the intercepts or the slopes differ between the levels of this column of the whole table."""
    slopes = _differing_slopes(fit, residuals, column.take(fit.sample.rows), _significance(fit))
    return bool(slopes or find_clusters(fit, residuals, [column]))


def mixed_model(fit: Fit, residuals: Floats, column: Column) -> Model:
    """With a random intercept for this column of the sample, and the slopes that the residuals ask for."""
    significance = SLOPE_SIGNIFICANCE / (20 if mean_of(fit).family.discrete else 1)
    model = fit.model.repeated_in(fit.model.cluster) if fit.model.cluster else fit.model
    return model.repeated_in(column.name, _differing_slopes(fit, residuals, column, significance))


def _terms(fit: Fit) -> Terms:
    return fit.design.layout.terms if fit.design else Terms(True, ())


def _unequal_slopes(fit: Fit, residuals: Floats, candidates: Sequence[Column]) -> list[Notice]:
    """A common slope is too sure if the subjects' slopes differ, whether or not their intercepts do."""
    table = fit.sample.table
    named = [column for column in candidates if is_named_as_id(column) or column.name in identifiers(table)]
    columns = {column.name: column.take(fit.sample.rows) for column in named[:1]}
    columns |= {term.group: table[term.group] for term in _terms(fit).random if len(term.grouping) == 1}
    for name, subjects in columns.items():
        for slope in _differing_slopes(fit, residuals, subjects, _significance(fit) / len(columns))[:1]:
            message = (
                f"The effect of {quoted(term_name(slope))} differs from one {quoted(name)} to another, so "
                "the interval of the common effect is too narrow for any but those in the table."
            )
            remedy = Remedy("Give each its own slope", mixed_model(fit, residuals, subjects))
            return [Notice("clustered", message, (remedy,))]
    return []


def _category_term(column: Column) -> Term:
    return (Name(column.name) if column.kind == "category" else apply("C", Name(column.name)),)


def _differing_slopes(fit: Fit, residuals: Floats, subjects: Column, significance: float) -> list[Term]:
    """The clearest first, and no more than each subject's rows can carry. `subjects` is of the sample."""
    terms, table = _terms(fit), fit.sample.table
    places, codes = _grouped(subjects)
    settled, tests = _varying_already(terms, subjects), {}
    for (variable,) in [term for term in terms.terms if len(term) == 1][:MOST_EXAMINED]:
        names = [name for name in names_in(variable) if name in table]
        if len(names) == 1 and names[0] not in settled:
            x = _slope_columns(variable, table[names[0]].take(places))
            if (p := _equal_slopes_p(x, residuals[places], codes)) is not None:
                tests[own_slope(variable)] = p, x.shape[1]
    n_subjects = codes.max(initial=0) + 1
    n_effects = max((len(each.names) for each in fit.random if each.group == subjects.name), default=1)
    chosen, room = [], min(len(codes) / n_subjects, n_subjects, MOST_EFFECTS + 1) - n_effects
    for slope, (p, n_columns) in sorted(tests.items(), key=lambda item: item[1]):
        if p < significance / len(tests) and n_columns < room:
            chosen.append(slope)
            room -= n_columns
    return chosen


def _varying_already(terms: Terms, subjects: Column) -> set[str]:
    """The columns whose effect differs by subject: by a random slope, a nested grouping or an interaction."""
    random = [term for term in terms.random if subjects.name in term.grouping]
    slopes = [slope for term in random for slope in term.effects.terms]
    crossed = [term for term in terms.terms if _category_term(subjects)[0] in term]
    names = {name for term in (*slopes, *crossed) for part in term for name in names_in(part)}
    return names.union([subjects.name], *(term.grouping for term in random))


def _slope_columns(variable: Node, column: Column) -> Floats:
    """The column itself, or for a category the indicators of its levels after the first."""
    if column.kind == "category" or variable == apply("C", Name(column.name)):
        levels = np.unique(column.values)[1 : MOST_EFFECTS + 1]  # enough to show that there are too many
        return (column.values[:, None] == levels).astype(float)
    x = column.values - column.values.mean()
    return x[:, None] / (np.abs(x).max() or 1)


def _equal_slopes_p(x: Floats, residuals: Floats, codes: Integers) -> float | None:
    """The F test of each cluster's own slopes against common ones; None if too few clusters have slopes."""
    residuals = _centred(_winsorized(residuals), codes)
    explained, n_slopes, done = 0.0, 0, list[Floats]()
    centred = [_centred(column, codes) for column in x.T]
    for column in centred:  # Gram-Schmidt, within every cluster at once
        for unit in done:
            column = column - unit * np.bincount(codes, unit * column)[codes]
        squares = np.bincount(codes, column * column)
        varying = squares > 1e-12
        done.append(column / np.sqrt(np.where(varying, squares, np.inf))[codes])
        explained += float(np.sum(np.bincount(codes, done[-1] * residuals) ** 2))
        n_slopes += int(varying.sum())
    df, rest = len(codes) - (codes.max(initial=-1) + 1) - n_slopes, float(residuals @ residuals) - explained
    if n_slopes < FEWEST_SUBJECTS * len(centred) or min(n_slopes, df) < FEWEST_SUBJECTS or not rest > 0:
        return None
    common = np.transpose(centred) @ np.linalg.lstsq(np.transpose(centred), residuals)[0]
    n_extra = n_slopes - len(centred)
    return f_p(max(explained - common @ common, 0) / n_extra / (rest / df), n_extra, df)


def _significance(fit: Fit) -> float:
    """On yes/no outcomes and small counts the F tests reject several times too often."""
    return SIGNIFICANCE / (5 if mean_of(fit).family.discrete else 1)


def _grouped(column: Column) -> tuple[Integers, Integers]:
    """The places that are examined, and the cluster of each, counted from 0."""
    places = examined_rows(column)
    return places, np.unique(column.values[places], return_inverse=True)[1]


def _winsorized(residuals: Floats) -> Floats:
    """So that one far row cannot make its cluster stand out. They are scaled too."""
    limited = np.clip(residuals, *np.quantile(residuals, [0.025, 0.975]))
    return limited / (np.abs(limited).max() or 1)


def _centred(values: Floats, codes: Integers) -> Floats:
    return values - (np.bincount(codes, values) / np.bincount(codes))[codes]
