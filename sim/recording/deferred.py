"""A mapping whose values can be made when they are first read."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, TypeVar

T = TypeVar("T")


class Deferred(MutableMapping[str, T]):
    """Building tables and files takes longer than a short run, of which often only the summary is read."""

    def __init__(self) -> None:
        self._makers: dict[str, Callable[[], T]] = {}

    def defer(self, name: str, make: Callable[[], T]) -> None:
        """Let `make` give the value, if anyone asks for it. It may run no code of a user's."""
        self._makers[name] = make

    def __getitem__(self, name: str) -> T:
        self[name] = value = self._makers[name]()
        return value

    def __setitem__(self, name: str, value: T) -> None:
        self._makers[name] = lambda: value

    def __delitem__(self, name: str) -> None:
        del self._makers[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
