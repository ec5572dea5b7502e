"""PyInstaller's recipe for the standalone application. `python scripts/run.py build` runs and packs it."""

import os
import re
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

ROOT, WORK = Path(SPECPATH), Path(workpath)  # noqa: F821 - PyInstaller defines both
sys.path.insert(0, str(ROOT))

from engine import __version__  # noqa: E402
from engine.table.source import DATA_SUFFIXES  # noqa: E402
from scripts.bundling import write_icon, write_windows_version  # noqa: E402
from scripts.notices import NOTICES, write_notices  # noqa: E402

UNUSED_MODULES = """
    tkinter setuptools pkg_resources pytest _pytest hypothesis mypy pygments rich yaml pydoc_data
    ssl _ssl _hashlib readline curses sqlite3 PIL matplotlib statsmodels mpmath openpyxl pyarrow numexpr
    lxml.html lxml.isoschematron lxml.objectify
    scipy.stats scipy.signal scipy.ndimage scipy.io scipy.cluster scipy.odr scipy.interpolate
    pyqtgraph.opengl pyqtgraph.examples PySide6.QtNetwork PySide6.QtQml PySide6.QtUiTools PySide6.QtTest
""".split()  # noqa: SIM905 - a list would take a line for each
# Qt plug-ins, fonts and data that are never loaded. The licences are all in the notices file.
UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?translations|plugins/(egldevice|xcbgl|wayland-graphics|generic|tls|networkinformation)"
    r"|plugins/\w+/(lib)?q(gtk3|eglfs|linuxfb|vnc|vkkhrdisplay|minimalegl|direct2d|tvirtualkeyboard)"
    r"|plugins/imageformats/(lib)?q(jpeg|gif|webp|tga|wbmp|pdf)"
    r"|Qt6?(Qml|Quick|Pdf|Network|EglF|VirtualKeyboard)|opengl32sw"
    r"|^(ucrtbase|api-ms-win-.*)\.dll"  # part of Windows 10
    r"|qtawesome/fonts/(?!materialdesignicons6)|pyqtgraph/(colors/maps|icons/peegee)/"
    r"|pyreadstat/.*\.(c|h|pxd|pyx)$|training_metadata|\.dist-info/(licenses|sboms|RECORD)"
)
# Every Linux desktop has these, and its graphics drivers and fonts need its own versions of them.
SYSTEM_LIBRARIES = re.compile(r"^lib(?!python|xcb-|xkbcommon|ffi|bz2|lzma|uuid)[^/]*$")

# conda's Python brings libraries of its own, which PyInstaller finds on Windows only through PATH.
CONDA = Path(sys.base_prefix) if Path(sys.base_prefix, "conda-meta").exists() else None
if CONDA:
    os.environ["PATH"] = f"{CONDA / 'Library' / 'bin'}{os.pathsep}{os.environ['PATH']}"

analysis = Analysis(
    [str(ROOT / "main.py")],
    datas=[
        (str(ROOT / "resources" / "*.*"), "resources"),
        (str(ROOT / "resources" / "examples"), "resources/examples"),
        (str(ROOT / "docs"), "resources/help"),
        # python-docx opens its footer by the path parts/../templates, so both folders must be on disk.
        *collect_data_files("docx", includes=["templates/*.*", "parts/__init__.py"], include_py_files=True),
    ],
    # Imported by name at run time, which PyInstaller cannot see.
    hiddenimports=[
        *collect_submodules("engine"),
        *collect_submodules("gui"),
        *collect_submodules("chardet"),
        *collect_submodules("pyreadstat"),
        *collect_submodules("narwhals._pandas_like"),
        *("scipy.special", "PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets", "PySide6.QtSvg"),
    ],
    excludes=UNUSED_MODULES,
    optimize=2,  # drops docstrings
)


def is_needed(entry):
    name, source, kind = entry
    name = Path(name).as_posix()
    from_conda = CONDA and Path(source).is_relative_to(CONDA)
    from_system = sys.platform == "linux" and kind == "BINARY" and SYSTEM_LIBRARIES.match(name)
    return not UNUSED_FILES.search(name) and (from_conda or not from_system)


files = list(filter(is_needed, analysis.binaries + analysis.datas))
notices = write_notices(WORK, [Path(source) for _, source, kind in files if kind == "BINARY"])
archive, icon = PYZ(analysis.pure), str(write_icon(WORK))
version = str(write_windows_version(WORK)) if sys.platform == "win32" else None
# A windowed Windows program has no standard output, so the command line gets a program of its own there.
consoles = (
    {"fitwright": False, "fitwright-cli": True}
    if sys.platform == "win32"
    else {"fitwright": sys.platform == "linux"}
)
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        version=version,
        upx=False,
    )
    for name, console in consoles.items()
]
folder = COLLECT(*programs, [*files, (NOTICES, str(notices), "DATA")], name="fitwright", upx=False)

if sys.platform == "darwin":
    project_type = {
        "CFBundleTypeName": "Fitwright project",
        "CFBundleTypeExtensions": ["fitwright"],
        "CFBundleTypeRole": "Editor",
    }
    data_type = {
        "CFBundleTypeName": "Data",
        "CFBundleTypeExtensions": [suffix[1:] for suffix in DATA_SUFFIXES],
        "CFBundleTypeRole": "Viewer",
        "LSHandlerRank": "Alternate",  # offered under Open With, without displacing the files' own programs
    }
    BUNDLE(
        folder,
        name="Fitwright.app",
        icon=icon,
        bundle_identifier="org.fitwright.Fitwright",
        version=__version__,
        info_plist={
            "CFBundleDocumentTypes": [project_type, data_type],
            "LSMinimumSystemVersion": "14.0",  # that of Qt's and SciPy's wheels
            "NSHighResolutionCapable": True,
        },
    )
