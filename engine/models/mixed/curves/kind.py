"""Population curves, as a kind of model."""

from dataclasses import replace

from engine.models.curves import conversion
from engine.models.curves.kind import curve_data
from engine.models.curves.nesting import curve_nesting, tests_zero
from engine.models.curves.report import prose
from engine.models.curves.report.summary import derived_blocks, meaning_blocks
from engine.models.curves.spec import CurveModel
from engine.models.families import Nesting
from engine.models.fitted import Fit, mean_of
from engine.models.kind import ModelKind, SpecialCase, SummaryParts
from engine.models.mixed.curves.fitting import PopulationFit, fit_population, simulate
from engine.models.mixed.nesting import with_random_nesting
from engine.models.mixed.report.additions import with_subjects

METHOD = (
    "The algorithm was that of Lindstrom and Bates (1990), and the curve is that of a typical subject. "
    "Standard errors come from a REML fit of its last linear approximation."
)


def _nesting(full: PopulationFit, reduced: Fit) -> Nesting:
    if isinstance(reduced.model, CurveModel) and _plain(reduced.model) == _plain(full.model):
        return with_random_nesting(full, reduced, lambda: "regular")
    mean = mean_of(reduced)
    population = reduced.sample.table.select(mean.surface.columns)
    typical = replace(
        reduced,
        sample=replace(reduced.sample, table=population),
        mean=replace(mean, predictor=mean.surface.predictor(population)),
    )
    return with_random_nesting(full, reduced, lambda: curve_nesting(full, typical))


def _plain(model: CurveModel) -> CurveModel:
    """The same curves with nothing that varies by subject, and none of the options of inference."""
    scatter = "pooled" if model.group else None
    return replace(model.with_subject(None), scatter=scatter, derived=(), level=0.95, intervals=None)


def _special_cases(fit: PopulationFit) -> dict[str, SpecialCase]:
    # What the fit chose by itself must hold in the smaller models too, or they might not be nested.
    (effects,) = fit.random
    model = replace(
        fit.model, varying=effects.names, correlations="estimated" if effects.correlated else "zero"
    )
    cases = {"plain": SpecialCase(f"Same curve for each {model.subject}", _plain(model))}
    for name, slots in fit.layout.slots_by_name.items():
        if slots[0] != slots[-1] and fit.problem.free[slots].all():
            shared = model.with_setting(name, shared=True)
            cases[f"shared:{name}"] = SpecialCase(f"Same {name} for each {model.group}", shared)
    for name in effects.names if len(effects.names) > 1 else ():
        others = model.with_varying(name, False, effects.names)
        cases[f"common:{name}"] = SpecialCase(f"Same {name} for each {model.subject}", others)
    return cases


KIND: ModelKind[CurveModel, PopulationFit] = with_subjects(
    ModelKind(
        fit=fit_population,
        variables=conversion.variables,
        convert=conversion.convert,
        nesting=_nesting,
        special_cases=_special_cases,
        simulate=simulate,
        default_intervals=lambda fit: "wald",
        tests_zero=tests_zero,
        describe=lambda fit: "Population curve, by maximum likelihood",
        equation=prose.equation,
        reading=lambda fit, result, parameters: prose.meanings(fit, parameters),
        methods=lambda fit: [*prose.methods(fit), METHOD],
        summary=lambda fit, scene: SummaryParts(derived_blocks(fit, scene), details=meaning_blocks(fit)),
        data=curve_data,
        log_x=lambda fit: fit.match is not None and fit.match.curve.log_x,
    )
)
