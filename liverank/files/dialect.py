"""Text into rows and fields.

Lines are split by polars expressions and not by `read_csv`, which forgets line numbers, knows no runs of spaces, and
cannot take a name such as `"Weird Al" Yankovic` in a file that also uses quoting.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from liverank.files.source import FileError

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|")  # ties go to the first: names and decimals hold commas more often than tabs
COMMENT = r"[ \t]*[#%][#%=*-]*(?:(?:[ \t]|https?://)[^\n]*)?"
QUOTED = r'"(?:[^"]|"")*"'
SAMPLE_LINES = 1_000

TEXT = pl.col("text")
FIELDS = pl.col("fields")


@dataclass(frozen=True)
class Dialect:
    separator: str

    def rows(self, text: str, first_line: int) -> tuple[pl.DataFrame, str]:
        """The rows (`line`, `text`, `fields`) that `text` holds, and what remains from a quote that it leaves open."""
        records = _lines(text, first_line)
        rest = ""
        if '"' in text and self.separator != SPACES and not self._each_is_a_record(records):
            records, rest = self._records(text, first_line)
        return records.lazy().with_columns(fields=self._fields(text)).collect(), rest

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        return pl.DataFrame({"text": lines}, {"text": pl.String}).select(self._fields('"')).to_series().to_list()

    def is_blank(self) -> pl.Expr:
        empty = r'\s*(?:""\s*)?'
        return TEXT.str.contains(f"^{empty}(?:[{self.separator}]{empty})*$")

    def _fields(self, text: str) -> pl.Expr:
        """The cheapest expression that is right for `text`."""
        if self.separator == SPACES:
            if '"' not in text:
                return TEXT.str.extract_all(r"[^ \t]+")
            return TEXT.str.extract_all(rf"{QUOTED}(?:[ \t]|$)|[^ \t]+").list.eval(_unquote(pl.element()))
        if '"' in text:
            fields = (TEXT + self.separator).str.extract_all(f"(?: *{QUOTED} *|[^{self.separator}]*)[{self.separator}]")
            return fields.list.eval(_unquote(pl.element().str.strip_suffix(self.separator)))
        fields = TEXT.str.split(self.separator)
        padded = not text.isascii() or any(space in text for space in " \t" if space != self.separator)
        return fields.list.eval(pl.element().str.strip_chars()) if padded else fields

    def _record_pattern(self) -> str:
        stop = rf"{self.separator}\n"
        opening_words = rf'"[^"{stop}]*" *'
        field = rf' *(?:{QUOTED} *|(?:{opening_words})?[^" {stop}][^{stop}]*)?'
        return f"(?:{COMMENT}|(?:{field}[{self.separator}])*{field})"

    def _each_is_a_record(self, lines: pl.DataFrame) -> bool:
        return bool(lines["text"].str.contains(f"^{self._record_pattern()}$").all())

    def _records(self, text: str, first_line: int) -> tuple[pl.DataFrame, str]:
        """Like `_lines`, where a quoted field may hold line breaks."""
        record = self._record_pattern() + r"\n"
        records = pl.Series("text", [text]).str.extract_all(f"{record}|(?s:.+)")[0]
        rest = ""
        if not records.tail(1).str.contains(f"^{record}$").item():
            records, rest = records[:-1], records[-1]
        height = TEXT.str.count_matches("\n", literal=True).cast(pl.Int64)
        line = height.cum_sum() - height + first_line
        return records.to_frame().select(line=line, text=TEXT.str.strip_suffix("\n")), rest


def detect_dialect(text: str, is_header: Callable[[Sequence[str]], bool], *, spaces: bool) -> Dialect:
    """The separator that reveals a known header, or else the one that splits the first lines most evenly."""
    lines = _lines(text, 1).filter(~TEXT.str.contains(rf"^(?:{COMMENT}|\s*)$"))["text"].head(SAMPLE_LINES)
    unmarked = lines.filter(~lines.str.contains(r"^\s*[#%]"))
    sample = (unmarked if len(unmarked) else lines).to_list()
    splits = {separator: Dialect(separator).split(sample) for separator in (*SEPARATORS, SPACES)}
    for separator, rows in splits.items():
        if any(map(is_header, rows[:1])):
            return Dialect(separator)
    if spaces and all(re.fullmatch(r"[\d.\s]+", line) for line in sample) and any(" " in line for line in sample):
        return Dialect(SPACES)  # numbers hold no spaces, so tabs and spaces are mixed
    evenness = {separator: _evenness(rows) for separator, rows in splits.items()}
    best = max(SEPARATORS, key=evenness.__getitem__)
    if spaces and evenness[best] <= 0.5 and evenness[SPACES] > evenness[best]:
        return Dialect(SPACES)
    return Dialect(best if evenness[best] else ",")


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that have the most common number of fields, counting only rows with several values."""
    widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
    return max(widths.values()) / len(rows) if widths else 0.0


def _lines(text: str, first_line: int) -> pl.DataFrame:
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
