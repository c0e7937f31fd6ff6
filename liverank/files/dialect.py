"""Text into rows and fields.

Lines are split by polars expressions and not by `read_csv`, which forgets line numbers, knows no runs of spaces, and
cannot take a name such as `"Weird Al" Yankovic` in a file that also uses quoting.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from liverank.files.source import FileError

SPACES = " "
COMMENT = r"[ \t]*[#%][#%=*-]*(?:(?:[ \t]|https?://)[^\n]*)?"
FENCE = r"[ \t]*`{3,}[\w-]*[ \t]*"  # around a table that was copied from Markdown
QUOTED = r'"(?:[^"]|"")*"'
SAMPLE_LINES = 1_000
MAX_TITLE_ROWS = 30

TEXT = pl.col("text")
FIELDS = pl.col("fields")


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_literal: bool = False  # no quoting and no comments

    def rows(self, text: str, first_line: int) -> tuple[pl.DataFrame, str]:
        """The rows (`line`, `text`, `fields`) that `text` holds, and what remains from a quote that it leaves open."""
        records = numbered_lines(text, first_line)
        rest = ""
        if '"' in text and self.separator != SPACES and not self.is_literal and not self._each_is_a_record(records):
            records, rest = self._records(text, first_line)
        return records.lazy().with_columns(fields=self._fields(text)).collect(), rest

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        return pl.DataFrame({"text": lines}, {"text": pl.String}).select(self._fields('"')).to_series().to_list()

    def split_lines(self, text: str, first_line: int) -> pl.DataFrame:
        """Like `rows`, where every line is a row whatever quotes it leaves open."""
        return numbered_lines(text, first_line).with_columns(fields=self._fields(text))

    def is_blank(self) -> pl.Expr:
        empty = r'\s*(?:""\s*)?'
        return TEXT.str.contains(f"^{empty}(?:[{self.separator}]{empty})*$")

    def _fields(self, text: str) -> pl.Expr:
        """The cheapest expression that is right for `text`."""
        if self.separator == SPACES:
            if '"' not in text:
                return TEXT.str.extract_all(r"[^ \t]+")
            return TEXT.str.extract_all(rf"{QUOTED}(?:[ \t]|$)|[^ \t]+").list.eval(_unquote(pl.element()))
        if '"' in text and not self.is_literal:
            fields = (TEXT + self.separator).str.extract_all(f"(?: *{QUOTED} *|[^{self.separator}]*)[{self.separator}]")
            return fields.list.eval(_unquote(pl.element().str.strip_suffix(self.separator)))
        fields = TEXT.str.split(self.separator)
        padded = not text.isascii() or any(space in text for space in " \t\v\f" if space != self.separator)
        return fields.list.eval(pl.element().str.strip_chars()) if padded else fields

    def _record_pattern(self) -> str:
        stop = rf"{self.separator}\n"
        opening_words = rf'"[^"{stop}]*" *'
        field = rf' *(?:{QUOTED} *|(?:{opening_words})?[^" {stop}][^{stop}]*)?'
        return f"(?:{COMMENT}|(?:{field}[{self.separator}])*{field})"

    def _each_is_a_record(self, lines: pl.DataFrame) -> bool:
        return bool(lines["text"].str.contains(f"^{self._record_pattern()}$").all())

    def _records(self, text: str, first_line: int) -> tuple[pl.DataFrame, str]:
        """Like `numbered_lines`, where a quoted field may hold line breaks."""
        record = self._record_pattern() + r"\n"
        records = pl.Series([text]).str.extract_all(f"{record}|(?s:.+)")[0]
        rest = ""
        if not records.tail(1).str.contains(f"^{record}$").item():
            records, rest = records[:-1], records[-1]
        height = TEXT.str.count_matches("\n", literal=True).cast(pl.Int64)
        line = height.cum_sum() - height + first_line
        return records.to_frame("text").select(line=line, text=TEXT.str.strip_suffix("\n")), rest


def numbered_lines(text: str, first_line: int) -> pl.DataFrame:
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise FileError(f"line {line} is not valid UTF-8; save the file as UTF-8") from error
    # Polars decompresses bytes that start like an archive, as `x^` does; the added line keeps it from doing so.
    lines = pl.read_lines(b"\n" + data, name="text").slice(1)
    return lines.select(line=pl.int_range(first_line, first_line + pl.len().cast(pl.Int64)), text=TEXT)


def _unquote(field: pl.Expr) -> pl.Expr:
    field = field.str.strip_chars()
    inner = field.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return pl.when(field.str.contains(f"^{QUOTED}$")).then(inner).otherwise(field)
