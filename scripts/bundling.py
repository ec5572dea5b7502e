"""Files that are made for the standalone application: its icon and its version record."""

import sys
from pathlib import Path

from packaging.version import Version
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import resources
from engine import __version__


def write_icon(folder: Path) -> Path:
    path = folder / {"win32": "icon.ico", "darwin": "icon.icns"}.get(sys.platform, "icon.png")
    reader = QImageReader(str(resources.FOLDER / "icon.svg"))
    reader.setScaledSize(QSize(256, 256))
    if not reader.read().save(str(path)):
        raise OSError(f"The icon could not be drawn: {reader.errorString()}")
    return path


def write_windows_version(folder: Path) -> Path:
    numbers = (*Version(__version__).release, 0)
    names = {"ProductName": "Fitwright", "FileDescription": "Fitwright", "ProductVersion": __version__}
    strings = ", ".join(f"StringStruct({key!r}, {value!r})" for key, value in names.items())
    path = folder / "version.txt"
    path.write_text(
        f"VSVersionInfo(ffi=FixedFileInfo(filevers={numbers}, prodvers={numbers}), "
        f"kids=[StringFileInfo([StringTable('040904B0', [{strings}])])])"
    )
    return path
