"""Build the standalone application into dist/ and pack it for download."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import resources
from engine import __version__
from scripts.bundling import NOTICES

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
MOST_MEGABYTES = 300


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


def main() -> None:
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "build.spec"],
        cwd=ROOT,
        check=True,
    )
    folder = DIST / ("Fitwright.app" if sys.platform == "darwin" else "fitwright")
    if sys.platform != "darwin":  # a signed bundle must not change
        shutil.copy(folder / "_internal" / NOTICES, folder)
    if sys.platform == "linux":
        shutil.copytree(resources.FOLDER / "linux", folder, dirs_exist_ok=True)
        slim(folder)
    megabytes = sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir()) / 1e6
    if megabytes > MOST_MEGABYTES:
        sys.exit(f"The application takes {megabytes:.0f} MB, over the limit of {MOST_MEGABYTES} MB.")
    name = f"fitwright-{__version__}-{platform.system()}-{platform.machine()}".lower()
    # A zip would lose the links and permissions that Linux and macOS need.
    packed = Path(
        shutil.make_archive(
            str(DIST / name), "zip" if sys.platform == "win32" else "gztar", DIST, folder.name
        )
    )
    print(f"{packed.relative_to(ROOT)}: {packed.stat().st_size / 1e6:.0f} MB, {megabytes:.0f} MB unpacked")


if __name__ == "__main__":
    main()
