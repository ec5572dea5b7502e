"""The model of each analysis, made from the columns that suit it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

import numpy as np

from engine.finder.columns import (
    Columns,
    Suits,
    Unsuitable,
    first,
    is_category,
    is_count,
    is_grouping,
    is_number,
    n_values,
)
from engine.formula.spelling import quote_name, unused_name
from engine.formula.statements import is_system
from engine.formula.tree import Name
from engine.models.curves.dose_series import dose_response_model, four_parameter_logistic, is_log_spaced
from engine.models.curves.doses import look_like_log_doses, takes_doses
from engine.models.curves.editing import with_curve, with_design
from engine.models.curves.library import LOG_DOSE_CURVE
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.choices import with_system
from engine.models.curves.systems.library import LibrarySystem
from engine.models.distributions.spec import DistributionModel
from engine.models.frequencies import counts_of_cells
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model, TermModel
from engine.models.variables import MOST_LEVELS, Variables, is_outcome
from engine.table.repeats import examined_rows, is_replicated, subject_columns, varies_within
from engine.table.replicates import suggested_repeats
from engine.table.roles import (
    FEWEST_SUBJECTS,
    MOST_CODES,
    TIME_WORDS,
    identifiers,
    is_code,
    is_named,
    is_two_valued,
    name_words,
    sampled_values,
    word_set,
)
from engine.table.status import TimedStatus, timed_statuses
from engine.table.table import Column

_CONTROLS = word_set("control ctrl placebo vehicle untreated sham baseline wt")
_FREQUENCIES = word_set("n count freq frequency")


def _term(column: Column, as_category: bool = False) -> str:
    coded = column.kind != "category" and (as_category or is_code(column))
    return f"C({quote_name(column.name)})" if coded else quote_name(column.name)


def _formula(response: Column, terms: Sequence[str], joint: str = " + ") -> str:
    return f"{quote_name(response.name)} ~ {joint.join(terms) or 1}"


def _keeping_subjects(model: TermModel, columns: Columns) -> Model:
    """Rows that the model in view takes as repeated stay so."""
    subject = columns.variables.subject
    return model.repeated_in(subject) if subject and model.takes_random_terms else model


def _control(group: Column) -> tuple[tuple[str, str], ...]:
    """As the reference, the level that is named as a control. The first level is that already."""
    controls = [level for level in group.levels if _CONTROLS & set(name_words(level))][:1]
    return tuple((group.name, level) for level in controls if level != group.levels[0])


def _has_several_groups(column: Column) -> bool:
    few = column.kind == "category" or n_values(column) <= MOST_CODES
    return few and is_grouping(column) and not is_two_valued(column)


def _factorial(response: Column, factors: Sequence[Column], subjects: Column | None = None) -> LinearModel:
    terms = ["*".join(_term(each, True) for each in factors)]
    terms += _subject_terms(response, factors, subjects) if subjects else []
    return LinearModel(formula=_formula(response, terms), references=_control(factors[0]))


def _subject_terms(response: Column, factors: Sequence[Column], subjects: Column) -> list[str]:
    """The error strata of a repeated-measures ANOVA, without which trials would count as subjects."""
    within = [each for each in factors if varies_within(subjects, each)]
    cells = (cell for size in range(len(within)) for cell in combinations(within, size + 1))
    strata = [(), *(cell for cell in cells if is_replicated(subjects, cell))]
    if len(factors) == len(within) == len(strata) == 1 and _correlates_negatively(
        response, within[0], subjects
    ):
        return [_term(subjects, True)]  # a random effect would stop at zero, and the test be too liberal
    return [f"(1 | {':'.join(quote_name(each.name) for each in (subjects, *cell))})" for cell in strata]


def _correlates_negatively(response: Column, factor: Column, subjects: Column) -> bool:
    """Of the rows of one subject, about the means of the factor."""
    rows = examined_rows(subjects)
    rows = rows[~(response.take(rows).missing | factor.take(rows).missing)]
    levels, owners = (np.unique(each.values[rows], return_inverse=True)[1] for each in (factor, subjects))
    y = response.values[rows]
    residuals = y - (np.bincount(levels, y) / np.bincount(levels))[levels]
    return bool(np.sum(np.bincount(owners, residuals) ** 2) < residuals @ residuals)


def _means(columns: Columns, *factors: tuple[Suits, ...], keep_subjects: bool = True) -> LinearModel:
    subject = columns.variables.subject if keep_subjects else None
    subjects = columns.take(columns.table[subject]) if subject else None
    response = columns.response(is_number)
    return _factorial(response, [columns.predictor(*preferences) for preferences in factors], subjects)


_FACTOR = (_has_several_groups, is_category, is_grouping)


def two_groups(columns: Columns) -> Model:
    return _means(columns, (is_two_valued,))


def one_way(columns: Columns) -> Model:
    return _means(columns, _FACTOR)


def welch(columns: Columns, two: bool) -> Model:
    """Welch's form is for independent rows, so it keeps no subjects."""
    return _means(columns, (is_two_valued,) if two else _FACTOR, keep_subjects=False)


