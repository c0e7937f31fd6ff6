"""A cache of bounded size."""

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")

MAX_BYTES = 64 * 2**20
_ENTRY_BYTES = 400  # what Python spends on an entry besides its content


class Cache(Generic[Value]):
    """Fills one half, and then drops the other. A hit is moved to the newer half, so what is in use stays.

    Its values should be ones that the garbage collector does not follow, or each of its rounds holds up all requests.
    """

    def __init__(self, size_bytes: Callable[[Value], int]) -> None:
        self._size_bytes = size_bytes
        self._newer: dict[str | bytes, Value] = {}
        self._older: dict[str | bytes, Value] = {}
        self._newer_bytes = 0

    def __len__(self) -> int:
        return len(self._newer) + len(self._older)

    def get(self, key: str | bytes) -> Value | None:
        if (value := self._newer.get(key)) is None and (value := self._older.pop(key, None)) is not None:
            self.put(key, value)
        return value

    def put(self, key: str | bytes, value: Value) -> None:
        if self._newer_bytes > MAX_BYTES // 2:
            self._newer, self._older, self._newer_bytes = {}, self._newer, 0
        self._newer[key] = value
        self._newer_bytes += len(key) + self._size_bytes(value) + _ENTRY_BYTES
