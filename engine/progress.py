"""Cooperative cancelling and progress. Long loops call `checkpoint`; whoever runs them owns the token."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class Cancelled(BaseException):
    """Unwinds a cancelled job. Not an Exception, so that no fallback mistakes it for a failure."""


@dataclass
class Token:
    """Shared by a job, which writes its progress here, and its owner, who reads that and may cancel."""

    cancelled: bool = False
    fraction: float | None = None

    @contextmanager
    def active(self) -> Iterator[None]:
        previous = _token.set(self)
        try:
            yield
        finally:
            _token.reset(previous)


_token: ContextVar[Token | None] = ContextVar("token", default=None)
_still_needed: ContextVar[Callable[[], bool]] = ContextVar("still_needed", default=lambda: False)


@contextmanager
def shielded(still_needed: Callable[[], bool]) -> Iterator[Token]:
    """Put off the cancelling of the running job for as long as others need this part of it."""
    previous = _still_needed.set(still_needed)
    try:
        yield _token.get() or Token()
    finally:
        _still_needed.reset(previous)


def checkpoint(fraction: float | None = None) -> None:
    """Stop here if the running job was cancelled; else record how much of it is done, if known."""
    token = _token.get()
    if token is None:
        return
    if token.cancelled and not _still_needed.get()():
        raise Cancelled
    if fraction is not None:
        token.fraction = fraction
