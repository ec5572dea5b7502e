"""A kind of mixed model, completed with all that follows from its random effects."""

from dataclasses import asdict, replace

from engine.inference.result import Result
from engine.models.kind import F, M, ModelKind, SummaryParts
from engine.models.mixed.report import subjects
from engine.models.mixed.report.prose import random_methods, random_sentences, typical_subject
from engine.models.mixed.report.shares import shares_of
from engine.models.mixed.report.summary import mixed_facts, variance_blocks
from engine.problems import Notice
from engine.report.scene import Scene


def with_subjects(kind: ModelKind[M, F]) -> ModelKind[M, F]:
    def summary(fit: F, scene: Scene) -> SummaryParts:
        own, (blocks, pending) = kind.summary(fit, scene), variance_blocks(scene)
        return replace(own, estimates=[*own.estimates, *blocks], pending=own.pending or pending)

    def checks(fit: F, result: Result) -> list[Notice]:
        own = kind.checks(fit, result)
        # With more scatter than the model allows, ordinary subjects look extreme.
        dispersed = any(notice.code == "overdispersion" for notice in own)
        return [*own, *([] if dispersed else subjects.influential_subjects(fit, result))]

    return replace(
        kind,
        checks=checks,
        equation=lambda fit: f"{kind.equation(fit)}, for {typical_subject(fit)}",
        reading=lambda fit, *inference: [*kind.reading(fit, *inference), *random_sentences(fit)],
        methods=lambda fit: [*kind.methods(fit), *random_methods(fit)],
        key_facts=lambda fit: [*mixed_facts(fit), *kind.key_facts(fit)],
        summary=summary,
        views=(*kind.views, *subjects.VIEWS),
        data=lambda fit, scene: {**kind.data(fit, scene), **asdict(shares_of(fit))},
    )
