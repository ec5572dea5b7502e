"""Results as JSON-ready data, under the names that scripts rely on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from engine.arrays import Integers
from engine.formula.terms import Term, term_name
from engine.inference.anova import TermTest
from engine.inference.comparison import RatioTest
from engine.inference.outcomes import count_events
from engine.inference.result import Result
from engine.inference.standardized import standardized
from engine.inference.statistics import explained, is_least_squares, sigmas
from engine.models.criteria import criteria
from engine.models.fitted import Fit, Part
from engine.models.registry import kind_of
from engine.problems import Notice
from engine.report.scene import Scene
from engine.report.standards.reading import read_samples, unknown_rows
from engine.report.unknowns import MOST_UNKNOWNS
from engine.table.table import Table


def plain(value: Any) -> Any:
    """The value in JSON's own types, with None for what is undefined or infinite."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def warning_records(notices: Iterable[Notice]) -> list[dict[str, str]]:
    return [{"code": notice.code, "message": notice.message} for notice in notices]


def records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*plain(columns).values(), strict=True)]


def parameter_records(result: Result) -> list[dict[str, Any]]:
    """For scales and shapes, of which zero is no hypothesis."""
    return records(
        {key: getattr(result.estimates, key) for key in ("name", "estimate", "se", "lower", "upper")}
    )


def term_data(result: Result) -> dict[str, Any]:
    def listed(tests: dict[Term, TermTest]) -> list[dict[str, Any]]:
        flat = ({"term": term_name(term), **asdict(each.test), **vars(each)} for term, each in tests.items())
        return [plain({key: value for key, value in each.items() if key != "test"}) for each in flat]

    found = result.term_tests
    further = {
        key: [plain({"term": term_name(term), **asdict(test)}) for term, test in tests.items()]
        for key, tests in kind_of(result.fit.model).further_terms(result.fit).items()
    }
    return {
        "type_2": listed(found.type_2),
        "type_3": None if found.problem else listed(found.type_3),
    } | further


def _group_records(parts: Sequence[Part], parameters: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From the records of the whole fit's parameters, which are those of its parts."""
    names = next(part.fit for part in parts if part.fit).estimates.names

    def record(part: Part) -> dict[str, Any]:
        own = [] if part.slots is None else zip(part.slots, names, strict=True)
        facts = {key: plain(getattr(part, key)) for key in ("level", "n", "sigma", "r2", "verdict")}
        return facts | {"parameters": [parameters[slot] | {"name": name} for slot, name in own]}

    return [record(part) for part in parts]


def _of_every_fit(scene: Scene) -> dict[str, Any]:
    fit, result = scene.fit, scene.result
    sigma, sigma_ml = sigmas(fit)
    return {
        "model": fit.model.formula,
        "n": fit.sample.n,
        "n_dropped": fit.sample.n_dropped,
        "n_censored": fit.sample.n_censored,
        "n_excluded": scene.n_excluded,
        "df_residual": fit.df_residual,
        "level": fit.model.level,
        "intervals": result.uncertainty.intervals,
        "deviance": fit.in_user_units(fit.likelihood.deviance),
        "null_deviance": fit.in_user_units(fit.likelihood.null_deviance()),
        "sigma": sigma,
        "sigma_ml": sigma_ml,
        "dispersion": fit.mean and fit.in_user_units(fit.mean.dispersion),
        "log_likelihood": fit.likelihood.maximum,
        **asdict(criteria(fit)),
        "diagnostics": asdict(result.diagnostics),
        "warnings": warning_records(result.notices),
    }


def fit_data(scene: Scene, test: RatioTest | None, new_rows: Table | None, with_rows: bool) -> dict[str, Any]:
    fit, result = scene.fit, scene.result
    data = {**_of_every_fit(scene), **scene.kind.data(fit, scene)}
    if is_least_squares(fit):
        data |= asdict(explained(fit, result.uncertainty))
    if events := count_events(fit):
        data |= asdict(events)
    if result.pseudo_r2:
        data["pseudo_r2"] = asdict(result.pseudo_r2)
    if roc := result.roc:
        data["auc"] = asdict(roc.area)
        data["corrected_auc"] = roc.corrected_area and asdict(roc.corrected_area)
    if fit.random:
        data["random"] = [
            {"group": each.group, "terms": each.names, "sd": each.sd, "correlation": each.correlations}
            for each in fit.random
        ]
    if fit.design:
        data["standardized"] = standardized(fit)
    if test is not None:
        data["comparison"] = asdict(test)
    if with_rows:
        data["rows"] = {**result.row_columns(), "row": fit.sample.table_rows + 1}
        data["rows"] |= _measured(fit, fit.sample.table, fit.sample.firsts)
    data = plain(data) | {"parameters": records(result.parameter_columns())}
    if fit.parts:
        data["groups"] = _group_records(fit.parts, data["parameters"])
    if 0 < len(rows := unknown_rows(scene)) <= MOST_UNKNOWNS:
        data["unknowns"] = records({"row": rows + 1, **vars(read_samples(scene, rows[:, None]))})
    if new_rows is not None:
        data["predictions"] = _prediction_records(scene, new_rows)
    return data


def _measured(fit: Fit, table: Table, places: Integers | slice = slice(None)) -> dict[str, list[str]]:
    """Where several columns are measured, which of them each stacked row is of."""
    added = fit.sample.response.added_columns
    return {"measured": table[added[0]].take(places).texts()} if added else {}


def _prediction_records(scene: Scene, table: Table) -> list[dict[str, Any]]:
    further = scene.kind.further_predictions(scene.fit, scene, table)
    columns = vars(scene.result.predictions(table)) | {key: each.values for key, each in further.items()}
    found = records(_measured(scene.fit, table) | columns)
    if not (categories := scene.fit.categories):
        return found
    by_level = records(dict(zip(categories.levels, categories.probabilities(table), strict=True)))
    return [record | {"probabilities": own} for record, own in zip(found, by_level, strict=True)]
