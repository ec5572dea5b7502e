"""Rank a document's models by AICc, each only among those whose likelihood is of the same thing."""

from dataclasses import dataclass

import numpy as np

from engine.document import Analysis, Document
from engine.document.store import FitStore
from engine.inference.comparison import akaike_weights, common_rows
from engine.inference.nesting import unlike_reason
from engine.models.criteria import criteria
from engine.models.fitted import Fit
from engine.problems import Refusal
from engine.progress import checkpoint


@dataclass(frozen=True)
class Rank:
    analysis: Analysis
    aicc: float = np.nan  # on the rows that all its peers can use
    weight: float = np.nan
    n: int = 0
    peers: tuple[str, ...] = ()  # the names of the models that it is ranked among, its own too
    refitted: bool = False  # to fewer rows than it could use alone
    problem: str = ""  # why it is not ranked


def rank(document: Document, store: FitStore) -> list[Rank]:
    ranks: dict[str, Rank] = {}
    by_response: dict[str, dict[Analysis, Fit]] = {}
    for analysis in document.analyses:
        checkpoint()
        try:
            fit = store.result_for(document, analysis.model).fit
        except Refusal as refusal:
            ranks[analysis.name] = Rank(analysis, problem=refusal.message)
            continue
        if np.isfinite(criteria(fit).aicc):
            by_response.setdefault(fit.sample.response.name, {})[analysis] = fit
        else:
            ranks[analysis.name] = Rank(
                analysis, problem="It has no AICc: no likelihood, no scatter or too few rows."
            )
    for fits in by_response.values():
        for peers in _alike(_on_common_rows(document, fits, store)):
            aicc = np.array([criteria(fit).aicc for fit in peers.values()])
            names = tuple(analysis.name for analysis in peers)
            for (analysis, fit), value, weight in zip(peers.items(), aicc, akaike_weights(aicc), strict=True):
                n = fit.sample.n
                ranks[analysis.name] = Rank(analysis, value, weight, n, names, n < fits[analysis].sample.n)
    return [ranks[analysis.name] for analysis in document.analyses]


def _on_common_rows(document: Document, fits: dict[Analysis, Fit], store: FitStore) -> dict[Analysis, Fit]:
    common = common_rows(document.table, list(fits.values()))
    n = np.count_nonzero(common)
    try:
        return {
            analysis: fit
            if len(fit.sample.distinct_rows) == n
            else store.result_for(document, analysis.model, common).fit
            for analysis, fit in fits.items()
        }
    except Refusal:  # too few rows in common; models of different rows are then unlike
        return fits


def _alike(fits: dict[Analysis, Fit]) -> list[dict[Analysis, Fit]]:
    groups: list[dict[Analysis, Fit]] = []
    for analysis, fit in fits.items():
        home = next((group for group in groups if not unlike_reason(next(iter(group.values())), fit)), None)
        if home is None:
            groups.append(home := {})
        home[analysis] = fit
    return groups
