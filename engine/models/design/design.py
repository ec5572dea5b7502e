"""What linear models and GLMs share: from a ~ formula to rows, a matrix and estimates by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.parser import parse_expression, parse_formula
from engine.formula.terms import Terms, expand_terms, write_formula
from engine.formula.tree import Name, Node, names_in
from engine.models.design.basis import Conditioned, condition
from engine.models.design.centring import Centring, centre
from engine.models.design.layout import ColumnLayout, lay_out
from engine.models.design.matrix import Matrix
from engine.models.design.surface import TermSurface
from engine.models.design.variables import source_of
from engine.models.fitted import Estimates, Fit, Mean, Remark
from engine.models.sample import Sample, draw_sample
from engine.models.spec import TermModel
from engine.models.units import Units, range_notice
from engine.numerics.dense import product
from engine.numerics.scaling import row_norms, scaled
from engine.problems import Notice, Refusal, Remedy
from engine.table.expressions import columns_in, evaluate
from engine.table.table import Table
from engine.wording import count, listing, quoted

LARGEST_OFFSET = 1e100


@dataclass(frozen=True, eq=False, kw_only=True)
class TermFit(Fit):
    model: TermModel
    mean: Mean
    design: "Design"


@dataclass(frozen=True, eq=False)
class Design:
    model: TermModel
    sample: Sample
    layout: ColumnLayout
    centring: Centring
    conditioned: Conditioned
    aliased: Mapping[int, Floats]  # by column, the combination of centred columns that is zero
    offset: Floats | None  # in the working units, with their shift
    units: Units

    @property
    def to_raw(self) -> Floats:
        """Maps working coefficients to the parameters as the user wrote them, but for their units."""
        return self.raw(np.eye(self.conditioned.basis.rank))

    def raw(self, working: Floats) -> Floats:
        """`to_raw @ working`, without that square array."""
        return product(self.centring.to_raw, self.conditioned.basis.in_matrix(working))

    def estimates(self, values: Floats, root: Floats, scale: float, df: float) -> Estimates:
        """From the raw values, and a root in the working basis."""
        values, root = values.copy(), self.raw(root)
        values[list(self.aliased)] = root[list(self.aliased)] = np.nan
        exponents = self.units.predictor - self.conditioned.basis.matrix.column_exponents
        if exponents.any():
            self._check_range(np.fmax(np.abs(values), row_norms(root) * np.sqrt(scale)), exponents)
            values, root = np.ldexp(values, exponents), np.ldexp(root, exponents[:, None])
        return Estimates(
            self.layout.names, values, root, scale, df, dict.fromkeys(self.aliased, Remark.ALIASED)
        )

    def _check_range(self, sizes: Floats, exponents: Integers) -> None:
        if len(lost := np.flatnonzero(np.isnan(scaled(sizes, exponents)) & ~np.isnan(sizes))):
            power = np.log10(sizes[lost[0]]) + exponents[lost[0]] * np.log10(2)
            raise Refusal(
                f"The estimate of {quoted(self.layout.names[lost[0]])} would be about 1e{round(power)}, "
                "beyond the range of numbers, 1e-308 to 1e308. Rescale the columns."
            )

    def surface(self, centred: Floats, root: Floats) -> TermSurface:
        basis, table = self.conditioned.basis, self.sample.table
        columns = predictor_columns(self.model, table)
        aliases = np.array(list(self.aliased.values()))
        return TermSurface(
            columns,
            basis.rank,
            table,
            basis,
            centred,
            root,
            offset_of(self.model),
            aliases,
            self.units.predictor,
        )

    def notices(self, deviance: float) -> tuple[Notice, ...]:
        squares = np.array([deviance, deviance / self.sample.n])
        return (
            *self.sample.notices,
            *[range_notice(self.sample)] * bool(np.isnan(scaled(squares, self.units.squares)).any()),
            *self._alias_notices(),
            *_id_notices(self.model, self.layout, self.sample),
        )

    def _alias_notices(self) -> list[Notice]:
        if not self.aliased:
            return []
        names = listing([quoted(self.layout.names[column]) for column in sorted(self.aliased)])
        message = (
            f"No estimate for {names}: in these rows it is constant, or follows exactly from the terms "
            "before it. The other estimates are those of the model without it."
        )
        whole = [t for t in self.layout.terms.terms if self.aliased.keys() >= set(self.layout.columns_of(t))]
        remedy = Remedy("Remove from the model", with_terms(self.model, self.layout.terms.without(*whole)))
        return [Notice("aliased", message, (remedy,) if whole else ())]


def offset_of(model: TermModel) -> Node | None:
    return parse_expression(model.offset) if model.offset and model.offset.strip() else None


def with_terms(model: TermModel, terms: Terms) -> TermModel:
    return replace(model, formula=write_formula(parse_formula(model.formula)[0], terms))


def _sources(model: TermModel) -> list[Node]:
    terms = expand_terms(parse_formula(model.formula)[1])
    sources = dict.fromkeys(source_of(variable) for term in terms.terms for variable in term)
    return [*sources, *filter(None, [offset_of(model)])]


def predictor_columns(model: TermModel, table: Table) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for source in _sources(model) for name in columns_in(source, table)))


def term_sample(
    table: Table,
    model: TermModel,
    keep: Mask | None,
    response: Node,
    weights: Sequence[str | None],
    also: Sequence[Node] = (),
) -> Sample:
    """`also` is what the rows must have besides the formula's own variables, such as a status."""
    columns = predictor_columns(model, table)
    if not names_in(response):
        raise Refusal("The left side of the formula must name the response column.")
    if isinstance(response, Name) and response in _sources(replace(model, offset=None)):
        raise Refusal(f"{quoted(response.name)} is the response, and cannot also be a predictor.")
    slopes = [source_of(node) for term in model.random_terms for part in term.effects.terms for node in part]
    random = [name for source in slopes for name in columns_in(source, table)]
    groupings = [name for term in model.random_terms for name in term.grouping]
    if isinstance(response, Name) and response.name in (*random, *groupings):
        raise Refusal(f"{quoted(response.name)} is the response, and cannot also be in a random term.")
    sources = list(dict.fromkeys([*_sources(model), *slopes, *also]))
    further = [name for source in also for name in columns_in(source, table)]
    return draw_sample(
        table,
        model,
        keep,
        response,
        [*columns, *random, *further],
        sources,
        list(filter(None, weights)),
        groupings,
    )