def two_way(columns: Columns) -> Model:
    return _means(columns, _FACTOR, _FACTOR)


def ancova(columns: Columns) -> Model:
    model = _means(columns, (is_category,), keep_subjects=False)
    covariate = quote_name(columns.predictor(is_number).name)
    return _keeping_subjects(replace(model, formula=f"{model.formula} + {covariate}"), columns)


def one_sample(columns: Columns) -> Model:
    return _keeping_subjects(LinearModel(formula=_formula(columns.response(is_number), [])), columns)


def _subjects(columns: Columns) -> Column:
    table, chosen = columns.table, columns.variables.subject
    ids = (table[name] for name in identifiers(table))
    recurring = (each for each in ids if FEWEST_SUBJECTS <= n_values(each) <= table.n_rows / 2)
    return table[chosen] if chosen else first(chain(subject_columns(table), recurring))


def _within_subjects(columns: Columns, suits: Suits) -> Model:
    response, subjects = columns.response(is_number), columns.take(_subjects(columns))
    within = columns.predictor(lambda column: suits(column) and varies_within(subjects, column))
    return _factorial(response, [within, *columns.in_view(is_category)[:2]], subjects)


def repeated_measures(columns: Columns) -> Model:
    return _within_subjects(columns, is_grouping)


def _two_readings(columns: Columns) -> tuple[Column, Column]:
    """Two columns that may measure the same thing, since their ranges overlap and are about as wide."""

    def overlap(one: Column, other: Column) -> float:
        lows, highs = np.transpose([np.quantile(sampled_values(each), [0, 1]) for each in (one, other)])
        return float((highs.min() - lows.max()) / (highs.max() - lows.min()))

    y = columns.response(lambda column: is_number(column) and len(sampled_values(column)) > 2)
    others = columns.free(lambda each: is_number(each) and not is_grouping(each) and overlap(y, each) > 0.1)
    return y, first(sorted(others, key=lambda each: -overlap(y, each)))


def paired(columns: Columns) -> Model:
    """From two rows for each subject, or else from two columns side by side."""
    with suppress(Unsuitable):
        return _within_subjects(Columns(columns.table, columns.model), is_two_valued)
    times = suggested_repeats(columns.table)
    pair = [columns.table[name] for name in times.columns] if times else columns.free(is_number)
    spreads = sorted(np.ptp(sampled_values(each)) for each in pair)
    # A large effect leaves no overlap, so two columns alone need only scatter about alike.
    alone = len(pair) == 2 and (times or spreads[1] <= 3 * spreads[0])
    before, after = sorted(pair if alone else _two_readings(columns), key=columns.table.columns.index)
    return LinearModel(formula=f"{quote_name(after.name)} - {quote_name(before.name)} ~ 1")


def two_methods(columns: Columns) -> Model:
    y, x = _two_readings(columns)
    return LinearModel(formula=_formula(y, [quote_name(x.name)]), sd_ratio=1.0)


def mixed(columns: Columns) -> Model:
    if columns.variables.subject:
        return columns.model
    response, subjects = columns.response(is_number), columns.take(_subjects(columns))
    formula = _formula(response, [*map(_term, columns.predictors())])
    return LinearModel(formula=formula).repeated_in(subjects.name)


def smooth(columns: Columns, term: str = "{}", **options: Any) -> Model:
    """Of one number on another, which takes the place of {} in the term."""
    response, x = columns.response(is_number), columns.predictor(is_number)
    model = LinearModel(formula=_formula(response, [term.format(quote_name(x.name))]), **options)
    return model if options else _keeping_subjects(model, columns)


