"""The user's own equations, kept between runs."""

import json

from engine.files import replacing
from engine.formula.parser import parse_expression
from engine.models.curves.records import OWN_TOPIC, LibraryCurve, Role
from engine.problems import Refusal
from gui import preferences

FILE_NAME = "equations.json"


def own_curves() -> list[LibraryCurve]:
    """A file that cannot be read is refused, so that saving never overwrites what it held."""
    path = preferences.home() / FILE_NAME
    try:
        return [_curve(**entry) for entry in json.loads(path.read_bytes())] if path.exists() else []
    except (OSError, ValueError, TypeError, Refusal) as error:
        raise Refusal(f"Your own equations in {path} cannot be read: {error}") from error


def _curve(
    title: str, expression: str, parameters: list[str], outline: list[float], implicit: bool = False
) -> LibraryCurve:
    parse_expression(expression)
    roles = tuple(Role(str(name), "", 0.0) for name in parameters)
    return LibraryCurve(
        str(title),
        OWN_TOPIC,
        expression,
        roles,
        outline=tuple(map(float, outline)) or (0.0,),
        implicit=bool(implicit),
    )


def keep(curve: LibraryCurve) -> None:
    curves = own_curves()
    if any(other.title == curve.title for other in curves):
        raise Refusal(f"The library already has an equation of yours called “{curve.title}”.")
    _write([*curves, curve])


def forget(title: str) -> None:
    _write([curve for curve in own_curves() if curve.title != title])


def _write(curves: list[LibraryCurve]) -> None:
    entries = [
        {
            "title": each.title,
            "expression": each.expression,
            "parameters": each.names,
            "outline": each.outline,
            **({"implicit": True} if each.implicit else {}),
        }
        for each in curves
    ]
    path = preferences.home() / FILE_NAME
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"Your own equations cannot be saved in {path.parent}: {error.strerror}.") from error
    with replacing(path) as file:
        file.write(json.dumps(entries, ensure_ascii=False).encode())
