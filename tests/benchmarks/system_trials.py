"""Seeded data from a system, with SciPy's own solution and fit of it, which share no code with ours."""

import math
import re
import warnings
import zlib
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.integrate import odeint, solve_ivp
from scipy.optimize import least_squares

from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterSetting
from engine.table.table import Column, Table
from tests.benchmarks.system_cases import CASES, HELD_OUT

TOLERANCE = 1e-8


def _pairs(text):
    return dict(pair.split(" = ") for pair in text.split("; ") if pair)


def by_solve_ivp(rates, state, times, atol):
    return solve_ivp(rates, times[[0, -1]], state, "LSODA", times, rtol=TOLERANCE, atol=atol).y


def by_odeint(rates, state, times, atol):
    """The same method with less overhead, for what is not timed."""
    return odeint(rates, state, times, rtol=TOLERANCE / 10, atol=atol, tfirst=True, mxstep=5000).T


class Trial:
    """Units from 1e-6 to 1e6, each true value off by a factor of up to 1.4, and noise of 1% to 8%."""

    def __init__(self, name, seed):
        self.case = case = (CASES | HELD_OUT)[name]
        random = np.random.default_rng([zlib.crc32(name.encode()), seed])
        units = {unit: 10 ** random.uniform(-6, 6) for unit in "TUW"}
        self.known = {name: eval(text, dict(units)) for name, text in _pairs(case.known).items()}
        self.truth = {}
        for name, text in _pairs(case.truth).items():
            self.truth[name] = eval(text, units | self.truth) * 1.4 ** random.uniform(-1, 1)
        self.starts = {name: value * 2 ** random.uniform(-1, 1) for name, value in self.truth.items()}
        self.doses = [time * units["T"] for time in case.doses]
        even = np.linspace(0, 1, case.rows + 1)[1:]
        shares = even if seed % 2 else even - random.uniform(0.01, 0.9, case.rows) / case.rows
        shares = 10 ** (case.decades * (shares - 1)) if case.decades else shares
        self.times = shares * case.span * units["T"] * 0.999
        rates = _pairs(case.rates)
        self.states = list(rates)
        body = f"def rates(t, y):\n {', '.join(rates)}, = y.tolist()\n return [{', '.join(rates.values())}]"
        self._code = compile(body, "rates", "exec")
        self._atol = 1e-30  # until the sizes of the states are known
        self._atol = 1e-3 * TOLERANCE * np.abs(self._solve(self.truth, by_odeint)).max(axis=1)
        mean = self.mean(self.truth, by_odeint)
        self.sigma = mean.std(axis=1, keepdims=True) * random.choice([0.01, 0.03, 0.08], (len(mean), 1))
        self.y = random.normal(mean, self.sigma)
        self.y[case.gaps & (random.random(mean.shape) < 0.2)] = np.nan
        columns = {"t": self.times, **dict(zip(self.measured, self.y, strict=True))}
        self.table = Table.of(Column.of_numbers(name, values) for name, values in columns.items())

    @property
    def measured(self):
        return {f"obs_{name}": right for name, right in _pairs(self.case.measured).items()}

    def model(self, starts=None):
        initial = zip(self.states, self.case.initial.split("; "), strict=True)
        lines = [f"d{state}/dt = {rate}" for state, rate in _pairs(self.case.rates).items()]
        lines += [f"{state}(0) = {value}" for state, value in initial]
        lines += [f"{self.states[0]}({time!r}) += D" for time in self.doses]
        lines += [f"{column} = {right}" for column, right in self.measured.items()]
        text = re.sub(r"\b[A-Za-z]\w*", lambda name: str(self.known.get(name[0], name[0])), "; ".join(lines))
        settings = tuple(ParameterSetting(name, start=value) for name, value in (starts or {}).items())
        return CurveModel(formula=text.replace("**", "^"), parameters=settings)

    def _solve(self, values, integrate):
        names = {"log": math.log, "sin": math.sin, **self.known, **values}
        exec(self._code, names)
        state = np.array([eval(text, names) for text in self.case.initial.split("; ")], float)
        pieces = []
        for start, end in pairwise([*(self.doses or [0.0]), self.times[-1] * 1.0001]):
            state[0] += names["D"] if self.doses else 0
            inside = self.times[(self.times > start) & (self.times < end)]
            path = integrate(names["rates"], state, np.r_[start, inside, end], self._atol)
            pieces.append(path[:, 1:-1])
            state = path[:, -1].copy()
        return np.hstack(pieces)

    def mean(self, values, integrate):
        states = dict(zip(self.states, self._solve(values, integrate), strict=True))
        names = {"log10": np.log10, **self.known, **values, **states}
        return np.array([eval(text, names) for text in self.measured.values()])

    def residuals(self, values, integrate):
        """In SDs, with zero at the gaps, and huge where there is no solution."""
        try:
            with warnings.catch_warnings(action="ignore"):
                found = (self.y - self.mean(values, integrate)) / self.sigma
        except (ArithmeticError, ValueError, TypeError):
            found = np.nan
        return np.where(np.isnan(self.y), 0, np.nan_to_num(found, nan=1e6).clip(-1e6, 1e6))

    def scipy_fit(self, starts, integrate):
        """It is spared the units, by working in multiples of the starts, and is told each column's SD."""

        def values(multiples):
            return dict(zip(starts, (multiples * list(starts.values())).tolist(), strict=True))

        def residuals(multiples):
            return self.residuals(values(multiples), integrate).ravel()

        lower = [-np.inf if name in self.case.signed.split() else 0 for name in starts]
        return values(least_squares(residuals, np.ones(len(starts)), bounds=(lower, np.inf), max_nfev=100).x)

    def deviance(self, values):
        """Minus twice the log-likelihood, less a constant, where each column has a scatter of its own."""
        squares = np.sum(self.residuals(values, by_odeint) ** 2, axis=1)
        return float(np.sum(~np.isnan(self.y), axis=1) @ np.log(squares))

    @cached_property
    def optimum(self):
        assert np.abs(self.residuals(self.truth, by_odeint)).max() < 6, "SciPy cannot solve the system"
        return self.deviance(self.scipy_fit(self.truth, by_odeint))

    def is_optimum(self, values):
        """Whether these values, if any, are as good as SciPy's fit from the truth."""
        return values is not None and self.deviance(values) <= self.optimum + 0.02
