"""Distributions, as a kind of model."""

from engine.models.distributions import conversion
from engine.models.distributions.fitting import fit_distribution
from engine.models.kind import ModelKind

KIND = ModelKind(fit=fit_distribution, variables=conversion.variables, convert=conversion.convert)
