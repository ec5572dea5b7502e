"""Which kind of inhibition the rows support: each simple kind is tested against mixed inhibition.

Competitive and uncompetitive inhibition lie where a constant of the mixed model is infinite. So that model
is fitted in the constants' reciprocals, which have a bound at zero that a solver can reach.
"""

from dataclasses import dataclass, replace

from engine.models.curves.editing import with_curve
from engine.models.curves.fitting import CurveFit
from engine.models.curves.library_enzymes import INHIBITIONS, MIXED
from engine.models.curves.records import LibraryCurve, Role
from engine.models.curves.spec import CurveModel
from engine.models.fitted import Fit
from engine.table.table import Table

_IN_RECIPROCALS = replace(
    MIXED,
    expression="Vmax*x/(Km*(1 + I*c) + x*(1 + I*u))",
    roles=(*MIXED.roles[:2], Role("c", "1/Ki", 1), Role("u", "1/Kiu", 1)),
    bounded="c u",
)
_UNINHIBITED = replace(MIXED, expression="Vmax*x/(Km + x) + 0*I", roles=MIXED.roles[:2], bounded="")


def is_inhibition(fit: Fit) -> bool:
    if not isinstance(fit, CurveFit) or fit.match is None:
        return False
    return fit.match.curve in INHIBITIONS and len(fit.layout.levels) == 1


@dataclass(frozen=True)
class Rivals:
    """The models to set against each other, all with the fit's own weighting and settings of Vmax and Km."""

    kinds: dict[LibraryCurve, CurveModel]
    general: CurveModel  # mixed inhibition, in reciprocals
    uninhibited: CurveModel


def rivals(fit: CurveFit, table: Table) -> Rivals:
    match = fit.match
    assert match is not None

    def model_of(curve: LibraryCurve) -> CurveModel:
        model = with_curve(fit.model, curve, match.x, table.names, match.second)
        names = list(curve.names_beside(table.names).values())
        kept = [
            replace(setting, name=names[match.names.index(setting.name)])
            for setting in fit.model.parameters
            if setting.name in match.names[:2]
        ]
        return replace(model, parameters=(*kept, *model.parameters))

    kinds = {curve: model_of(curve) for curve in INHIBITIONS}
    return Rivals(kinds, model_of(_IN_RECIPROCALS), model_of(_UNINHIBITED))
