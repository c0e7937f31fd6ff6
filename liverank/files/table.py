"""A text or Parquet file as batches of chosen columns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from liverank.files.dialect import FIELDS, SPACES, TEXT
from liverank.files.foreign import refuse_binary, refuse_foreign_text
from liverank.files.header import IS_MARKED, CommentRule, Subject, find_header, sample
from liverank.files.parquet import ParquetTable, is_parquet
from liverank.files.plain import plain_rows
from liverank.files.separator import declared_dialect, detect_dialect
from liverank.files.source import FileError, Source, open_source

BATCH_CHARACTERS = 8 * 2**20
HEAD_CHARACTERS = 2**20
FIRST_BATCH_CHARACTERS = 2 * 2**20  # small, since it never takes the quick way
HEAD_ROWS = 100_000
SIGNATURE_CHARACTERS = 2_000


class TextTable:
    """The layout is decided once, from the start of the file, and every batch is held to it."""

    unit = "line"

    def __init__(self, source: Source, subject: Subject) -> None:
        self._source = source
        self._subject = subject
        self.skipped: Counter[str] = Counter()
        self.marked_rows = 0
        self.has_quotes = False
        self._pieces = source.text(BATCH_CHARACTERS, min(FIRST_BATCH_CHARACTERS, BATCH_CHARACTERS))
        text = next(self._pieces, "\n")
        refuse_foreign_text(text[:SIGNATURE_CHARACTERS], columns_chosen=subject.columns_chosen)
        head = text[: text.find("\n", HEAD_CHARACTERS) + 1 or None]
        if dialect := declared_dialect(head):
            text = "# " + text
        else:
            dialect = detect_dialect(head, subject.is_header, spaces=subject.min_fields > 1)
        self.separator: str | None = dialect.separator
        self._dialect, self._line, self._rest = dialect, 1, ""

        first = self._rows(text)
        header = find_header(first.head(HEAD_ROWS), dialect, subject)
        self.names = header.fields if header else None
        if header:
            self._skip_titles(first.filter(pl.col("line") < header.line))
            first = first.filter(pl.col("line") > header.line)
        self._comments = CommentRule.fitting(first.head(HEAD_ROWS), dialect, subject.min_fields)
        self.sample = sample(first.head(HEAD_ROWS).filter(~self._comments.matches()))
        self.width = len(self.names) if self.names else max((len(row.fields) for row in self.sample), default=0)
        self._first = first

    @property
    def fraction_read(self) -> float:
        return self._source.fraction_read

    def batches(self, picks: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """`line` and each picked column as String, null where a row is too short to have it."""
        yield self._picked(self._first, picks)
        for piece in self._pieces:
            plain = None if self._rest else plain_rows(piece, self._dialect, self.width, picks, self.names)
            if plain is None:
                yield self._picked(self._rows(piece), picks)
            else:
                first_line, self._line = self._line, self._line + plain.height
                yield plain.select(pl.int_range(first_line, self._line).alias("line"), pl.all())
        if self._rest:
            raise self._open_quote()

    def _picked(self, rows: pl.DataFrame, picks: Mapping[str, int]) -> pl.DataFrame:
        rows = self._without_repeated_header(self._without_comments(rows))
        if self.names or not self._subject.columns_chosen:
            _check_width(rows, max(self.width, max(picks.values()) + 1))
        columns = {role: FIELDS.list.get(index, null_on_oob=True) for role, index in picks.items()}
        return rows.lazy().select("line", **columns).collect()

    def _rows(self, piece: str) -> pl.DataFrame:
        text = self._rest + piece
        self.has_quotes |= '"' in text
        rows, self._rest = self._dialect.rows(text, self._line)
        if rows.is_empty():
            raise self._open_quote()  # one that stays open for a whole batch will not be closed
        self._line = rows["line"][-1] + rows["text"][-1].count("\n") + 1
        return self._skip(rows, self._dialect.is_blank(), "empty row")

    def _open_quote(self) -> FileError:
        return FileError(f'line {self._line} has a quote that is not closed; inside a quoted name, write " as ""')

    def _skip_titles(self, rows: pl.DataFrame) -> None:
        self.skipped["title row"] += self._skip(rows, IS_MARKED, "comment").height

    def _without_comments(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not rows.select(IS_MARKED.any()).item():
            return rows
        rows = self._skip(rows, self._comments.matches(), "comment")
        marked = rows.filter(IS_MARKED)
        self.marked_rows += marked.height
        prose = marked.filter(FIELDS.list.first().str.contains(r"^(?:#|%[[:xdigit:]]?[^[:xdigit:]]).*\s"))
        if prose.height and self.separator != SPACES:
            raise FileError(
                f"line {prose['line'][0]} could be a comment or data; "
                f"put a space after the {prose['text'][0].strip()[0]} of a comment, or quotes around a name"
            )
        return rows

    def _without_repeated_header(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.names:
            return rows
        same = [FIELDS.list.get(index, null_on_oob=True).eq_missing(name) for index, name in enumerate(self.names[:3])]
        return self._skip(rows, pl.all_horizontal(same), "repeated header")

    def _skip(self, rows: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
        skip = rows.lazy().select(condition).collect().to_series()
        self.skipped[reason] += int(skip.sum())
        return rows.filter(~skip) if skip.any() else rows


def _check_width(rows: pl.DataFrame, width: int) -> None:
    if not (rows["fields"].list.len() > width).any():
        return
    wide = rows.filter(FIELDS.list.slice(width).list.join("") != "")
    if wide.height:
        line, text, fields = wide.select("line", TEXT.str.head(80), "fields").row(0)
        raise FileError(
            f"line {line} has {len(fields)} fields where {width} are expected: {text!r}; "
            "put quotes around a value that holds the separator"
        )


Table = TextTable | ParquetTable


def table_in(source: Source, subject: Subject) -> Table:
    if is_parquet(source.start):
        return ParquetTable(source.on_disk())
    refuse_binary(source.start)
    return TextTable(source, subject)


@contextmanager
def open_table(path: Path, subject: Subject) -> Iterator[Table]:
    """Opens a table of any supported format. A FileError raised inside gets the file's name."""
    with open_source(path) as source:
        yield table_in(source, subject)
