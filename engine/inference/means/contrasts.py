"""Contrasts among adjusted means. Each level of the second predictor has a family of its own."""

from dataclasses import dataclass, fields, replace
from itertools import combinations

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.derivative import derivative
from engine.formula.parser import parse_expression
from engine.formula.tokens import split_at, tokenize
from engine.formula.tree import Apply, Name, Node, StringLiteral, names_in, walk
from engine.inference.means.adjusted import AdjustedMeans, Estimated, Gap, has_intervals
from engine.inference.means.grid import Levels
from engine.inference.means.multiplicity import Multiplicity, multivariate_t, tukey
from engine.inference.tails import f_p
from engine.inference.wald import wald_test
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.expressions import evaluate
from engine.table.table import Column, Table
from engine.wording import count, listing, quoted

PAIRWISE, REFERENCE = "pairwise", "reference"
MOST_CONTRASTS = 5_000
MOST_LETTERED_LEVELS = 30
MOST_CORRELATED = 200  # contrasts in all, where each family needs the multivariate t


@dataclass(frozen=True, eq=False)
class Contrasts:
    wanted: str  # PAIRWISE, REFERENCE, or what was typed
    weights: Floats  # of the levels, a row for each contrast of a family
    table: Estimated  # family after family


@dataclass(frozen=True)
class OmnibusTest:
    """That all the means of one family are equal."""

    name: str  # the level of the second predictor, if there is one
    f: float = np.nan
    df: float = np.nan
    df_residual: float = np.nan
    p: float = np.nan


def contrasts_of(means: AdjustedMeans, wanted: str, reference: str = "") -> Contrasts:
    """`wanted` is PAIRWISE, REFERENCE, or expressions in the levels with semicolons between them."""
    levels, base = means.grid.by[0], means.ratio_base
    _check_size(means, wanted)
    if wanted in (PAIRWISE, REFERENCE):
        pairs = _pairs(levels, wanted, reference or means.fit.model.labels.get(levels.name, ""))
        names = [f"{levels.labels[a]} {'/' if base else '-'} {levels.labels[b]}" for a, b in pairs]
        weights = np.subtract(*np.eye(len(levels.labels))[np.transpose(pairs)])
    else:
        names = _typed_texts(wanted)
        weights = np.array([_typed_weights(text, levels) for text in names])
    tables = []
    for within, cells in _families(means):
        checkpoint()
        own = means.without_rounding(weights @ cells)
        family = (
            tukey(int((cells @ means.estimable).sum())) if wanted == PAIRWISE else _correlated(means, own)
        )
        tables.append(means.combine([name + f" | {within}" * bool(within) for name in names], own, family))
    table = Estimated(
        tuple(name for each in tables for name in each.name),
        *(np.concatenate([getattr(each, field.name) for each in tables]) for field in fields(Estimated)[1:]),
    )
    return Contrasts(wanted, weights, table.exponentiated(base) if base else table)


