"""From the random terms of a ~ formula to their groups and columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.terms import RandomTerm, Terms
from engine.models.design.centring import centre
from engine.models.design.design import Design, with_terms
from engine.models.design.layout import lay_out
from engine.models.design.matrix import Matrix
from engine.models.design.nesting import spans
from engine.models.mixed.groups import Groups
from engine.models.random_effects import RandomEffects
from engine.numerics.cholesky import inverse_root
from engine.problems import Notice, Refusal, Remedy
from engine.table.expressions import columns_in
from engine.table.table import Table
from engine.wording import count, listing, quoted

MAX_EFFECTS = 12  # of one term
FEW_LEVELS = 5  # with fewer, a variance is hardly known


@dataclass(frozen=True, eq=False)
class RandomColumns(ABC):
    """One random term. Its working columns have a mean square of 1, and are orthogonal if it is correlated.

    So neither the units of a slope's column nor its origin changes the search.
    """

    groups: Groups
    to_raw: Floats  # the effects as the user wrote them = to_raw @ working effects

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def correlated(self) -> bool: ...

    @abstractmethod
    def columns(self) -> Floats:
        """The working columns, effects by rows."""

    @property
    def blocks(self) -> list[Integers]:
        """The sets of effects that may be correlated."""
        effects = np.arange(len(self.names))
        return [effects] if self.correlated else list(effects[:, None])

    @property
    def n_parameters(self) -> int:
        return sum(len(block) * (len(block) + 1) // 2 for block in self.blocks)


@dataclass(frozen=True, eq=False)
class RandomDesign(RandomColumns):
    """A random term of a ~ formula."""

    term: RandomTerm
    matrix: Matrix  # centred, if the term is correlated
    to_matrix: Floats  # the matrix's coefficients = to_matrix @ working effects
    reads: tuple[str, ...]  # the columns of its slopes

    @property
    def names(self) -> tuple[str, ...]:
        return self.matrix.layout.names

    @property
    def correlated(self) -> bool:
        return self.term.correlated

    def columns(self, table: Table | None = None) -> Floats:
        """The working columns, effects by rows, of the sample or another table. NaN for a missing value."""
        if table is None:
            return _dense(self.matrix, self.to_matrix)
        if not set(self.reads) <= set(table.names):
            return np.full((len(self.names), table.n_rows), np.nan)
        with np.errstate(all="ignore"):
            matrix = Matrix.of(self.matrix.layout, table, self.matrix.exponents)
            columns = _dense(replace(matrix, shifts=self.matrix.shifts), self.to_matrix)
        for codes in matrix.codes.values():
            columns[:, codes < 0] = np.nan
        return columns

    def effects(self, covariance: Floats, modes: Floats, variances: Floats, unit: float = 1) -> RandomEffects:
        """From the working covariance, modes (levels by effects) and stack of conditional covariances."""
        to_raw, groups = self.to_raw * unit, self.groups
        squares = np.einsum("ia,gab,ib->gi", self.to_raw, variances, self.to_raw)
        sizes, axes = np.linalg.eigh(covariance)
        root = axes * np.sqrt(sizes.clip(0)) * unit
        sds = np.sqrt(squares.clip(0)) * unit
        varying = self.names, self.to_raw @ root, self.term.correlated, modes @ to_raw.T, sds
        return RandomEffects(
            groups.columns, groups.levels, groups.codes, *varying, lambda: self.columns().T @ root
        )


def _dense(matrix: Matrix, mixing: Floats) -> Floats:
    return replace(matrix).block(slice(0, matrix.n_rows)).times(mixing.T)  # the copy keeps the block


def pose_random(design: Design, residual_variance: bool = True) -> tuple[RandomDesign, ...]:
    """Refuses terms that the rows cannot determine.

    Without a `residual_variance` to confuse it with, each row may have an effect of its own.
    """
    terms, table = design.model.random_terms, design.sample.table
    groups = {columns: Groups.of(table, columns) for columns in {term.grouping for term in terms}}
    posed: list[RandomDesign] = []
    for term in terms:
        random = _pose_term(design, term, groups[term.grouping])
        if problem := _too_few(random, residual_variance) or _confounded(design, random, posed):
            raise _refusal(design, term, problem)
        posed.append(random)
    return tuple(posed)


def _pose_term(design: Design, term: RandomTerm, groups: Groups) -> RandomDesign:
    table = design.sample.table
    layout = lay_out(term.effects, table, dict(design.model.references))
    size = len(layout.names)
    if size > MAX_EFFECTS:
        raise _refusal(
            design, term, f"it has {size:,} effects for each group, and the limit is {MAX_EFFECTS}"
        )
    matrix = Matrix.of(layout, table)
    to_raw: Floats = np.eye(size)
    if term.correlated:
        centring = centre(layout, matrix.bases)
        matrix, to_raw = replace(matrix, shifts=centring.shifts), centring.to_raw
    gram = replace(matrix).block(slice(0, table.n_rows)).gram(None) / table.n_rows
    root = inverse_root(gram if term.correlated else np.diag(gram.diagonal()))
    if (
        root is None
        or (gram.diagonal() @ root**2 > 1e12).any()
        or any(len(f.levels) < 2 for f in layout.factors)
    ):
        raise _refusal(
            design, term, "one of its slopes is constant in these rows, or follows from the others"
        )
    to_raw = np.ldexp(to_raw @ root, -matrix.column_exponents[:, None])
    reads = tuple(name for part in term.effects.terms for node in part for name in columns_in(node, table))
    return RandomDesign(groups, to_raw, term, matrix, root, reads)


def _too_few(random: RandomDesign, residual_variance: bool) -> str:
    name, n_levels, n = quoted(random.groups.name), len(random.groups), random.matrix.n_rows
    if n_levels < 2:
        return f"{name} has only one level in the rows used, and a variance needs several"
    if residual_variance and n_levels == n:
        return f"{name} has one row for each level, so its variance cannot be told from the residual one"
    if residual_variance and n_levels * len(random.blocks[0]) >= n:
        return (
            f"{count(n, 'row')} are too few for {len(random.names)} effects in {n_levels:,} levels of "
            f"{name}, so their variances cannot be told from the residual one"
        )
    return ""


def _confounded(design: Design, random: RandomDesign, earlier: Sequence[RandomDesign]) -> str:
    groups, name = random.groups, quoted(random.groups.name)
    for other in earlier:
        if (shared := set(other.names) & set(random.names)) and groups.same_as(other.groups):
            return f"{other.term.text} already lets {listing(sorted(shared))} vary between the same groups"
    if len(groups) <= design.conditioned.basis.rank:
        draws = np.random.default_rng(0).normal(size=len(groups))[groups.codes]
        if any(spans(design, column * draws) for column in random.columns()):
            return f"the fixed terms already give each level of {name} its own value, so none is left to vary"
    if random.term.effects.intercept and len(random.names) > 1:
        for effect, column in zip(
            random.names[1:], _dense(random.matrix, np.eye(len(random.names))[:, 1:]), strict=True
        ):
            if groups.hold_constant(column):
                return (
                    f"{quoted(effect)} is constant within each level of {name}, so no level has a slope in it"
                )
    return ""


def _refusal(design: Design, term: RandomTerm, problem: str) -> Refusal:
    remedies = [Remedy("Remove the random term", with_terms(design.model, _replaced(design, term)))]
    if term.effects.intercept and term.effects.terms:
        simpler = replace(term, effects=replace(term.effects, terms=()))
        remedies.insert(
            0, Remedy("Keep only its intercept", with_terms(design.model, _replaced(design, term, simpler)))
        )
    return Refusal(f"The random term {term.text} cannot be fitted: {problem}.", *remedies)


def _replaced(design: Design, old: RandomTerm, *new: RandomTerm) -> Terms:
    terms = design.layout.terms
    return replace(terms, random=tuple(t for term in terms.random for t in (new if term == old else (term,))))


def random_notices(random: Sequence[RandomColumns], covariances: Sequence[Floats]) -> list[Notice]:
    """Of few levels, and of working covariances that are singular."""
    notices = [
        Notice(
            "few-levels",
            f"{quoted(name)} has only {size} levels, so the variance between them is hardly known, and "
            "intervals that depend on it are wide.",
            serious=False,
        )
        for name, size in {each.groups.name: len(each.groups) for each in random}.items()
        if size < FEW_LEVELS
    ]
    for each, covariance in zip(random, covariances, strict=True):
        if message := _at_bound(each, covariance):
            notices.append(Notice("at-bound", message, serious=False))
    return notices


def _at_bound(random: RandomColumns, covariance: Floats) -> str:
    name = quoted(random.groups.name)
    if not covariance.any():
        return (
            f"The variance between the levels of {name} is estimated as zero: they differ no more than "
            "chance would make them. This is a result, and the fit is valid."
        )
    if zero := [quoted(random.names[i]) for i in np.flatnonzero(~(random.to_raw @ covariance).any(axis=1))]:
        return f"The variance of {listing(zero)} between the levels of {name} is estimated as zero."
    if random.correlated and np.linalg.matrix_rank(covariance, rtol=1e-12) < len(covariance):
        return (
            f"The effects of {name} are estimated as perfectly correlated: the data show fewer ways in which "
            "its levels differ than the term allows. The fit is valid, and a simpler term may fit as well."
        )
    return ""
