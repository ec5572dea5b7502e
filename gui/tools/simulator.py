"""The simulation tool's window."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.report.content import Page
from engine.simulation.inputs import InputGroup
from engine.simulation.repeats import REPEATS
from engine.simulation.simulator import Simulator
from engine.simulation.simulator_pages import repeats_page, sample_page
from gui.controller import Controller
from gui.controls import Segments
from gui.tools.dialog import ToolDialog

MODES = (
    ("once", "One sample", "The data of this seed, and the fit beside the truth."),
    (
        "repeats",
        f"Repeat {REPEATS:,} times",
        "How the estimates, intervals and tests behave in the long run.",
    ),
)


class SimulatorDialog(ToolDialog):
    def __init__(self, window: QWidget, main: Controller) -> None:
        super().__init__(window, main, "Simulate")
        self._mode = Segments(MODES)
        self._mode.setAccessibleName("How often")
        self._mode.setMinimumWidth(2 * self.fontMetrics().horizontalAdvance(MODES[1][1]) + 60)
        self._mode.show_value("once")
        self._mode.chosen.connect(partial(self.controller.set_setting, "", "mode"))
        self.top.addWidget(self._mode)
        self.top.addStretch()
        self.add_button("Draw again", "dice-multiple-outline", "Go on to the next seed", self._next_seed)
        self.add_button(
            "Open the sample", "table-arrow-right", "Open these data in place of the present ones", self._open
        )

    def groups(self) -> Sequence[InputGroup]:
        return Simulator(self.settings).groups(self._repeating)

    def page_maker(self) -> Callable[[], Page]:
        return partial(repeats_page if self._repeating else sample_page, Simulator(self.settings))

    @property
    def _repeating(self) -> bool:
        return self.settings.get("mode") == "repeats"

    def _next_seed(self) -> None:
        self.controller.set_setting("", "seed", Simulator(self.settings).next_seed())

    def _open(self) -> None:
        simulator = Simulator(self.settings)
        self.open_in_window(lambda: simulator.experiment().document())
