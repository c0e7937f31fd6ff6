"""Visits and searches as columns: the one form in which events and logs reach their readers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Ints, Longs, Mask
from liverank.events import Search, Visit, canonical_address
from liverank.names import page_ids


class Texts(NamedTuple):
    """A column of text that holds each distinct value once. The empty string stands for none."""

    codes: Ints
    values: list[str]

    @classmethod
    def of(cls, column: Iterable[str]) -> "Texts":
        numbers: dict[str, int] = {}
        codes = np.fromiter((numbers.setdefault(text, len(numbers)) for text in column), np.int32)
        return cls(codes, list(numbers))

    def renamed(self, values: Iterable[str]) -> "Texts":
        """With these in place of its distinct values, of which some may then be the same."""
        distinct = Texts.of(values)
        return Texts(distinct.codes[self.codes], distinct.values)

    def value_ids(self) -> Ids:
        """The XXH3-64 of each distinct value. Index it with `codes` for those of the rows."""
        return page_ids([value.encode() for value in self.values])

    def __getitem__(self, rows: Longs | Mask) -> "Texts":  # type: ignore[override]
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Texts(codes.astype(np.int32), [self.values[code] for code in used.tolist()])


class Visits(NamedTuple):
    time_ms: Longs
    page: Texts  # canonical
    visitor: Texts  # never empty: the address, where there is no other name
    ip: Texts
    segment: Texts


class Searches(NamedTuple):
    time_ms: Longs
    query: Texts  # as it was typed
    visitor: Texts
    weight: Floats  # how many searches the row stands for: a file's count, or 1 over the rate of sampling
    public: Mask  # from an imported list that names no visitors


def visit_texts(event: Visit) -> tuple[str, str, str, str]:
    """In the order of `Visits`, with the page as it was written."""
    ip = canonical_address(event.ip) if event.ip else ""
    return str(event.page), _visitor(event) or ip, ip, event.segment or ""


def search_texts(event: Search) -> tuple[str, str]:
    return event.query, _visitor(event)


def _visitor(event: Visit | Search) -> str:
    return "" if event.visitor is None else str(event.visitor)
