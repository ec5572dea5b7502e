"""Generalized linear models, as a kind of model."""

from engine.models.glm import conversion
from engine.models.glm.fitting import fit_generalized
from engine.models.kind import ModelKind

KIND = ModelKind(fit=fit_generalized, variables=conversion.variables, convert=conversion.convert)
