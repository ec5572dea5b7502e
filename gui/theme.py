"""Light and dark. `current()` is the theme in force, and `signals.changed` says when to repaint."""

from dataclasses import dataclass
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

Role = QPalette.ColorRole
SPACING = 8  # between controls; margins are multiples of it


@dataclass(frozen=True)
class Theme:
    dark: bool
    window: str  # behind the docks
    paper: str  # behind plots, tables and fields
    stripe: str
    button: str
    ink: str
    muted: str
    faint: str  # disabled text
    line: str  # borders and grid lines
    accent: str
    accent_wash: str  # behind a remark
    warning: str
    warning_wash: str
    error: str
    error_wash: str


LIGHT = Theme(
    dark=False,
    window="#f3f4f6",
    paper="#ffffff",
    stripe="#f6f7f9",
    button="#fbfbfc",
    ink="#1d2430",
    muted="#5d6675",
    faint="#a3a9b3",
    line="#d5d9e0",
    accent="#0b6bbd",
    accent_wash="#e4effa",
    warning="#9a6200",
    warning_wash="#fdf3dc",
    error="#b9302a",
    error_wash="#fce9e7",
)
DARK = Theme(
    dark=True,
    window="#272b32",
    paper="#1b1e23",
    stripe="#22262c",
    button="#353a43",
    ink="#e6e9ee",
    muted="#a2abb9",
    faint="#69717d",
    line="#424955",
    accent="#62b0f5",
    accent_wash="#213750",
    warning="#f0bb55",
    warning_wash="#41361e",
    error="#ff8d84",
    error_wash="#492725",
)
OUTLINED = ("QLineEdit", "QCheckBox", "QRadioButton", "QComboBox", "QAbstractSpinBox", "QPlainTextEdit")
CHOICES = ("system", "light", "dark")


class _Signals(QObject):
    changed = Signal()


signals = _Signals()
_current = LIGHT
_colours: dict[str, QColor] = {}


def current() -> Theme:
    return _current


def live_colour(name: str) -> QColor:
    """One of the theme's colours, as an object that changes with the theme."""
    return _colours.setdefault(name, QColor(getattr(_current, name)))


def choose(choice: str) -> None:
    """Follow the system, or be "light" or "dark" whatever it says."""
    global _current
    scheme = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(choice)
    hints = QGuiApplication.styleHints()
    hints.setColorScheme(scheme or Qt.ColorScheme.Unknown)  # for the title bar and native dialogs
    _current = DARK if (scheme or hints.colorScheme()) == Qt.ColorScheme.Dark else LIGHT
    for name, colour in _colours.items():
        colour.setRgb(QColor(getattr(_current, name)).rgb())
    palette = _palette(_current)
    QApplication.setPalette(palette)
    if _current.dark:  # Fusion outlines a field with its window colour darkened, which would vanish
        palette.setColor(Role.Window, QColor(_current.faint).lighter(115))
    for field in OUTLINED:
        QApplication.setPalette(palette, field)  # type: ignore[arg-type]  # the stub wants bytes
    signals.changed.emit()


def style(widget: QWidget, sheet: str) -> None:
    """Give a widget a style sheet in which $accent and the like are the theme's colours, now and later."""
    _Restyler(widget, Template(sheet))


def style_list(view: QWidget) -> None:
    """Roomy rows and a quiet selection."""
    style(
        view,
        "QTreeView { background: $paper; color: $ink; outline: 0 }"
        "QTreeView { border: 1px solid $line; border-radius: 4px }"
        "QTreeView:focus { border-color: $accent }"
        "QTreeView::indicator:unchecked { border: 1px solid $faint; margin: 1px }"
        "QTreeView::item { padding: 3px 2px }"
        "QTreeView::item:selected { background: $accent_wash; color: $ink }",
    )


class _Restyler(QObject):
    def __init__(self, widget: QWidget, sheet: Template) -> None:
        super().__init__(widget)
        self._widget, self._sheet = widget, sheet
        signals.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self._widget.setStyleSheet(self._sheet.substitute(vars(_current)))


def _palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.button), QColor(theme.window))
    text_roles = (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText)
    for colour, roles in (
        (theme.ink, text_roles),
        (theme.paper, (Role.Base, Role.ToolTipBase, Role.HighlightedText)),
        (theme.stripe, (Role.AlternateBase,)),
        (theme.muted, (Role.PlaceholderText,)),
        (theme.line, (Role.Mid,)),
        (theme.accent_wash, (Role.Midlight,)),
        (theme.accent, (Role.Highlight, Role.Accent, Role.Link, Role.LinkVisited)),
    ):
        for role in roles:
            palette.setColor(role, QColor(colour))
    for role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.faint))
    return palette
