"""A Windows of its own for the checks: a copy of the build's Wine prefix, which has no Python."""

import os
import shutil
import subprocess

from gui.export.saving import FILTERS
from scripts import wine
from tests.shipped.desktop import SECONDS, Command, Desktop, bare_environment, newest, wait_for, xdotool


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, prefix):
        self.prefix = prefix
        shutil.copytree(wine.PREFIX, prefix, symlinks=True)
        own = {"WINEPREFIX": str(prefix), "PATH": os.environ["PATH"]}
        self.environment = bare_environment(prefix.parent) | wine.SETTINGS | own
        self.wine = Command(["wine"], self.environment)

    def __enter__(self):
        # Started by a later command, Wine's services would keep that command's pipes open.
        for command in (["wineserver", "--persistent"], ["wine", "wineboot"]):
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            subprocess.run(command, env=self.environment, check=True, timeout=SECONDS, **quiet)
        self.local, self.roaming = self._folder("LOCALAPPDATA"), self._folder("APPDATA")
        self.folder = self.local / "Programs" / "Fitwright"
        self.shortcut = self.roaming / "Microsoft/Windows/Start Menu/Programs/Fitwright.lnk"
        self.command_line = Command(["wine", self.folder / "fitwright-cli.exe"], self.environment)
        return self

    def __exit__(self, *_):
        for step in ("--kill", "--wait"):  # the programs of this prefix alone
            subprocess.run(["wineserver", step], env=self.environment, timeout=SECONDS)
        shutil.rmtree(self.prefix)

    def _folder(self, variable):
        path = self.wine.output("cmd", "/c", f"echo %{variable}%").strip()
        return self.prefix / "drive_c" / path.removeprefix("C:\\").replace("\\", "/")

    def install(self):
        self.wine.output(newest("*-setup.exe"), "/S")
        # Windows merges the user's file types with the machine's, and Wine reads only the latter.
        self.wine.output("reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f")

    def uninstall(self):
        """The uninstaller hands over to a copy of itself, and returns at once."""
        self.wine.output(self.folder / "uninstall.exe", "/S")
        wait_for(lambda: not self.registered(), "the uninstaller")

    def registered(self):
        """The keys and values in the user's registry that bear Fitwright's name."""
        keys = (r"HKCU\Software\Classes", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall")
        lines = (
            line for key in keys for line in self.wine.run("reg", "query", key, "/s").stdout.splitlines()
        )
        return "\n".join(line for line in lines if "fitwright" in line.lower())

    def open(self, file):
        return WindowsDesktop(self, file)


class WindowsDesktop(Desktop):
    """Started as by a double click on a file, so the process is Wine's and not ours."""

    def __init__(self, windows, file):
        self._wine, self._log = windows.wine, windows.local / "Fitwright" / "fitwright.log"
        command = ["wine", "start", "/unix", file]
        self._process = subprocess.Popen(command, env=windows.environment, stdin=subprocess.DEVNULL)

    def __exit__(self, *details):
        self._wine.run("taskkill", "/f", "/im", "fitwright.exe")
        super().__exit__(*details)

    def _active_title(self):
        """When a dialog closes, Wine may leave no window with the focus."""
        if not (title := xdotool("getactivewindow", "getwindowname")):
            xdotool("search", "--onlyvisible", "--name", "Fitwright$", "windowactivate")
        return title

    def save_as(self, path):
        """Wine's dialog always adds the file type's suffix, so the first with the right initial is chosen."""
        self.keys("ctrl+a")
        xdotool("type", "--delay", 15, windows_path(path.with_suffix("")))
        self.keys("Tab", "End", FILTERS.get(path.suffix, "F")[0].lower(), "Return")
        wait_for(path.exists, path.name)

    def quit(self):
        def ended():
            xdotool("search", "--onlyvisible", "--name", "Fitwright$", "windowactivate")
            self.keys("ctrl+q")
            return "fitwright.exe" not in self._processes()

        wait_for(ended, "Fitwright to end")

    def _processes(self):
        return self._wine.output("wmic", "process", "get", "name").replace("\0", "")  # it writes UTF-16
