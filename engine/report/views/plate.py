"""The readings of a microplate as a heat map."""

import numpy as np

from engine.report.content import Axis, Choice, Figure, HeatMap, Look, Page
from engine.report.scene import Scene, View
from engine.report.standards.quality import z_prime
from engine.table.plates.readings import plate_readings
from engine.table.plates.wells import LETTERS, well_column


def plate_page(scene: Scene) -> Page:
    wells = well_column(scene.table)
    assert wells is not None
    readings = plate_readings(scene.table, wells, scene.fit.sample.response.name)
    options = tuple((str(place), title) for place, title in enumerate(readings.titles))
    chosen = str(scene.analysis.settings.get("plate"))
    place = int(chosen) if chosen in dict(options) else 0
    values = readings.values[place]
    n_rows, n_columns = values.shape
    what = f"mean {readings.name}" if readings.averaged else readings.name
    figure = Figure(
        "plate",
        readings.titles[place],
        Axis("Column", "category", tuple((float(each), str(each + 1)) for each in range(n_columns))),
        Axis(
            "Row",
            "category",
            tuple(zip(np.arange(n_rows, dtype=float), LETTERS[n_rows - 1 :: -1], strict=True)),
        ),
        (HeatMap("readings", values[::-1]),),
        f"Heat map of the {what} in each well.",
        look=Look(grid=False),
    )
    controls = (Choice("plate", "Plate", str(place), options),) if len(options) > 1 else ()
    return Page((figure, *z_prime(scene)), controls)


VIEWS = (
    View(
        "fit.plate",
        "Plate",
        plate_page,
        lambda fit: True,
        suits=lambda scene: well_column(scene.table) is not None,
    ),
)
