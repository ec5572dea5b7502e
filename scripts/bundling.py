"""Files that are made for the standalone application: its icon, version and third-party notices."""

import re
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import resources
from engine import __version__

NOTICES = "THIRD-PARTY-NOTICES.txt"
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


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


def write_notices(folder: Path) -> Path:
    """The licences of Python and of every library that Fitwright needs, as their makers ship them."""
    python = next(
        filter(
            Path.exists,
            (Path(sysconfig.get_path("stdlib")) / "LICENSE.txt", Path(sys.base_prefix) / "LICENSE.txt"),
        )
    )
    parts = [(resources.FOLDER / "notices.txt").read_text("utf-8"), f"Python\n\n{python.read_text('utf-8')}"]
    parts += map(_notice, sorted(_needed_by("fitwright").values(), key=lambda library: library.name.lower()))
    path = folder / NOTICES
    path.write_text(f"\n\n{'=' * 100}\n".join(parts), "utf-8")
    return path


def _needed_by(name: str) -> dict[str, Distribution]:
    found: dict[str, Distribution] = {}
    for requirement in map(Requirement, distribution(name).requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            library = distribution(requirement.name)
            found |= {library.name: library, **_needed_by(requirement.name)}
    return found


def _notice(library: Distribution) -> str:
    licence = "".join(
        library.metadata.get_all("License-Expression") or library.metadata.get_all("License") or ()
    )
    files = [
        file
        for file in library.files or ()
        if LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".so", ".pyd")
    ]
    texts = [file.read_binary().decode("utf-8", "replace") for file in files]
    return "\n\n".join([f"{library.name} {library.version}", licence, *texts])
