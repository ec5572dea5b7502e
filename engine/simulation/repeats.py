"""Repeat an experiment many times. All repeats are fitted at once, as one array, starting from the truth."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.derivative import derivative
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.inference.tails import critical_value
from engine.models.families import TINY
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.simulation.experiment import Experiment

REPEATS = 1000
_BATCH_CELLS = 60_000
_MOST_STEPS = 60


@dataclass(frozen=True, eq=False)
class Repeats:
    """Of one parameter. Repeats whose fit found no maximum are counted, and left out of the arrays."""

    truth: float
    estimates: Floats
    errors: Floats
    critical: float  # the intervals are estimate ± critical * error
    ratios: Floats  # the likelihood ratio statistic of the true value
    predicted_sd: float  # by the Fisher information at the truth
    n_failed: int

    @property
    def covered(self) -> Mask:
        return np.abs(self.estimates - self.truth) <= self.critical * self.errors


class _Scoring:
    """Fisher scoring in coordinates in which the true information is the identity."""

    def __init__(self, experiment: Experiment, held: int | None) -> None:
        self._experiment, self._family = experiment, experiment.family
        self._names = [name for name, _ in experiment.truth.parameters]
        self.truth = np.array([value for _, value in experiment.truth.parameters])
        node = parse_expression(experiment.truth.mean)
        self._program = Program([node, *(derivative(node, name) for name in self._names)])
        self.dispersion = experiment.truth.sigma**2 if self._family.normal else 1.0
        free = [index for index in range(len(self._names)) if index != held]
        self.root = np.eye(len(self._names))[:, free]
        if free:
            self.root = self.root @ _whitening(self._linearize(self.truth[None], experiment.mean[None])[1][0])

    def _linearize(self, values: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """For each repeat the deviance, the gradient by rows and the residuals, in units of the true SD."""
        inputs = {"x": self._experiment.x, **dict(zip(self._names, values.T[:, :, None], strict=True))}
        mean, *slopes = (np.broadcast_to(part, y.shape) for part in self._program(inputs))
        sd = np.sqrt(np.maximum(self._family.variance(mean), TINY) * self.dispersion)
        # A slope that exists only as a limit, as that of x^b at zero, is zero there.
        gradient = self.root.T @ np.nan_to_num(np.stack(slopes, axis=1)) / sd[:, None]
        deviance = self._family.unit_deviance(y, mean).sum(axis=1) / self.dispersion
        return deviance, gradient, (y - mean) / sd

    def fit(self, y: Floats) -> tuple[Floats, Floats, Floats]:
        """The values, their deviances, and their covariances at the true dispersion; NaN where it failed."""
        size = self.root.shape[1]
        values, steps = np.tile(self.truth, (len(y), 1)), np.zeros((len(y), size))
        deviances, inverses = np.full(len(y), np.inf), np.zeros((len(y), size, size))
        active = np.arange(len(y))
        for _ in range(_MOST_STEPS):
            trial = values[active] + steps[active] @ self.root.T
            deviance, gradient, residuals = self._linearize(trial, y[active])
            information = gradient @ gradient.transpose(0, 2, 1)
            better = (deviance <= deviances[active] + 1e-9) & np.isfinite(information).all(axis=(1, 2))
            moved = active[better]
            values[moved], deviances[moved] = trial[better], deviance[better]
            inverses[moved] = np.linalg.pinv(information[better], hermitian=True)
            steps[moved] = (inverses[moved] @ (gradient[better] @ residuals[better, :, None]))[:, :, 0]
            steps[active[~better]] /= 2
            if not len(active := active[~(np.abs(steps[active]).sum(axis=1) < 1e-6)]):
                break
        # A maximum at infinity, as under separation, shows as information that has all but vanished.
        vague = np.trace(inverses, axis1=1, axis2=2) > 1e8
        deviances[active] = deviances[vague | ((deviances < 1e-6) & self._family.proportions)] = np.nan
        return values, deviances, self.root @ inverses @ self.root.T


def _whitening(gradient: Floats) -> Floats:
    lengths = np.linalg.norm(gradient, axis=1)
    if (lengths > 0).all() and np.isfinite(lengths).all():
        _, singular, axes = np.linalg.svd(gradient.T / lengths, full_matrices=False)
        if singular[-1] > 1e-11:
            return axes.T / singular / lengths[:, None]
    raise Refusal("At these true values the data could not determine every parameter. Change one of them.")


def repeat(experiment: Experiment, parameter: int, n_repeats: int = REPEATS) -> Repeats:
    n, normal, random = experiment.n, experiment.family.normal, experiment.generator()
    df, batch = n - len(experiment.truth.parameters), max(_BATCH_CELLS // n, 1)
    parts = []
    with np.errstate(all="ignore"):
        full, null = _Scoring(experiment, None), _Scoring(experiment, parameter)
        for done in range(0, n_repeats, batch):
            checkpoint(done / n_repeats)
            y = experiment.draw(random, min(batch, n_repeats - done))
            (values, deviances, covariances), null_deviances = full.fit(y), null.fit(y)[1]
            variances = covariances[:, parameter, parameter] * (deviances / df if normal else 1.0)
            ratios = n * np.log(null_deviances / deviances) if normal else null_deviances - deviances
            parts.append([values[:, parameter], np.sqrt(variances), np.maximum(ratios, 0.0)])
    results = np.hstack(parts)
    estimates, errors, ratios = results[:, np.isfinite(results).all(axis=0)]
    if len(estimates) < 10:
        raise Refusal("Hardly any repeat could be fitted. Use more rows, or less noise.")
    critical = critical_value(experiment.level, df if normal else np.inf)
    predicted = float(np.linalg.norm(full.root[parameter]))
    truth = float(full.truth[parameter])
    return Repeats(truth, estimates, errors, critical, ratios, predicted, n_repeats - len(estimates))
