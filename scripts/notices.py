"""The licences of everything in the standalone application, gathered into one file."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

NOTICES = "THIRD-PARTY-NOTICES.txt"
ROOT = Path(__file__).resolve().parent.parent
KEPT_TEXTS = ROOT / "scripts" / "licences"  # those that their own packages leave out
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
NOT_TEXT = (".py", ".pyc", ".so", ".pyd", ".docx", ".rtf")


def write_notices(folder: Path, binaries: list[Path]) -> Path:
    """`binaries` are the compiled files in the application, where they were found."""
    introduction = KEPT_TEXTS / "README.txt"
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    libraries = _needed(requirements) | {"pyinstaller": distribution("pyinstaller")}  # it makes the programs
    parts = [
        introduction.read_text("utf-8"),
        *(_section(file.stem, [file]) for file in sorted(KEPT_TEXTS.iterdir()) if file != introduction),
        _section("Python", [_python_licence()]),
        *(_of_library(libraries[name]) for name in sorted(libraries, key=str.lower)),
        *_of_conda_packages(binaries),
        *_of_debian_packages(binaries),
    ]
    path = folder / NOTICES
    path.write_text(f"\n\n{'=' * 100}\n".join(parts), "utf-8")
    return path


def _section(title: str, files: Iterable[Path]) -> str:
    texts = (file for file in files if file.is_file() and file.suffix.lower() not in NOT_TEXT)
    return "\n\n".join([title, *(file.read_text("utf-8", "replace") for file in texts)])


def _python_licence() -> Path:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return next(file for folder in folders for file in folder.glob("LICENSE*.txt"))


def _needed(requirements: Iterable[str]) -> dict[str, Distribution]:
    found: dict[str, Distribution] = {}
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            library = distribution(requirement.name)
            found |= {library.name: library, **_needed(library.requires or ())}
    return found


def _of_library(library: Distribution) -> str:
    licence = library.metadata.get_all("License-Expression") or library.metadata.get_all("License") or ()
    files = [Path(file.locate()) for file in library.files or ()]
    crates = (line for file in files if file.match("sboms/*.cyclonedx.json") for line in _crates(file))
    title = "\n".join([f"{library.name} {library.version}", *licence, *crates])
    site = str(library.locate_file(""))
    return _section(title, (file for file in files if LICENCE_FILE.search(str(file).removeprefix(site))))


def _crates(bill: Path) -> Iterator[str]:
    """The Rust libraries that were compiled into a wheel, from its bill of materials."""
    for crate in json.loads(bill.read_text("utf-8")).get("components", ()):
        licences = ", ".join(entry.get("expression", "") for entry in crate.get("licenses", ()))
        yield f"Contains {crate['name']}, by {crate.get('author') or 'its authors'}: {licences}"


def _of_conda_packages(binaries: list[Path]) -> Iterator[str]:
    prefix = Path(sys.base_prefix)
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text("utf-8"))
        if not {prefix / file for file in package["files"]}.isdisjoint(binaries):
            texts = sorted(Path(package["extracted_package_dir"], "info", "licenses").rglob("*"))
            yield _section(f"{package['name']} {package['version']}\n{package.get('license', '')}", texts)


def _of_debian_packages(binaries: list[Path]) -> Iterator[str]:
    patterns = [f"*/{file.name}" for file in binaries if file.match("/lib/*/*") or file.match("/usr/lib/*/*")]
    if patterns and shutil.which("dpkg"):
        owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            yield _section(package, [Path("/usr/share/doc", package, "copyright")])
