"""Build the standalone application into dist/ and pack it for download."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import resources
from engine import __version__
from scripts import wine
from scripts.notices import NOTICES

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
MOST_MEGABYTES_UNPACKED, MOST_MEGABYTES_PACKED = 300, 100
XZ_PRESET = 2  # gzip's archive is over the limit, and higher presets take minutes


def freeze(system: str) -> Path:
    """Run PyInstaller, and return the application's folder."""
    under_wine = system != platform.system()
    output = Path("dist/windows" if under_wine else "dist")
    command = ["-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "build.spec"]
    command += [f"--workpath=build/{system.lower()}", f"--distpath={output}"]
    if under_wine:
        wine.set_up()
        wine.run(wine.PYTHON / "python.exe", *command)
    else:
        subprocess.run([sys.executable, *command], check=True)
    if system == "Darwin":
        return ROOT / output / "Fitwright.app"  # signed, so it must not change
    folder = ROOT / output / "fitwright"
    shutil.copy(folder / "_internal" / NOTICES, folder)
    if system == "Linux":
        shutil.copytree(resources.FOLDER / "linux", folder, dirs_exist_ok=True)
        slim(folder)
    return folder


def slim(folder: Path) -> None:
    """Strip debugging symbols, and keep one copy of a library that both NumPy and SciPy bring."""
    first_by_name: dict[str, Path] = {}
    for library in sorted(file for file in folder.rglob("*.so*") if not file.is_symlink()):
        first = first_by_name.setdefault(library.name, library)
        if first != library and library.parent.suffix == ".libs":  # there, a name has the content's hash
            library.unlink()
            library.symlink_to(os.path.relpath(first, library.parent))
        elif (
            library.parent.suffix != ".libs" and "PySide6" not in library.parts
        ):  # stripping breaks patched ones
            subprocess.run(["strip", "--strip-unneeded", library], check=True)


def make_archive(folder: Path) -> Path:
    """A zip would lose the links and permissions that Linux and macOS need."""
    path = DIST / f"fitwright-{__version__}-{platform.system()}-{platform.machine()}.tar.xz".lower()
    with tarfile.open(path, "w:xz", preset=XZ_PRESET) as archive:  # type: ignore[call-overload, unused-ignore]
        archive.add(folder, folder.name)
    return path


def make_installer(folder: Path) -> Path:
    path = DIST / f"fitwright-{__version__}-setup.exe"
    values = {
        "VERSION": __version__,
        "APPLICATION": folder,
        "KILOBYTES": round(1000 * megabytes(folder)),
        "ICON": ROOT / "build" / "windows" / "build" / "icon.ico",
        "OUTPUT": path,
    }
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    # NSIS for Windows makes only 32-bit installers, and 64-bit Wine runs none.
    target = [] if sys.platform == "win32" else ["-XTarget amd64-unicode"]
    subprocess.run([makensis(), "-V2", *target, *definitions, ROOT / "scripts" / "installer.nsi"], check=True)
    return path


def makensis() -> str:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")  # its installer leaves PATH alone
    found = shutil.which("makensis") or shutil.which("makensis", path=usual)
    return found or sys.exit("The installer is made with NSIS. Install it with: winget install NSIS.NSIS")


def megabytes(path: Path) -> float:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if not file.is_dir()) / 1e6


def check_size(path: Path, most: int) -> None:
    size = megabytes(path)
    print(f"{path.relative_to(ROOT)}: {size:.0f} MB")
    if size > most:
        sys.exit(f"That is over the limit of {most} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/run.py build", description=__doc__)
    parser.add_argument("system", nargs="?", choices=["windows"], help="build for Windows, on Linux")
    system = "Windows" if parser.parse_args().system else platform.system()
    if sys.platform == "win32":
        makensis()  # say that it is missing before the long part
    os.chdir(ROOT)
    folder = freeze(system)
    check_size(folder, MOST_MEGABYTES_UNPACKED)
    check_size((make_installer if system == "Windows" else make_archive)(folder), MOST_MEGABYTES_PACKED)


if __name__ == "__main__":
    main()
