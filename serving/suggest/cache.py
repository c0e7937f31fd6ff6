"""A cache of bounded size."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

MAX_BYTES = 32 * 2**20
_ENTRY_BYTES = 200  # what Python spends on an entry besides its content


class Cache(Generic[Value]):
    """Fills one half, and then drops the other. A hit is moved to the newer half, so what is in use stays."""

    def __init__(self) -> None:
        self._newer: dict[Hashable, tuple[Value, int]] = {}
        self._older: dict[Hashable, tuple[Value, int]] = {}
        self._newer_bytes = 0

    def get(self, key: Hashable) -> Value | None:
        if (entry := self._newer.get(key)) is None and (entry := self._older.pop(key, None)):
            self.put(key, *entry)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: Value, size_bytes: int) -> None:
        if self._newer_bytes > MAX_BYTES // 2:
            self._newer, self._older, self._newer_bytes = {}, self._newer, 0
        self._newer[key] = value, size_bytes
        self._newer_bytes += size_bytes + _ENTRY_BYTES