def multiple(columns: Columns) -> Model:
    response = columns.response(is_number)
    others = columns.free(lambda column: column.kind == "number" or 1 < len(column.levels) <= MOST_LEVELS)
    if len(others) < 2:
        raise Unsuitable
    most = min(max(columns.table.n_rows // 5, 2), 20)
    return _keeping_subjects(LinearModel(formula=_formula(response, [*map(_term, others[:most])])), columns)


def _frequencies(columns: Columns) -> str | None:
    """In a table of counts, the column that says how many cases have each row's categories."""
    table = columns.table
    if counts := counts_of_cells(table):
        return counts.name
    numbers = [each for each in table.columns if is_number(each) and not is_category(each)]
    counted = len(numbers) == 1 and is_named(numbers[0], _FREQUENCIES) and is_count(numbers[0])
    if not counted or table.n_rows > math.prod(
        n_values(each) for each in table.columns if each is not numbers[0]
    ):
        return None
    return None if identifiers(table) else numbers[0].name


def generalized(columns: Columns, suits: Suits, **options: Any) -> Model:
    response, frequencies = columns.response(suits), _frequencies(columns)
    if frequencies and frequencies != response.name:
        options["frequencies"] = columns.take(columns.table[frequencies]).name
    formula = _formula(response, [*map(_term, columns.predictors())])
    return _keeping_subjects(GeneralizedModel(formula=formula, **options), columns)


def contingency(columns: Columns) -> Model:
    def has_few_values(column: Column) -> bool:
        return is_category(column) and len(column.levels) <= MOST_LEVELS

    frequencies = _frequencies(columns)
    found = columns.free(lambda column: has_few_values(column) and column.name != frequencies)
    response, group = sorted((first(found), first(found[1:])), key=is_outcome, reverse=True)
    family = "binomial" if is_two_valued(response) else "multinomial"
    formula = _formula(response, [_term(group, True)])
    return GeneralizedModel(formula=formula, family=family, frequencies=frequencies)


def _timed_status(columns: Columns) -> TimedStatus:
    model, time = columns.model, columns.variables.response
    if model.status_column and isinstance(time, Name):
        return TimedStatus(time.name, model.status_column, model.labels.get(model.status_column))
    return first(timed_statuses(columns.table))


def survival(columns: Columns, family: str = "cox", by_group: bool = False) -> Model:
    pair, terms = _timed_status(columns), []
    time, _ = (columns.take(columns.table[name]) for name in (pair.time, pair.status))
    with suppress(Unsuitable):  # one curve for all rows
        terms = [_term(columns.predictor(is_category))] if by_group else [*map(_term, columns.predictors())]
    family = family if terms or family != "cox" else "weibull"  # Cox's model needs a predictor
    return GeneralizedModel(
        formula=_formula(time, terms), family=family, status=pair.status, event=pair.event
    )


def distribution(columns: Columns) -> Model:
    return DistributionModel(formula=quote_name(columns.response(is_number).name))


def library_curve(columns: Columns, curve: LibraryCurve | None = None) -> Model:
    """By default a four-parameter logistic. Each series of rows gets a curve of its own."""
    table, y = columns.table, columns.response(is_number)
    dosed = curve is None or takes_doses(curve)
    x = columns.predictor(
        *[lambda each: is_number(each) and is_log_spaced(sampled_values(each))] * dosed, is_number
    )
    second = columns.predictor(lambda each: each.kind == "number").name if curve and curve.second else None
    series = dose_response_model(table, Variables(Name(y.name), (x.name,)))
    group = next((each.name for each in columns.in_view(is_grouping)), series.group if series else None)
    model = CurveModel(formula=four_parameter_logistic(table, x.name, y.name), group=group)
    if dosed and look_like_log_doses(x.values):
        curve = LOG_DOSE_CURVE
    if curve:
        model = with_design(with_curve(model, curve, x.name, table.names, second), curve, table)
    return model.repeated_in(columns.variables.subject) if columns.variables.subject else model


def system(columns: Columns, chosen: LibrarySystem) -> Model:
    y, time = columns.response(is_number), columns.predictor(is_number)
    group = next((each.name for each in columns.in_view(is_category)), None)
    return with_system(CurveModel(formula="", group=group), chosen, columns.table, time.name, y.name)


def differential_equation(columns: Columns) -> Model:
    """The system in view, or else one to start from: a state that relaxes to a plateau."""
    if is_system(columns.model.formula):
        return columns.model
    y, time = (
        columns.response(is_number),
        columns.predictor(lambda each: is_number(each) and is_named(each, TIME_WORDS), is_number),
    )
    state, k, plateau, start = (
        unused_name(name, columns.table.names) if name in columns.table else name
        for name in ("Y", "k", "plateau", "Y0")
    )
    rate = f"{state}' = {k}*({plateau} - {state})\n{state}(0) = {start}"
    return CurveModel(formula=f"time: {quote_name(time.name)}\n{rate}\n{quote_name(y.name)} = {state}")


def numbers_only(columns: Columns) -> Model:
    """For a view of the table that needs two columns of numbers. The model stays."""
    first(columns.free(lambda column: column.kind == "number")[1:])
    return columns.model
