"""`fitwright distribution`."""

from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any

from engine.cli.inputs import open_data
from engine.cli.text import blocks_text, json_text, notice_paragraphs
from engine.formula.spelling import quote_name
from engine.inference.result import Result
from engine.models.criteria import criteria
from engine.models.distributions.fitting import (
    DistributionFit,
    DistributionRanking,
    column_sample,
    fit_sample,
    rank_distributions,
    ranked,
)
from engine.models.distributions.library import fitted_distribution
from engine.models.distributions.report import ranking
from engine.models.distributions.spec import DistributionModel
from engine.models.sample import Sample
from engine.problems import Notice
from engine.report.content import Block, Facts, Paragraph
from engine.report.data import parameter_records, plain, warning_records
from engine.report.scene import import_notices
from engine.wording import count


def distribution(arguments: Namespace) -> str:
    dataset, project, notices = open_data(arguments)
    name = arguments.column
    is_expression = name not in dataset.table and any(sign in name for sign in "`(")
    formula = name if is_expression else quote_name(dataset.table[name].name)
    model = DistributionModel(
        formula=formula,
        frequencies=arguments.frequencies,
        status=arguments.status,
        event=arguments.event,
        level=arguments.level,
        intervals=arguments.intervals,
    )
    model.check()
    sample = column_sample(dataset.table, model, project.kept_rows() if project else None)
    ranked_fits = _ranked_fits(sample, model, arguments.distribution)
    notices += (*import_notices(dataset), *sample.notices)
    if len({fit.discrete for fit in ranked_fits.fits}) > 1:
        message = (
            "Counts and measurements have unlike likelihoods: distributions of counts come last, unranked."
        )
        notices += (Notice("not-comparable", message, serious=False),)
    if not arguments.json:
        return blocks_text([*_blocks(sample, ranked_fits), *notice_paragraphs(notices)])
    data = {
        "n": sample.n,
        "n_dropped": sample.n_dropped,
        "n_censored": sample.n_censored,
        "level": model.level,
        "fits": [_fit_data(fit) for fit in ranked_fits.fits],
        "not_fitted": [{"name": each.name, "reason": reason} for each, reason in ranked_fits.unsuited],
        "warnings": warning_records(notices),
    }
    return json_text(plain(data))


def _ranked_fits(sample: Sample, model: DistributionModel, names: list[str] | None) -> DistributionRanking:
    """A distribution that was asked for by name is refused, not passed over, if it does not suit."""
    if not names:
        return rank_distributions(sample, model)
    wanted = map(fitted_distribution, dict.fromkeys(names))
    return DistributionRanking(
        ranked(fit_sample(sample, replace(model, distribution=each.name), each) for each in wanted), ()
    )


def _fit_data(fit: DistributionFit) -> dict[str, Any]:
    result = Result(fit)
    data = {
        "name": fit.distribution.name,
        "discrete": fit.discrete,
        "parameters": parameter_records(result),
        "intervals": result.uncertainty.intervals,
        "log_likelihood": fit.likelihood.maximum,
        **asdict(criteria(fit)),
        "warnings": warning_records(ranking.own_notices(fit)),
    }
    if (sd := ranking.unbiased_sd(fit)) is not None:
        data["unbiased_sd"] = sd
    if found := ranking.special_case_test(fit):
        data["comparison"] = {"against": found[0].distribution.name, **asdict(found[1])}
    return data


def _blocks(sample: Sample, ranked_fits: DistributionRanking) -> list[Block]:
    blocks = [
        Paragraph("heading", f"{sample.response.name}: {count(sample.n, 'value')}"),
        *ranking.ranking_blocks(ranked_fits),
    ]
    for fit in ranked_fits.fits:
        blocks.append(ranking.estimates_grid("estimates", fit.distribution.title, Result(fit), True))
        blocks += [Facts("spread", "", tuple(ranking.spread_facts(fit))), *ranking.special_case_blocks(fit)]
        blocks += notice_paragraphs(ranking.own_notices(fit))
    return blocks
