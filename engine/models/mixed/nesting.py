"""The smaller models within a mixed model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.models.design.design import TermFit
from engine.models.design.nesting import term_nesting
from engine.models.families import Nesting
from engine.models.fitted import Fit, mean_of
from engine.models.mixed.surface import MixedSurface
from engine.models.random_effects import RandomEffects


def mixed_nesting(full: TermFit, reduced: Fit) -> Nesting:
    mean = mean_of(reduced)
    if isinstance(mean.surface, MixedSurface):
        population = mean.surface.fixed.predictor(reduced.sample.table)
        reduced = replace(reduced, mean=replace(mean, predictor=population))
    elif reduced.random:
        return "unknown"
    return with_random_nesting(full, reduced, lambda: term_nesting(full, reduced))


def with_random_nesting(full: Fit, reduced: Fit, of_fixed: Callable[[], Nesting]) -> Nesting:
    """An effect that varies only in the larger model has its variance on the boundary in the smaller."""
    larger, smaller = _correlated_sets(full.random), _correlated_sets(reduced.random)
    if not all(any(part <= whole for whole in larger) for part in smaller):
        return "none"
    fixed = of_fixed()
    return "boundary" if fixed == "regular" and sum(map(len, larger)) > sum(map(len, smaller)) else fixed


def _correlated_sets(random: Sequence[RandomEffects]) -> list[set[tuple[frozenset[str], str]]]:
    return [
        {(frozenset(term.grouping), name) for name in names}
        for term in random
        for names in ([term.names] if term.correlated else [(name,) for name in term.names])
    ]
