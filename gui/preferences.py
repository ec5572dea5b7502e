"""What Fitwright remembers between runs. All of it is in one folder, which FITWRIGHT_HOME can name."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

MOST_RECENT_FILES = 8


def home() -> Path:
    shared = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("FITWRIGHT_HOME") or Path(shared, "Fitwright"))


def log_file() -> Path:
    return home() / "fitwright.log"


def settings() -> QSettings:
    return QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    """Newest first."""
    names = settings().value("recent", [], list)
    return [Path(name) for name in names if isinstance(name, str)] if isinstance(names, list) else []


def set_recent_files(paths: list[Path]) -> None:
    settings().setValue("recent", [str(path) for path in dict.fromkeys(paths)][:MOST_RECENT_FILES])
