"""A batch of a table's rows, whose values are told apart by key, so that each distinct one is read only once."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from liverank.arrays import Bytes, Ids, Longs, with_room
from liverank.files.canonical import encoded
from liverank.files.dialect import SPACES, Dialect
from liverank.files.scan import ABSENT, Fields, unquoted
from liverank.files.source import FileError, decoded
from liverank.graph.index import Index


class Cells(Protocol):
    @property
    def height(self) -> int: ...

    def keys(self, role: str) -> Ids:
        """Equal keys stand for equal values."""

    def values(self, role: str, rows: Longs) -> pl.DataFrame:
        """`line`, and the role's column as String."""

    def encoded(self, role: str, rows: Longs) -> list[bytes]:
        """Much quicker than `values`, and the same for plain names."""


Convert = Callable[[Cells, str, Longs], NDArray[Any]]  # takes a role and some rows


class FrameCells:
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame, self.height = frame, frame.height

    def keys(self, role: str) -> Ids:
        return self._frame[role].hash().to_numpy(writable=True)

    def values(self, role: str, rows: Longs) -> pl.DataFrame:
        return pl.DataFrame([self._frame[column].gather(rows) for column in ("line", role)])

    def encoded(self, role: str, rows: Longs) -> list[bytes]:
        return encoded(self._frame[role].gather(rows))


class ScannedCells:
    def __init__(self, block: Bytes, fields: Fields, roles: list[str], first_line: int, dialect: Dialect) -> None:
        self._block, self._fields, self._roles, self._first_line = block, fields, roles, first_line
        self._dialect, self.height = dialect, len(fields.line)

    def keys(self, role: str) -> Ids:
        keys: Ids = self._fields.key[self._roles.index(role)]
        return keys

    def values(self, role: str, rows: Longs) -> pl.DataFrame:
        starts, text = self._fields.start[self._roles.index(role), rows], decoded(self._text(role, rows))
        values = pl.Series(role, text.split("\r")[:-1], pl.String)
        has_rare_spaces = not text.isascii() or "\v" in text or "\f" in text  # the scan has trimmed the usual ones
        if has_rare_spaces and self._dialect.separator != SPACES:
            values = values.zip_with(pl.Series(self._block[starts] == ord('"')), values.str.strip_chars())
        if len(absent := np.flatnonzero(starts == ABSENT)):
            values = values.scatter(absent, None)
        return pl.DataFrame([pl.Series("line", self._fields.line[rows].astype(np.int64) + self._first_line), values])

    def encoded(self, role: str, rows: Longs) -> list[bytes]:
        return self._text(role, rows).tobytes().split(b"\r")[:-1]

    def _text(self, role: str, rows: Longs) -> Bytes:
        place, fields = self._roles.index(role), self._fields
        return unquoted(self._block, fields.start[place, rows], fields.end[place, rows], self._dialect.is_literal)


class Memo:
    """Gives for each cell what `convert` makes of its value. That sees each value once, at its first row."""

    def __init__(self, convert: Convert, dtype: type[np.generic]) -> None:
        self._convert, self._index = convert, Index()
        self._results: NDArray[Any] = np.zeros(0, dtype)

    def __call__(self, cells: Cells, role: str, rows: Longs | None = None) -> NDArray[Any]:
        keys, known = cells.keys(role), self._index.size
        numbers = self._index.numbers(keys if rows is None else keys[rows])
        if self._index.size > known:
            # New keys are numbered in order, so each first comes where the running maximum reaches its number.
            wanted = np.arange(known, self._index.size, dtype=numbers.dtype)
            first = np.searchsorted(np.maximum.accumulate(numbers), wanted)
            self._results = with_room(self._results, self._index.size)
            self._results[known : self._index.size] = self._convert(cells, role, first if rows is None else rows[first])
        return self._results.take(numbers)


def one_of(meanings: Mapping[str, int], unit: str, expected: str) -> Memo:
    """For a column that takes only these values, in any case."""

    def convert(cells: Cells, role: str, rows: Longs) -> NDArray[np.int8]:
        for line, value in (values := cells.values(role, rows).fill_null("")).iter_rows():
            if value.casefold() not in meanings:
                raise FileError(f"{unit} {line} has {value[:60]!r} {expected}")
        return np.array([meanings[value.casefold()] for value in values[role]], np.int8)

    return Memo(convert, np.int8)


def looked_up(meaning: Callable[[str], float], dtype: type[np.generic]) -> Memo:
    """For a column of few values, such as types or flags. `meaning` gets each in lower case."""

    def convert(cells: Cells, role: str, rows: Longs) -> NDArray[Any]:
        return np.array([meaning((value or "").casefold()) for value in cells.values(role, rows)[role]], dtype)

    return Memo(convert, dtype)