def _check_size(means: AdjustedMeans, wanted: str) -> None:
    levels = means.grid.by[0]
    if (k := len(levels.labels)) < 2:
        raise Refusal(f"{quoted(levels.name)} has one level, so there is nothing to compare.")
    each = {PAIRWISE: k * (k - 1) // 2, REFERENCE: k - 1}.get(wanted) or len(_typed_texts(wanted))
    most = MOST_CONTRASTS if wanted == PAIRWISE or each == 1 else MOST_CORRELATED
    if (n := each * means.grid.size // k) > most:
        raise Refusal(
            f"That is {count(n, 'contrast')}, and the limit is {most:,}. Type the ones that you need."
        )


def _families(means: AdjustedMeans) -> list[tuple[str, Floats]]:
    """Each level of the second predictor, with the weights that pick its cells."""
    labels = means.grid.by[1].labels if len(means.grid.by) > 1 else ("",)
    return list(zip(labels, np.split(np.eye(means.grid.size), len(labels)), strict=True))


def _pairs(levels: Levels, wanted: str, reference: str) -> list[tuple[int, int]]:
    places = range(len(levels.labels))
    if wanted == PAIRWISE:
        return [(later, earlier) for later in places for earlier in range(later)]
    first = levels.labels.index(reference) if reference in levels.labels else 0
    return [(place, first) for place in places if place != first]


def _correlated(means: AdjustedMeans, weights: Floats) -> Multiplicity:
    covariance = means.covariance(weights[means.gaps(weights) == Gap.NONE])
    varies = covariance.diagonal() > 0
    sd = np.sqrt(covariance.diagonal()[varies])
    return multivariate_t(covariance[np.ix_(varies, varies)] / np.outer(sd, sd))


def _typed_texts(wanted: str) -> list[str]:
    """A semicolon within a quoted label parts nothing."""
    parts = (part for part in split_at(tokenize(wanted), ";") if len(part) > 1)
    return [wanted[part[0].span[0] : part[-2].span[1]] for part in parts] or [wanted]


def _typed_weights(text: str, levels: Levels) -> Floats:
    node = _with_labels_as_names(parse_expression(text))
    names, labels = names_in(node), levels.labels
    if unknown := [name for name in names if name not in labels]:
        known = listing([*map(quoted, labels)])
        raise Refusal(f"{quoted(levels.name)} has no level {quoted(unknown[0])}, only {known}.")
    operations = {part.operation for part in walk(node) if isinstance(part, Apply)}
    weights = np.zeros(len(labels))
    if (
        names
        and operations <= {"+", "neg", "*", "/"}
        and not any(names_in(derivative(node, n)) for n in names)
    ):
        units = np.eye(len(names), len(names) + 1)  # each level alone, and then none
        with np.errstate(all="ignore"):
            *own, constant = evaluate(node, Table.of(map(Column.of_numbers, names, units)))
        weights[[labels.index(name) for name in names]] = own if constant == 0 else 0.0
    if not abs(weights.sum()) < 1e-9 * np.abs(weights).sum():
        raise Refusal(
            f"{quoted(text)} is not a contrast: a sum of levels whose weights add up to zero, such as "
            f'"{labels[1]}" - "{labels[0]}". Put a level in quotes unless it is a single word.'
        )
    return weights


def _with_labels_as_names(node: Node) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operation, tuple(map(_with_labels_as_names, node.arguments)))
    return Name(node.text) if isinstance(node, StringLiteral) else node


def omnibus_tests(means: AdjustedMeans) -> list[OmnibusTest]:
    """Wald's F, which for least squares is that of the analysis of variance."""
    return [_omnibus(means, name, cells[cells @ means.estimable > 0]) for name, cells in _families(means)]


def _omnibus(means: AdjustedMeans, name: str, cells: Floats) -> OmnibusTest:
    weights, result = means.without_rounding(cells[1:] - cells[:1]), means.result
    if not has_intervals(result) or not weights.any() or means.gaps(weights).any():
        return OmnibusTest(name)
    values = np.ldexp(weights @ means.values, -means.fit.units.predictor)
    if means.shares:
        f, df, df_residual = means.shares.f_test(weights, values)
        return OmnibusTest(name, f, df, df_residual, f_p(f, df, df_residual))
    contrast = replace(means.fit.estimates, values=values, root=weights @ means.gradient)
    test = wald_test(contrast, result.uncertainty)
    return OmnibusTest(name, test.f, test.df, test.df_denominator, test.p)


def letters_of(means: AdjustedMeans, contrasts: Contrasts) -> list[str]:
    """For each cell, if all pairs of a few levels were compared. One that could not be tested has none."""
    k, found = contrasts.weights.shape[1], []
    if contrasts.wanted != PAIRWISE or k > MOST_LETTERED_LEVELS:
        return []
    for p in contrasts.table.p.reshape(-1, len(contrasts.weights)):
        matrix = np.zeros((k, k))
        matrix[np.tril_indices(k, -1)] = p
        matrix += matrix.T
        tested = np.flatnonzero(np.isnan(matrix).sum(axis=0) < k - 1).tolist()
        own = dict(
            zip(tested, letters(matrix[np.ix_(tested, tested)] < 1 - means.fit.model.level), strict=True)
        )
        found += [own.get(place, "") for place in range(k)]
    return found


def letters(differs: Mask) -> list[str]:
    """Piepho's compact letter display: two means share a letter unless they differ."""
    sets = [frozenset(range(len(differs)))]
    for a, b in combinations(range(len(differs)), 2):
        if differs[a, b]:
            split = {each - {one} for each in sets if {a, b} <= each for one in (a, b)}
            sets = [each for each in sets if not {a, b} <= each]
            sets += [each for each in split if not any(each < other for other in (*sets, *split))]
    sets.sort(key=sorted)
    marks = [chr(ord("a") + index % 26) + "′" * (index // 26) for index in range(len(sets))]
    return ["".join(m for m, each in zip(marks, sets, strict=True) if i in each) for i in range(len(differs))]
