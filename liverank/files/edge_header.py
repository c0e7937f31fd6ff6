"""What the header of an edge list looks like."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from liverank.files.clickstream import is_clickstream_header
from liverank.files.dialect import FIELDS
from liverank.files.header import Row, recurs, sample

_THING = r"(node|vertex|page|url|uri|host|domain|user|article|address)?(id|name|title|url)?"
# For each role, the closest names come first: `source` wins over `source_url` in a file that has both.
KNOWN_NAMES = {
    "source": ("source|src|from", f"(source|src|from){_THING}"),
    "target": ("target|dst|dest|destination|to", f"(target|tgt|dst|dest|destination|to){_THING}"),
    "weight": ("weight", "(edge|link)?weights?"),
    "type": ("type",),
}
# Words that are usual in a header but do not say which column is which, and that could be names too.
HEADER_WORD = re.compile(
    r"(?![12ab]?$)"
    r"(source|src|from|target|dst|dest|destination|to|start|end|origin|parent|child|citing|cited|follower|followee"
    rf"|sender|receiver|recipient|referr?er|links?(to)?|col(umn)?|[uv])?{_THING}[12ab]?"
)
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
MIN_ROWS_FOR_CONTRAST = 3


def key(name: str) -> str:
    return re.sub(r"[\s_.:-]", "", name.casefold())


def known_columns(names: Sequence[str], role: str) -> list[int]:
    for pattern in KNOWN_NAMES[role]:
        if found := [index for index, name in enumerate(names) if re.fullmatch(pattern, key(name))]:
            return found
    return []


def names_both_ends(names: Sequence[str]) -> bool:
    return bool(known_columns(names, "source") and known_columns(names, "target"))


def named_columns(names: Sequence[str], wanted: str) -> list[int]:
    return [index for index, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]


@dataclass(frozen=True)
class EdgeSubject:
    flags: dict[str, str]
    header: bool | None
    min_fields: int = 2

    @property
    def columns_chosen(self) -> bool:
        return "source" in self.flags and "target" in self.flags

    def is_header(self, fields: Sequence[str]) -> bool:
        if names_both_ends(fields) or is_clickstream_header(fields):
            return True
        wanted = [flag for flag in self.flags.values() if not flag.isdecimal()]
        return bool(wanted) and len(fields) > 1 and all(named_columns(fields, name) for name in wanted)

    def guess_header(self, first: Row, below: pl.DataFrame) -> bool | None:
        ends = self._ends(first)
        below = below.filter(FIELDS.ne(first.fields))
        rows = sample(below)
        if _is_index_header(first, rows):
            return True
        if any(_is_value(field) for field in first.fields):
            return None if _is_numbered_header(first, rows) else False
        seen_again = recurs(ends, below)
        alike = {_pattern(end) for end in ends} <= {_pattern(end) for row in rows for end in self._ends(row)}
        if all(HEADER_WORD.fullmatch(key(end)) for end in ends):
            return not seen_again if seen_again == alike else None
        if self._stands_out(first, rows):
            return None if seen_again else True
        is_data = seen_again or alike or not rows or not all(ends) or any(end[0] in "#%@" for end in ends[1:])
        return False if is_data else None

    def _places(self) -> list[int]:
        flags = self.flags.get("source", "1"), self.flags.get("target", "2")
        return [int(flag) - 1 if flag.isdecimal() else default for default, flag in enumerate(flags)]

    def _ends(self, row: Row) -> list[str]:
        return [row.fields[place] if 0 <= place < len(row.fields) else "" for place in self._places()]

    def _stands_out(self, first: Row, rows: list[Row]) -> bool:
        """Whether `first` has words above numbers or URLs, at both ends of the link or in another column."""
        value_columns = {
            index
            for index, name in enumerate(first.fields)
            if name and all(index < len(row.fields) and _is_value(row.fields[index]) for row in rows)
        }
        places = set(self._places())
        return len(rows) >= MIN_ROWS_FOR_CONTRAST and (places <= value_columns or bool(value_columns - places))


def _is_value(field: str) -> bool:
    return bool(NUMBER.fullmatch(field) or re.match(r"\w+://|/|\d{4}-\d\d|%[0-9A-F]{2}|\S+\.(html?|com|org)$", field))


def _pattern(name: str) -> str:
    """The same for `a` and `b`, and for `n1` and `n22`."""
    return "" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name)


def _is_index_header(first: Row, rows: list[Row]) -> bool:
    """Pandas and R write row numbers under an empty name."""
    return not first.fields[0] and [row.fields[0] for row in rows[:2]] in (["0", "1"], ["1", "2"])


def _is_numbered_header(first: Row, rows: list[Row]) -> bool:
    """Pandas calls unnamed columns 0, 1 and so on."""
    numbered = first.fields == [str(index) for index in range(len(first.fields))]
    return numbered and bool(rows) and not any(field.isdigit() for row in rows for field in row.fields[:2])
