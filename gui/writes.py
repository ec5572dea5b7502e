"""The saves and exports that are under way, so that nothing cuts them short."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from engine.problems import Refusal
from engine.wording import listing, quoted

if TYPE_CHECKING:
    from gui.controller import Controller


class Writes:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._paths: set[Path] = set()
        self._waiting: list[Callable[[], object]] = []

    @property
    def busy(self) -> bool:
        return bool(self._paths)

    def start(
        self,
        verb: str,
        path: Path,
        work: Callable[[], object],
        done: Callable[[], object],
        refused: Callable[[Refusal], object] | None = None,
    ) -> None:
        """Run `work`, which writes to `path`, in place of any earlier job that writes there."""

        def finish(_: object) -> None:
            self._paths.discard(path)
            done()
            while self._waiting and not self._paths:
                self._waiting.pop(0)()

        def fail(refusal: Refusal) -> None:
            self._paths.discard(path)
            self._waiting.clear()  # the window stays, so that the user sees why
            (refused or self._controller.report)(refusal)

        def cancel() -> None:
            fail(Refusal(f"{verb} {quoted(path.name)} was cancelled."))

        self._paths.add(path)
        label = f"{verb} {path.name}"
        self._controller.run(f"write {path}", work, finish, label=label, refused=fail, cancelled=cancel)

    def after(self, step: Callable[[], object]) -> None:
        """Take this step when the files now being written are whole; never, if one of them fails."""
        self._waiting.append(step)
        names = listing(sorted(path.name for path in self._paths))
        self._controller.announced.emit(f"Waiting to finish {names}")
