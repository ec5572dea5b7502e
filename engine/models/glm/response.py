"""Turn a response column into what a family models, or say why it cannot be."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_formula
from engine.formula.tree import Name, Number, StringLiteral, apply
from engine.models.design.design import term_sample
from engine.models.families import FAMILY_BY_NAME, Family
from engine.models.glm.spec import GeneralizedModel
from engine.models.links import LINK_BY_NAME, Link
from engine.models.response import Proportion, Response
from engine.models.sample import Sample, refuse_rows
from engine.models.spec import TermModel
from engine.models.variables import family_for, has_levels
from engine.numerics.blocks import map_blocks
from engine.numerics.scaling import ordinary_exponent
from engine.problems import Notice, Refusal, Remedy
from engine.table.categories import as_category
from engine.table.roles import is_two_valued
from engine.table.table import Column, Table
from engine.wording import count, listing, quoted, row_listing, trimmed


def family_and_link(model: GeneralizedModel) -> tuple[Family, Link]:
    family = FAMILY_BY_NAME[model.family]
    link = model.link or family.links[0]
    if link not in family.links:
        raise Refusal(
            f"The {family.name} family takes the links {listing(family.links)}, not {quoted(link)}."
        )
    if model.trials and not family.proportions:
        raise Refusal(f"Trials belong to the binomial families, not to the {family.name} family.")
    return family, LINK_BY_NAME[link]


def response_sample(table: Table, model: GeneralizedModel, keep: Mask | None, family: Family) -> Sample:
    response = parse_formula(model.formula)[0]
    is_text = isinstance(response, Name) and table[response.name].kind == "category"
    if isinstance(response, Name) and is_text and family.proportions and not model.trials:
        return _outcome_sample(table, model, keep, response)
    sample = term_sample(table, model, keep, response, [model.weights, model.trials])
    name = quoted(sample.response.name)
    if model.trials:
        proportion = Proportion(response, model.trials)
        sample = replace(sample, y=proportion.values(sample.table), response=proportion)
    elif family.proportions and (coded := _coded_event(model, sample)):
        return coded
    if (outside := family.domain.outside(sample.y)).any():
        if family.proportions and not model.trials and is_two_valued(Column(name, "number", sample.y)):
            return _with_event(sample, float(sample.y.max()))
        rule = f"lie between 0 and {quoted(model.trials)}" if model.trials else family.domain.words
        problem = f"For the {family.name} family, {name} must {rule}, "
        problem += f"which fails in {count(int(outside[sample.firsts].sum()), 'row')}"
        raise refuse_rows(problem, sample.rows[outside], excludable=False)
    return sample


def _coded_event(model: GeneralizedModel, sample: Sample) -> Sample | None:
    """Of a response with two numbers, if the model names the lower as the event."""
    column = Column(sample.response.name, "number", sample.y)
    if model.event is None or not is_two_valued(column) or model.event != as_category(column).levels[0]:
        return None
    return _with_event(sample, float(sample.y.min()))


def _with_event(sample: Sample, value: float) -> Sample:
    event = apply("==", sample.response.node, Number(value))
    return replace(sample, y=(sample.y == value).astype(float), response=Response(event))


def check_counts(model: GeneralizedModel, sample: Sample, family: Family) -> None:
    """A fixed dispersion makes counts of responses and weights, and doubles cannot count that far."""
    named = {sample.response.name: sample.y, " × ".join(model.weight_columns): sample.weights}
    for name, values in named.items():
        if family.fixed_dispersion and values is not None and ordinary_exponent(values):
            quasi = _quasi(model, family)
            raise Refusal(
                f"The {family.name} family takes {quoted(name)} for counts, which values such as "
                f"{trimmed(values.max(), 3)} cannot be. The {quasi.family} family takes any units.",
                Remedy(f"Use {quasi.family}", quasi),
            )


def _quasi(model: GeneralizedModel, family: Family) -> GeneralizedModel:
    return replace(model, family="quasibinomial" if family.proportions else "quasipoisson")


def _outcome_sample(table: Table, model: GeneralizedModel, keep: Mask | None, response: Name) -> Sample:
    # Any label will do to find the rows; the event is one of the labels left in them.
    sample = term_sample(table, model, keep, apply("==", response, StringLiteral("")), [model.weights])
    outcome = as_category(sample.table[response.name])
    if len(outcome.levels) != 2:
        raise Refusal(
            f"A yes/no response needs exactly two values, but {quoted(response.name)} has "
            f"{len(outcome.levels)}: {listing([quoted(level) for level in outcome.levels])}.",
            *level_remedies(model, outcome),
        )
    event = model.event if model.event in outcome.levels else outcome.levels[1]
    happened = (outcome.values == outcome.levels.index(event)).astype(float)
    return replace(sample, y=happened, response=Response(apply("==", response, StringLiteral(str(event)))))


def level_remedies(model: TermModel, response: Column) -> list[Remedy]:
    """The models for a response of three or more levels, the likelier first."""
    if len(response.levels) < 3 or not has_levels(response):
        return []
    labels = {"ordinal": "Fit as ordered categories", "multinomial": "Fit as unordered categories"}
    general = replace(GeneralizedModel.like(model), offset=None, event=None)
    names = sorted(labels, key=lambda name: name != family_for(response))
    return [Remedy(labels[name], general.with_family(name)) for name in names]


def trials_of(model: GeneralizedModel, table: Table) -> Floats | None:
    """As in R, the weights of proportions count as their trials unless trials are given."""
    name = model.trials or model.weights
    return table[name].values if name and name in table else None


def fraction_notices(model: GeneralizedModel, sample: Sample, family: Family) -> list[Notice]:
    """Counts that are not whole have estimates, but no likelihood."""
    if not family.discrete or family.saturated is None:
        return []
    counts = sample.y
    if family.proportions and (trials := trials_of(model, sample.table)) is not None:
        counts = np.where(counts == 1, 1, counts * trials)
    fractional = np.concatenate(
        map_blocks(lambda rows: np.abs(counts[rows] - np.rint(counts[rows])) > 1e-3, len(counts))
    )
    if not fractional.any():
        return []
    quasi = _quasi(model, family)
    message = (
        f"{quoted(sample.response.name)} is not a whole count in {row_listing(sample.rows[fractional])}, so "
        f"the {family.name} likelihood does not exist and its standard errors may be far off."
    )
    return [Notice("not-counts", message, (Remedy(f"Use {quasi.family}", quasi),))]
