"""Python for Windows under Wine, with which Linux builds and checks the Windows application.

Written for Debian 12 and its Wine 8. Everything is kept in the user's cache, since a Wine prefix links to the
whole file system and must not lie where tools walk.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fitwright-wine"
PREFIX, PYTHON = CACHE / "prefix", CACHE / "python"
SYSTEM = PREFIX / "drive_c" / "windows" / "system32"
PYTHON_VERSION, ICU_VERSION = "3.12", "78"
# Without the preloader, about one start in 1,500 fails, when an address that Wine needs is already in use.
DEBIAN_PACKAGES = ("wine", "wine64", "wine64-preloader", "nsis", "binutils-mingw-w64-x86-64")
# pip evaluates markers for the system that it runs on, so it would leave these out.
WINDOWS_ONLY = ("pefile", "pywin32-ctypes", "tzdata", "colorama")
SETTINGS = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No offers to install .NET or a browser, no entries in the Linux menu, no debugger awaiting a click.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase,mscms=n,b",
}


def run(*command: str | Path) -> None:
    """Run a Windows program with no screen. Its output is relayed, as Python cannot start on a plain file."""
    with subprocess.Popen(
        ["wine", *command],
        env=os.environ | SETTINGS | {"DISPLAY": "", "WAYLAND_DISPLAY": ""},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
    if process.returncode:
        sys.exit(f"{Path(command[0]).name} failed under Wine, with status {process.returncode}.")


def set_up() -> None:
    _install_debian_packages()
    project = tomllib.loads(PROJECT.read_text("utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["build"], *WINDOWS_ONLY]
    stamp = CACHE / "installed"
    wanted = hashlib.sha256(Path(__file__).read_bytes() + repr(requirements).encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("micromamba"):
        sys.exit(
            "Python for Windows is fetched with micromamba, which is not on PATH. Install it as its "
            "manual says (https://mamba.readthedocs.io), and try again."
        )
    print(f"Installing Python for Windows into {CACHE} ...", flush=True)
    shutil.rmtree(CACHE, ignore_errors=True)
    _install_python(requirements)
    run("wineboot", "--init")
    run("winecfg", "-v", "win10")
    subprocess.run(["wineserver", "--wait"], env=os.environ | SETTINGS, check=True)
    _complete_windows()
    stamp.write_text(wanted)


def _install_debian_packages() -> None:
    if not shutil.which("apt-get"):
        sys.exit("Building for Windows on Linux needs Debian. Elsewhere, run it in a Debian container.")
    if subprocess.run(["dpkg", "--status", *DEBIAN_PACKAGES], capture_output=True).returncode:
        print(f"Installing Debian's {', '.join(DEBIAN_PACKAGES)} ...", flush=True)
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        install = [*apt, "install", "--yes", "--no-install-recommends", *DEBIAN_PACKAGES]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=True)


def _from_conda(folder: Path, package: str) -> None:
    create = ["micromamba", "create", "--yes", "--quiet", "--platform=win-64", "--channel=conda-forge"]
    subprocess.run([*create, "--root-prefix", CACHE / "conda", "--prefix", folder, package], check=True)


def _install_python(requirements: list[str]) -> None:
    _from_conda(PYTHON, f"python={PYTHON_VERSION}")
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # to Windows this is the same name as Lib
    (PYTHON / "DLLs" / "_wmi.pyd").unlink()  # optional, and calls a function that Wine lacks
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    target = ["--platform=win_amd64", f"--python-version={PYTHON_VERSION}", "--no-warn-conflicts"]
    subprocess.run([*install, *target, "--target", PYTHON / "Lib/site-packages", *requirements], check=True)


def _complete_windows() -> None:
    """Supply the parts of Windows 10 that Wine 8 lacks. They stay in the prefix, and are never bundled."""
    shutil.copy(PYTHON / "ucrtbase.dll", SYSTEM)  # Wine's has no complex arithmetic
    _from_conda(CACHE / "icu", f"icu={ICU_VERSION}")
    for part in ("uc", "dt"):
        shutil.copy(CACHE / "icu" / "Library" / "bin" / f"icu{part}{ICU_VERSION}.dll", SYSTEM)
    qt = (PYTHON / "Lib/site-packages/PySide6/Qt6Core.dll").read_bytes()
    converters = {name.decode() for name in re.findall(rb"(?i:ucnv)_\w+", qt)}
    _write_dll("icuuc", {name: f"icuuc{ICU_VERSION}.{name}_{ICU_VERSION}" for name in converters})
    _write_dll("bcryptprimitives", {"ProcessPrng": "advapi32.SystemFunction036"})
    colour = ("OpenColorProfileW", "CloseColorProfile", "GetColorProfileFromHandle", "WcsCreateIccProfile")
    _write_dll("mscms", dict.fromkeys(colour, "fail"))


def _write_dll(name: str, exports: dict[str, str]) -> None:
    """A library whose functions are those of another, or `fail`, which returns zero."""
    code, definition = CACHE / "fail.o", CACHE / f"{name}.def"
    source = ".globl fail\nfail: xor %eax, %eax\nret\n"
    subprocess.run(["x86_64-w64-mingw32-as", "-o", code], input=source, text=True, check=True)
    lines = [f"LIBRARY {name}.dll", "EXPORTS", *(f"{export} = {to}" for export, to in exports.items())]
    definition.write_text("\n".join(lines) + "\n")
    link = ["x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o"]
    subprocess.run([*link, SYSTEM / f"{name}.dll", code, definition], check=True)
