"""What Qt needs of a Linux system. Qt aborts when something is missing, so this is asked first."""

import ctypes
import os
import sys

# Each library with its package on Debian and Ubuntu, and on Fedora.
ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def what_is_missing() -> str:
    """Why the window cannot open and what to do about it; empty if it can."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    needed = ALWAYS | FOR_X11 if platform == "xcb" else ALWAYS
    if missing := [library for library in needed if not _loads(library)]:
        debian, fedora = (" ".join(needed[library][system] for library in missing) for system in (0, 1))
        return (
            f"Fitwright's window needs {', '.join(missing)}. Install with:\n"
            f"  sudo apt-get install {debian}    (Debian, Ubuntu)\n"
            f"  sudo dnf install {fedora}    (Fedora)"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        return "There is no display to open the window on. The commands in 'fitwright --help' need none."
    return ""


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
