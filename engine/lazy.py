"""A cached property for slow work.

In Python 3.11 `functools.cached_property` holds one lock for all instances, so a slow extra on one
fit would keep the next fit waiting.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(self._compute.__name__)
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


class LazyList(Sequence[T]):
    """Each item is computed when first asked for."""

    def __init__(self, compute: Callable[[int], T], length: int) -> None:
        self._compute, self._indexes, self._items = compute, range(length), dict[int, T]()

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[index] for index in self._indexes[place]]
        if (index := self._indexes[place]) not in self._items:
            self._items.setdefault(index, self._compute(index))
        return self._items[index]
