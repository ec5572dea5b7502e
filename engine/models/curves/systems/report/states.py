"""A picture of every state of a system, measured or not, with confidence bands."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.program import Program
from engine.formula.statements import Assignment
from engine.formula.tree import Name
from engine.inference.tails import critical_values
from engine.models.curves.fitting import CurveFit
from engine.models.curves.systems.function import runs, solved
from engine.models.curves.systems.report.prose import meaning_of, system_of
from engine.report.content import Axis, Band, Control, Figure, Layer, Line, Page, Paragraph, Points
from engine.report.grouping import MOST_COLOURS
from engine.report.scene import Scene, View, always
from engine.table.expressions import numbers_of
from engine.wording import listing, percent

GRID_POINTS = 300
_STATE = "`state`"  # the input that says which state a row is of; no name holds a backtick
_ALIKE = 20  # states whose sizes are within this factor can share an axis
_ALL = ""


@dataclass(frozen=True, eq=False)
class _Run:
    """The rows that have one group and one value of each column that the system reads."""

    label: str
    group: int
    covariates: dict[str, float]
    places: Integers  # in the sample


@dataclass(frozen=True, eq=False)
class _Path:
    times: Floats
    values: Floats  # states by times
    margins: Floats  # NaN where the data do not determine the state


def states_page(scene: Scene) -> Page:
    fit, controls = scene.fit_as(CurveFit), list[Control]()
    shown = _runs(fit)
    if len(shown) > 1:
        options = [(_ALL, "All runs")] * (len(shown) <= MOST_COLOURS) + [(each.label,) * 2 for each in shown]
        controls.append(choice := scene.choice("states.run", "Show", options))
        shown = [each for each in shown if choice.value in (_ALL, each.label)]
    paths, states = [_path(scene, fit, run) for run in shown], system_of(fit).states
    together = False
    if len(shown) == 1 and len(states) > 1:
        sizes = np.abs(np.nan_to_num(paths[0].values)).max(axis=1)
        toggle = scene.toggle("states.together", "In one plot", bool(sizes.max() <= _ALIKE * sizes.min()))
        controls.append(toggle)
        together = toggle.value
    if together:
        layers = [
            each for at, name in enumerate(states) for each in _layers(fit, shown[0], paths[0], at, name, at)
        ]
        figures = [_figure(fit, "states", "States", layers)]
    else:
        figures = [_state_figure(fit, shown, paths, state) for state in range(len(states))]
    return Page((*figures, Paragraph("states", _explanation(fit, paths))), tuple(controls))


def _runs(fit: CurveFit) -> list[_Run]:
    system, layout, table = system_of(fit), fit.layout, fit.sample.table
    keys = [layout.codes(table).astype(float), *(numbers_of(table[name]) for name in system.covariates)]
    found = []
    for (group, *values), places in runs(keys, numbers_of(table[system.time])):
        covariates = dict(zip(system.covariates, values, strict=True))
        words = [layout.levels[int(group)], *(f"{name} = {value:.10g}" for name, value in covariates.items())]
        found.append(_Run(", ".join(filter(None, words)), int(group), covariates, places))
    return sorted(found, key=lambda run: run.group)


def _path(scene: Scene, fit: CurveFit, run: _Run) -> _Path:
    """The states are solved for as if each were measured. Their errors are by the delta method."""
    system, slots, uncertainty = system_of(fit), fit.layout.slots[run.group], scene.result.uncertainty
    constants = {**run.covariates, **dict(zip(system.parameters, fit.estimates.values[slots], strict=True))}
    start, *doses = Program([system.start, *(at for dose in system.doses for at in dose.times)])(constants)
    observed = numbers_of(fit.sample.table[system.time])
    first, last = min(start, observed.min()), observed.max()
    jumps = [at + side * 1e-9 * (last - first) for at in doses if first <= at < last for side in (0, 1)]
    times = np.unique(np.r_[np.linspace(first, last, GRID_POINTS), observed[run.places][:GRID_POINTS], jumps])
    every = tuple(Assignment(Name(name), Name(name), (0, 0)) for name in system.states)
    inputs = {**constants, system.time: times, _STATE: np.arange(len(every))[:, None]}
    jacobian = np.empty((len(slots), len(every), len(times)))
    values = solved(replace(system, observations=every), _STATE).value_and_jacobian(inputs, jacobian)
    root = np.tensordot(jacobian, fit.identifiability.root[slots], (0, 0))
    errors = np.sqrt(np.einsum("sti,sti->st", root @ uncertainty.middle, root))
    critical: Floats | float = uncertainty.critical
    if uncertainty.satterthwaite:
        df = uncertainty.df_along(root.reshape(values.size, root.shape[-1]))
        critical = critical_values(uncertainty.level, df).reshape(values.shape)
    known = _determined(fit, slots, jacobian) & (not uncertainty.calibration.withheld)
    return _Path(times, values, np.where(known, critical * errors, np.nan))


def _determined(fit: CurveFit, slots: Integers, jacobian: Floats) -> Mask:
    """For each state: whether it stays put as the parameters move in ways that leave the fit as it is."""
    known, point = fit.identifiability, fit.solution.local
    slopes = np.zeros((*jacobian.shape[1:], len(known.root)))
    slopes[..., slots] = np.moveaxis(jacobian, 0, -1)
    seen = slopes @ known.root @ (point.factor @ known.root).T @ point.factor
    sizes = np.abs(point.values) * fit.problem.free
    unseen = np.nanmax(np.abs(slopes - seen), axis=1) @ (sizes * (known.confounded | known.insensitive))
    return np.asarray(unseen <= 1e-3 * np.nanmax(np.abs(slopes), axis=1) @ sizes)[:, None]


def _measured(fit: CurveFit) -> list[int | None]:
    """The state that each measured column is, where it is one as it stands."""
    system = system_of(fit)
    states = list(map(Name, system.states))
    return [states.index(each.right) if each.right in states else None for each in system.observations]


def _layers(fit: CurveFit, run: _Run, path: _Path, state: int, label: str, colour: int) -> list[Layer]:
    sample, middle, margin = fit.sample, path.values[state], path.margins[state]
    own = np.array([each == state for each in _measured(fit)])
    measured = sample.response.measured(sample.table)
    places = run.places[own[np.zeros(len(run.places), int) if measured is None else measured[run.places]]]
    times = numbers_of(sample.table[system_of(fit).time])[places]
    layers: list[Layer] = [
        Band("confidence", path.times, middle - margin, middle + margin, "", colour, series=label),
        Line("fit", path.times, middle, label, colour, "solid" if own.any() else "dashed", series=label),
    ]
    rows = Points("rows", times, sample.y[places], sample.rows[places], "", colour, series=label)
    return [*layers, rows] if len(places) else layers


def _state_figure(fit: CurveFit, shown: list[_Run], paths: list[_Path], state: int) -> Figure:
    name, layers = system_of(fit).states[state], list[Layer]()
    for colour, (run, path) in enumerate(zip(shown, paths, strict=True)):
        layers += _layers(fit, run, path, state, run.label * (len(shown) > 1), colour)
    meaning = meaning_of(fit, name).partition(",")[0]
    return _figure(fit, f"states.{name}", f"{name} ({meaning})" if meaning else name, layers)


def _figure(fit: CurveFit, key: str, title: str, layers: list[Layer]) -> Figure:
    return Figure(key, "", Axis(system_of(fit).time), Axis(title), tuple(layers))


def _explanation(fit: CurveFit, paths: list[_Path]) -> str:
    states = system_of(fit).states
    text = f"Bands are pointwise {percent(fit.model.level)} confidence intervals, by the delta method."
    if hidden := [name for at, name in enumerate(states) if at not in _measured(fit)]:
        text += f" Dashed, as not measured directly: {listing(hidden, 30)}."
    loose = [
        name for at, name in enumerate(states) if any(np.isnan(each.margins[at]).all() for each in paths)
    ]
    if loose:
        text += (
            f" The data do not determine {listing(loose, 30)}, so there is no band: other curves fit as well."
        )
    return text


VIEWS = (View("fit.states", "States", states_page, in_report=always),)
