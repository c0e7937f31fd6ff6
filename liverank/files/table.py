"""A text or Parquet file as batches of chosen columns."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from liverank.arrays import Bytes
from liverank.files.ahead import mapped_ahead
from liverank.files.cells import Cells, FrameCells, ScannedCells
from liverank.files.clickstream import is_raw_clickstream
from liverank.files.dialect import FENCE, FIELDS, SPACES, TEXT, Dialect
from liverank.files.foreign import refuse_binary, refuse_foreign_text
from liverank.files.frame_table import FrameTable
from liverank.files.header import IS_MARKED, CommentRule, Subject, find_header, last_title_line, sample
from liverank.files.parquet import is_parquet, parquet_table
from liverank.files.scan import PADDING, Fields, key_of, scan
from liverank.files.separator import declared_dialect, detect_dialect
from liverank.files.source import FileError, Source, decoded

BLOCK_BYTES = 4 * 2**20
BLOCK_ROWS = 100_000  # or so; short rows take more memory as changes than as text
_BLOCKS_OF_A_SIZE = 128
HEAD_BYTES = 2**18  # small, since it never takes the quick way
SIGNATURE_CHARACTERS = 2_000
MAX_COLUMNS = 16_384  # as in Excel


class TextTable:
    """The layout is decided once, from the start of the file, and every batch is held to it."""

    unit = "line"

    def __init__(self, source: Source, subject: Subject) -> None:
        self._source = source
        self._subject = subject
        self.skipped: Counter[str] = Counter()
        self.marked_rows = 0
        head = source.block(min(HEAD_BYTES, BLOCK_BYTES), PADDING)
        text = "\n" if head is None else _text(head)
        self._block_bytes = min(BLOCK_BYTES, BLOCK_ROWS * len(text) // text.count("\n"))
        refuse_foreign_text(text[:SIGNATURE_CHARACTERS], columns_chosen=subject.columns_chosen)
        if dialect := declared_dialect(text):
            text = "# " + text
        elif is_raw_clickstream(text):
            dialect = Dialect("\t", is_literal=True)
        else:
            dialect = detect_dialect(text, subject.is_header, spaces=subject.min_fields > 1)
        self.separator: str | None = dialect.separator
        self._dialect, self._line, self._rest = dialect, 1, ""

        first = self._rows(text)
        header = find_header(first, dialect, subject)
        self.names = header.fields if header else None
        if header:
            self._skip_titles(first.filter(pl.col("line") < header.line))
            first = first.filter(pl.col("line") > header.line)
        elif title_line := last_title_line(first, subject):
            self._skip_titles(first.filter(pl.col("line") <= title_line))
            first = first.filter(pl.col("line") > title_line)
        self._comments = CommentRule.fitting(first, dialect, subject.min_fields)
        self.sample = sample(first.filter(~self._comments.matches()))
        self.width = len(self.names) if self.names else max((len(row.fields) for row in self.sample), default=0)
        self._first = first

    @property
    def fraction_read(self) -> float:
        return self._source.fraction_read

    def batches(self, picks: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """`line` and each picked column as String, null where a row is too short to have it."""
        yield self._picked(self._first, picks)
        for block in self._blocks():
            yield self._picked(self._rows(_text(block)), picks)
        self._check_closed()

    def cells(self, picks: Mapping[str, int]) -> Iterator[Cells]:
        """`batches`, the quick way wherever that gives the same. No row of data leaves the first pick empty."""
        yield FrameCells(self._picked(self._first, picks))
        columns, name = list(picks.values()), self.names and self.names[next(iter(picks.values()))]
        header_keys = [np.uint64(key_of(spelling)) for spelling in (name, f'"{name}"')] if name else []

        def scanned(block: Bytes) -> tuple[Fields, int] | None:
            found = scan(block, self._dialect, self.width, columns)
            return None if not found or any(key in found[0].key[0] for key in header_keys) else found

        for block, found in mapped_ahead(scanned, self._blocks()):
            if found and not self._rest:
                yield ScannedCells(block, found[0], list(picks), self._line, self._dialect)
                self._line += found[1]
            else:
                yield FrameCells(self._picked(self._rows(_text(block)), picks))
        self._check_closed()

    def _blocks(self) -> Iterator[Bytes]:
        """Small blocks save memory and large ones time, so they grow with the file."""
        for count in itertools.count():
            block = self._source.block(self._block_bytes * min(1 + count // _BLOCKS_OF_A_SIZE, 4), PADDING)
            if block is None:
                return
            yield block

    def _check_closed(self) -> None:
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
        rows, self._rest = self._dialect.rows(text, self._line)
        if rows.is_empty():
            raise self._open_quote()  # one that stays open for a whole batch will not be closed
        if (wide := rows.filter(FIELDS.list.len() > MAX_COLUMNS)).height:
            raise FileError(f"line {wide['line'][0]} has more than {MAX_COLUMNS:,} fields")
        self._line = rows["line"][-1] + rows["text"][-1].count("\n") + 1
        if "```" in text:
            rows = self._skip(rows, TEXT.str.contains(f"^{FENCE}$"), "code fence")
        return self._skip(rows, self._dialect.is_blank(), "empty row")

    def _open_quote(self) -> FileError:
        return FileError(f'line {self._line} has a quote that is not closed; inside a quoted name, write " as ""')

    def _skip_titles(self, rows: pl.DataFrame) -> None:
        self.skipped["title row"] += self._skip(rows, IS_MARKED, "comment").height

    def _without_comments(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._dialect.is_literal or not rows.select(IS_MARKED.any()).item():
            return rows
        rows = self._skip(rows, self._comments.matches(), "comment")
        marked = rows.filter(IS_MARKED, ~TEXT.str.contains("^%[C-F].%"))  # an encoded name needs no remark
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


def _text(block: Bytes) -> str:
    text = decoded(block[:-PADDING])
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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


Table = TextTable | FrameTable


def table_in(source: Source, subject: Subject) -> Table:
    if is_parquet(source.start):
        return parquet_table(source.on_disk(), subject)
    refuse_binary(source.start)
    return TextTable(source, subject)
