"""Remake the pictures of the manual in docs/images, by working the real window."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from engine.examples import EXAMPLES
from gui import application, theme
from gui.main_window import MainWindow
from gui.panels.model.parameter_table import ParameterTable

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def capture(window: MainWindow, name: str = "") -> None:
    """Wait until the window has been at rest for a moment, and save its picture under this name."""
    busy_at = time.monotonic()
    while time.monotonic() < busy_at + 0.4:
        QApplication.processEvents()
        time.sleep(0.005)
        busy_at = busy_at if window.controller.worker.idle else time.monotonic()
    if name:
        window.grab().save(str(IMAGES / f"{name}.png"))


def write_assay(path: Path) -> None:
    """Two simulated dose-response curves, saved the way a European spreadsheet would."""
    random = np.random.default_rng(11)
    lines = ["Binding assay, plate 4", "", "drug;dose (µM);response"]
    for drug, ec50 in (("reference", 0.3), ("candidate", 2.0)):
        for dose in np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 3):
            response = 6 + 88 * dose**1.2 / (ec50**1.2 + dose**1.2) + random.normal(0, 4)
            lines.append(f"{drug};{dose:g};{response:.1f}".replace(".", ","))
    path.write_text("\n".join(lines), "utf-8")


def main(folder: Path) -> None:
    os.environ["FITWRIGHT_HOME"] = str(folder)
    application.prepare(application.Application([]))
    theme.choose("light")
    IMAGES.mkdir(exist_ok=True)
    window = MainWindow()
    window.resize(1280, 800)
    window.show()
    controller = window.controller
    window.files.open_example(EXAMPLES[0])
    capture(window, "fit")
    for view in ("residuals", "compare"):
        controller.set_view(view)
        capture(window, view)
    window.files.open_example(next(example for example in EXAMPLES if example.file == "growth.csv"))
    capture(window, "mixed")
    window.files.open_example(next(each for each in EXAMPLES if each.view == "compare.means"))
    capture(window, "means")
    window.files.open_example(next(example for example in EXAMPLES if example.file == "glucose.csv"))
    capture(window)
    controller.set_view("compare.methods")
    capture(window, "errors-in-x")
    window.files.open_example(next(example for example in EXAMPLES if example.file == "metabolite.csv"))
    controller.set_view("fit.states")
    capture(window, "system")
    write_assay(folder / "assay.csv")
    window.files.open_path(folder / "assay.csv")
    capture(window)
    window.workbench.model_panel.kinds.buttons["curve"].click()
    equation = "response = bottom + (top - bottom)/(1 + (ec50/`dose (µM)`)^hill)"
    controller.change_model("Choose the curve", formula=equation, group="drug")
    capture(window)
    for name in ("bottom", "top", "hill"):
        window.findChild(ParameterTable).switches[name, "shared"].click()  # type: ignore[union-attr]
    capture(window, "curve")
    controller.worker.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