def offset_values(model: TermModel, sample: Sample, units: Units) -> Floats | None:
    """In the working units."""
    offset = offset_of(model)
    if offset is None and not units.shift:
        return None
    with np.errstate(over="ignore"):
        values = units.of_predictor(np.zeros(sample.n) if offset is None else evaluate(offset, sample.table))
    if np.abs(values).max() > LARGEST_OFFSET:
        raise Refusal("The offset is too large to compute with.")
    return values


def pose(model: TermModel, sample: Sample, offset: Floats | None, units: Units, target: Floats) -> Design:
    """Lay out and condition the design, solving least squares for `target` in the same pass."""
    layout = lay_out(expand_terms(parse_formula(model.formula)[1]), sample.table, dict(model.references))
    _check_factors(model, layout, sample)
    matrix = Matrix.of(layout, sample.table)
    aliased: dict[int, Floats] = {}
    while True:
        centring = centre(layout, matrix.bases, aliased)
        centred = replace(matrix, shifts=centring.shifts)
        conditioned = condition(centred, centring.coarseness, sample.weights, target, aliased)
        aliased |= conditioned.aliased
        # Centring must not lean on a column that turned out to be aliased.
        if not np.delete(centring.to_raw[list(aliased)], list(aliased), axis=1).any():
            break
    if not conditioned.basis.rank:
        raise Refusal("Every term of the model is zero in these rows.")
    if conditioned.basis.rank >= sample.n and matrix.width > sample.n:
        raise Refusal(
            f"The model has {count(matrix.width, 'parameter')} but only {count(sample.n, 'row')} to fit. "
            "Remove terms, or add rows."
        )
    return Design(model, sample, layout, centring, conditioned, aliased, offset, units)


def _removal(model: TermModel, layout: ColumnLayout, source: Node) -> Remedy:
    terms = [term for term in layout.terms.terms if source in map(source_of, term)]
    return Remedy("Remove from the model", with_terms(model, layout.terms.without(*terms)))


def _check_factors(model: TermModel, layout: ColumnLayout, sample: Sample) -> None:
    for factor in layout.factors:
        if len(factor.levels) == 1:
            problem = f"is {quoted(factor.levels[0])} in every row used, so its effect cannot be estimated"
        elif len(factor.levels) == sample.n and len(layout.regressors) > sample.n:
            problem = "is different in every row, like an ID column, so it cannot be a category"
        else:
            continue
        raise Refusal(f"{quoted(factor.name)} {problem}.", _removal(model, layout, factor.source))


def _id_notices(model: TermModel, layout: ColumnLayout, sample: Sample) -> list[Notice]:
    return [
        Notice(
            "id-column",
            f"{quoted(factor.name)} has {len(factor.levels):,} levels in {sample.n:,} rows, like an "
            "ID column. Most levels are fitted exactly, and say nothing about new rows.",
            (_removal(model, layout, factor.source),),
        )
        for factor in layout.factors
        if len(factor.levels) > max(0.7 * sample.n, 8)
    ]
