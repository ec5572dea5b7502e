"""What the Summary tab adds for a linear model."""

import numpy as np

from engine.inference.statistics import sigmas
from engine.models.design.design import TermFit
from engine.models.errors.report.summary import error_blocks
from engine.models.kind import SummaryParts
from engine.models.linear.report.checks import by_likelihood
from engine.report.scene import Scene
from engine.report.summary_blocks import covariance_blocks, information_blocks, predictor_blocks, test_blocks
from engine.report.tables import PROFILING, fact


def summary(fit: TermFit, scene: Scene) -> SummaryParts:
    tests, pending = test_blocks(scene)
    details, statistics = [*tests, *predictor_blocks(scene)], []
    if by_likelihood(fit):
        error = sigmas(fit)[1] / np.sqrt(2 * fit.sample.n)
        statistics.append(fact("SE of σ by ML", error, "From the Fisher information: σ / sqrt(2n)."))
        details += information_blocks(fit, observed=False)
    else:
        details += covariance_blocks(scene)
    waiting = fit.errors is not None and not scene.thorough
    return SummaryParts(error_blocks(scene), statistics, details, PROFILING if waiting else pending)
