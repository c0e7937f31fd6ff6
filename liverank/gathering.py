"""Small parts gathered into groups, for work that costs much the same for a few rows as for many."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Part = TypeVar("Part")


def gathered(parts: Iterable[Part], rows_in: Callable[[Part], int], enough: Callable[[], int]) -> Iterator[list[Part]]:
    """Each group but the last has `enough` rows, which is asked anew after every part."""
    group, rows = [], 0
    for part in parts:
        group.append(part)
        if (rows := rows + rows_in(part)) >= enough():
            yield group
            group, rows = [], 0
    if group:
        yield group
