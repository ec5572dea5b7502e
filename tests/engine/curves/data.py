"""Small tables for the tests of curves."""

import numpy as np

from engine.models.curves.fitting import fit_curve
from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterSetting
from engine.table.table import Column, Table


def table_of(**columns):
    def column(name, values):
        if isinstance(values[0], str):
            labels, codes = np.unique(values, return_inverse=True)
            return Column.of_codes(name, codes, list(map(str, labels)))
        return Column.of_numbers(name, values)

    return Table.of(column(name, values) for name, values in columns.items())


def noisy(mean, sigma, seed=0):
    return mean + sigma * np.random.default_rng(seed).normal(size=len(mean))


def fitted(table, formula, settings=None, **options):
    parameters = tuple(ParameterSetting(name, **said) for name, said in (settings or {}).items())
    return fit_curve(table, CurveModel(formula=formula, parameters=parameters, **options))


def errors(fit):
    return np.sqrt(fit.estimates.scale * np.sum(fit.estimates.root**2, axis=1))


def values(fit):
    return dict(zip(fit.estimates.names, fit.estimates.values, strict=True))
