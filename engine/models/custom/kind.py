"""Custom likelihoods, as a kind of model."""

from engine.models.custom import conversion
from engine.models.custom.fitting import fit_custom
from engine.models.kind import ModelKind

KIND = ModelKind(fit=fit_custom, variables=conversion.variables, convert=conversion.convert)
