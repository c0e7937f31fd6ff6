"""The names of one partition's pages, in the order in which the log first gave them."""

import logging

import numpy as np

from liverank.arrays import Bytes, Ids, Ints, Longs, Mask, with_room
from liverank.errors import LiverankError
from liverank.graph.index import Index
from liverank.kernel import inlined, kernel
from liverank.names import NAME_END, Names
from liverank.simd import prefetch

log = logging.getLogger(__name__)


class NameTable:
    def __init__(self) -> None:
        self._index = Index()
        self._starts: Longs = np.zeros(1, np.int64)  # one more than there are names
        self._text: Bytes = np.zeros(0, np.uint8)

    def __len__(self) -> int:
        return self._index.size

    @property
    def ids(self) -> Ids:
        return self._index.keys

    def add(self, names: Names) -> Ints:
        """Returns the number of each name."""
        known = len(self)
        numbers, ends = self._index.numbers(names.ids), names.ends()
        self._starts = with_room(self._starts, len(self) + 1)
        self._text = with_room(self._text, int(self._starts[known]) + len(names.text))
        clash = _store(self._text, self._starts, known, numbers, names.text, ends)
        if clash >= 0:
            first = self.texts(numbers[clash : clash + 1])[0]
            second = names.text[ends[clash - 1] if clash else 0 : ends[clash]]
            log.error("%r and %r have the same id and count as one page", bytes(first[:-1]), bytes(second[:-1]))
        return numbers

    def among(self, ids: Ids) -> Mask:
        """For each name, whether its id is one of these."""
        index = Index()
        index.numbers(ids)
        distinct = index.size
        return index.numbers(self.ids) < distinct

    def keep(self, numbers: Ints) -> None:
        """Drops all other names, and numbers these afresh."""
        ids, (self._text, self._starts) = self.ids[numbers], self.texts(numbers)
        self._index = Index()
        self._index.numbers(ids)

    def of(self, ids: Ids) -> list[bytes]:
        known = len(self)
        numbers = self._index.numbers(ids)
        if len(self) > known:
            raise LiverankError("the log has a link to a page whose name it lacks")
        return self.texts(numbers)[0].tobytes().split(NAME_END)[:-1]

    def all(self, first: int = 0) -> Names:
        return Names(self.ids[first:], self._text[self._starts[first] : self._starts[len(self)]])

    def texts(self, numbers: Ints) -> tuple[Bytes, Longs]:
        """These names one after another, and where each starts, with the end of the last."""
        starts = np.concatenate(([0], np.cumsum(self._starts[numbers + 1] - self._starts[numbers])))
        text = np.empty(starts[-1], np.uint8)
        _gather(self._text, self._starts, numbers, text)
        return text, starts


@kernel
def _store(text: Bytes, starts: Longs, known: int, numbers: Ints, new_text: Bytes, new_ends: Longs) -> int:
    """Appends the names that are new. Returns a row whose name differs from the one its id has, or -1."""
    clash = -1
    for row, number in enumerate(numbers):
        name = new_text[new_ends[row - 1] if row else 0 : new_ends[row]]
        if number == known:
            _copy(name, text[starts[number] :])
            starts[number + 1] = starts[number] + len(name)
            known += 1
        else:
            for place, byte in enumerate(name):
                if text[starts[number] + place] != byte:  # at the latest, the shorter name's closing byte
                    clash = row
                    break
    return clash


@kernel
def _gather(text: Bytes, starts: Longs, numbers: Ints, gathered: Bytes) -> None:
    end = 0
    for place, number in enumerate(numbers):
        prefetch(text, starts[numbers[min(place + 8, len(numbers) - 1)]])
        _copy(text[starts[number] : starts[number + 1]], gathered[end:])
        end += starts[number + 1] - starts[number]


@inlined
def _copy(name: Bytes, room: Bytes) -> None:
    for place in range(len(name)):
        room[place] = name[place]
