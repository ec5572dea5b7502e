"""Give a document's plate its map, and the model that the map calls for."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from engine.document.document import Analysis, Document
from engine.document.edits import revise
from engine.document.first_model import PLATE_VIEW, first_model
from engine.document.step_edits import with_step_replaced
from engine.models.curves.dose_series import four_parameter_logistic
from engine.models.curves.spec import CurveModel
from engine.models.spec import reads_any
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.plates.readings import PlateReadings, plate_readings
from engine.table.plates.wells import CONCENTRATION, ROLE, SAMPLE, Well, well_column
from engine.table.rereading import before_step
from engine.table.steps import MapPlate, RenameColumn
from engine.table.table import Table

FEWEST_CONCENTRATIONS = 4  # for a four-parameter curve


@dataclass(frozen=True, eq=False)
class MappedPlate:
    readings: PlateReadings
    step: MapPlate  # with no wells if there is no map yet


def mapped_plate(data: Dataset) -> MappedPlate:
    """The map, and the readings as they stood when it was made."""
    place = _place_of_map(data)
    table = data.table if place is None else before_step(data, place).table
    if place is not None:
        step = data.steps[place]
        assert isinstance(step, MapPlate)
    elif wells := well_column(table):
        step = MapPlate(wells.name, (), *map(table.unused_name, (ROLE, SAMPLE, CONCENTRATION)))
    else:
        raise Refusal("The table has no column of wells.")
    return MappedPlate(plate_readings(table, table[step.column]), step)


def with_map(document: Document, wells: Collection[Well]) -> Document:
    """In place of the map that it has, if any."""
    plate, place = mapped_plate(document.data), _place_of_map(document.data)
    step = replace(plate.step, wells=tuple(sorted(wells, key=lambda well: well.name)))
    if step == plate.step:
        return document
    if place is None:
        return _with_curve(document.table, revise(document, step), step, plate)
    return _with_curve(document.table, with_step_replaced(document, plate.step, step), step, plate)


def _place_of_map(data: Dataset) -> int | None:
    return next((place for place, step in enumerate(data.steps) if isinstance(step, MapPlate)), None)


def _with_curve(before: Table, document: Document, step: MapPlate, plate: MappedPlate) -> Document:
    """The first dilution series gets a dose-response curve, and a second gives each its own."""
    table = document.table
    x, sample, y = (
        _name_now(document.data, name)
        for name in (step.concentration_name, step.sample_name, plate.readings.name)
    )
    had, has = _n_series(plate.step), _n_series(step)
    if not has or any(name not in table for name in (x, sample, y)):
        return document
    if had:
        grouped = (
            replace(each, model=each.model.grouped_by(sample)) if reads_any(each.model, table, [x]) else each
            for each in document.analyses
        )
        return replace(document, analyses=tuple(grouped)) if had == 1 < has else document
    model = CurveModel(formula=four_parameter_logistic(table, x, y), group=sample if has > 1 else None)
    document = replace(document, view="fit" if document.view == PLATE_VIEW else document.view)
    if document.analysis.model in map(first_model, (before, document.data.imported)):  # not the user's own
        return document.with_analysis(model=model)
    return document.add(Analysis(document.unused_name("Model"), model))


def _name_now(data: Dataset, name: str) -> str:
    for step in data.steps[_place_of_map(data) :]:
        if isinstance(step, RenameColumn) and step.column == name:
            name = step.name
    return name


def _n_series(step: MapPlate) -> int:
    """How many samples have concentrations; none unless those are enough for a curve."""
    dosed = [well for well in step.wells if well.concentration is not None]
    enough = len({well.concentration for well in dosed}) >= FEWEST_CONCENTRATIONS
    return len({well.sample for well in dosed} - {""}) if enough else 0
