"""Where a table's data starts: comments, titles and the header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import polars as pl

from liverank.files.dialect import COMMENT, FIELDS, MAX_TITLE_ROWS, SAMPLE_LINES, SPACES, TEXT, Dialect
from liverank.files.source import FileError

IS_MARKED = TEXT.str.contains(r"^[ \t]*[#%]")


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fields))


class Subject(Protocol):
    """What a table is about, which is all that tells its header from its data."""

    @property
    def header(self) -> bool | None:
        """Whether there is a header, if the user has said."""

    @property
    def min_fields(self) -> int: ...

    @property
    def columns_chosen(self) -> bool:
        """Whether the user has said which columns to read."""

    def is_header(self, fields: Sequence[str]) -> bool:
        """Whether these are column names that it knows."""

    def guess_header(self, first: Row, below: pl.DataFrame) -> bool | None:
        """Whether the first row is a header all the same. None when that cannot be told."""


@dataclass(frozen=True)
class CommentRule:
    """`# text` is always a comment. `#python` or `%C3%81` may be a name, if the row has the table's shape."""

    min_fields: int
    width: int
    numeric: bool
    spaced: bool
    has_comments: bool

    @classmethod
    def fitting(cls, rows: pl.DataFrame, dialect: Dialect, min_fields: int) -> "CommentRule":
        unmarked = sample(rows.filter(~IS_MARKED))
        shaped = unmarked or sample(rows.filter(~TEXT.str.contains(f"^{COMMENT}$")))[-1:]
        numeric = bool(unmarked) and all(field.isdigit() for row in unmarked for field in row.fields[:min_fields])
        width = max((len(row.fields) for row in shaped), default=0)
        return cls(min_fields, width, numeric, dialect.separator == SPACES, not dialect.is_literal)

    def matches(self) -> pl.Expr:
        if not self.has_comments:
            return TEXT.is_null()
        comment = TEXT.str.contains(f"^{COMMENT}$") | (FIELDS.list.len() < self.min_fields)
        if self.spaced:
            comment |= (FIELDS.list.len() > self.width) | self.numeric
        elif self.numeric:
            comment |= TEXT.str.contains(r"^\s*[#%]\d+\b")
        # A percent-encoded name has two bytes or more, or starts with punctuation.
        return IS_MARKED & comment & ~TEXT.str.contains(r"^%(?:[C-Fc-f][[:xdigit:]]%[[:xdigit:]]{2}|2[[:xdigit:]]\pL)")


def sample(rows: pl.DataFrame, size: int = SAMPLE_LINES) -> list[Row]:
    return [Row(*row) for row in rows.head(size).select("line", "fields").iter_rows()]


def recurs(names: Sequence[str], rows: pl.DataFrame) -> bool:
    return any(rows["fields"].list.contains(name).any() for name in names if name)


def find_header(rows: pl.DataFrame, dialect: Dialect, subject: Subject) -> Row | None:
    """The header among a file's first non-blank `rows`. Refuses to guess where a link could be lost or made up."""
    if subject.header is False:
        return None
    is_comment = CommentRule.fitting(rows, dialect, subject.min_fields).matches()
    data = rows.filter(~is_comment)
    top = sample(data, MAX_TITLE_ROWS)
    for index, row in enumerate(top):
        if subject.is_header(row.fields):
            if subject.header is None:
                _check_titles(data.head(index).filter(~IS_MARKED), row, data.slice(index + 1))
            return row
    first = next((row for row in top if row.filled >= subject.min_fields), None)
    if first is None:
        return None
    above = rows.filter(IS_MARKED & (pl.col("line") <= first.line))
    return _commented_header(above, first, dialect, subject) or _unknown_header(first, data, subject)


def last_title_line(rows: pl.DataFrame, subject: Subject) -> int:
    """For a table without a header, or 0. A lone word right above the data may be half a row, so it is no title."""
    top = sample(rows, MAX_TITLE_ROWS)
    count = next((at for at, row in enumerate(top) if row.filled > 1), 0)
    if not count or subject.min_fields < 2:
        return 0
    texts = ["".join(row.fields) for row in top[:count] if not row.fields[0].startswith(("#", "%"))]
    below = rows.filter(pl.col("line") >= top[count].line)
    is_set_apart = top[count - 1].line + 1 < top[count].line
    are_titles = all(re.search(r"[^\W\d]" if is_set_apart else r"\w\W* \W*\w", text) for text in texts)
    return (
        top[count - 1].line
        if are_titles
        and not recurs([*texts, *(word for text in texts if len(words := text.split()) == 2 for word in words)], below)
        else 0
    )


def _check_titles(titles: pl.DataFrame, header: Row, below: pl.DataFrame) -> None:
    rows = sample(titles)
    set_apart = bool(rows) and rows[-1].line + 1 < header.line
    for row in rows:
        same_shape = row.filled == header.filled and not set_apart
        if row.filled > 1 and (same_shape or recurs(row.fields[:2], below)):
            raise FileError(
                f"line {header.line} looks like a header, but line {row.line} above it looks like data; "
                "start a title with '# ', or for an edge list pass --header to skip it or --no-header to keep both"
            )


def _commented_header(comments: pl.DataFrame, first: Row, dialect: Dialect, subject: Subject) -> Row | None:
    """A header such as `# FromNodeId ToNodeId`, or one whose first column is called `#`."""
    comments = comments.tail(MAX_TITLE_ROWS)
    bare = dialect.split([re.sub(r"^[\s#%]+", "", text) for text in comments["text"]])
    for row, bare_fields in zip(sample(comments), bare, strict=True):
        for fields in (bare_fields, row.fields):
            if len(fields) == len(first.fields) and subject.is_header(fields):
                return Row(row.line, fields)
    return None


def _unknown_header(first: Row, data: pl.DataFrame, subject: Subject) -> Row | None:
    is_header = subject.header or subject.guess_header(first, data.filter(pl.col("line") > first.line))
    if is_header is None:
        raise FileError(
            f"cannot tell whether line {first.line} ({', '.join(first.fields)[:80]}) is a header or data; "
            "pass --header or --no-header"
        )
    return first if is_header else None
