"""Query logs, as searches."""

import math
from collections import Counter
from collections.abc import Iterator

import polars as pl

from liverank.files.account import skipped_note
from liverank.files.dialect import FENCE, FIELDS, TEXT, Dialect, numbered_lines
from liverank.files.foreign import refuse_binary
from liverank.files.query_layout import layout_of
from liverank.files.query_privacy import check_names_nobody
from liverank.files.query_times import Times
from liverank.files.source import Source
from liverank.files.values import TOTAL, WEIGHT, parse_weights
from liverank.limits import MAX_LABEL_LENGTH
from liverank.wording import counted

BATCH_CHARACTERS = 8 * 2**20
QUERY = pl.col("query")
# As programs write a missing value. Taken for names, these would let one person's searches pass for those of several.
_NOBODY = r"(?i)^\W*(?:null|none|nil|nan|n/?a|\\N|undefined|unknown|anonymous|guest|not set)?\W*$"


class QueryLog:
    def __init__(self, source: Source) -> None:
        refuse_binary(source.start)
        self._source = source
        self._layout = layout_of(source.first_lines)
        self._rows = self._kept = 0
        self._searches = 0.0
        self._skipped: Counter[str] = Counter()
        self.is_public = "visitor" not in self._layout.picks
        if self.is_public:
            check_names_nobody(self._layout, source.first_lines)
        self.has_times = not self._layout.picks.keys().isdisjoint(("date", "time"))

    def batches(self) -> Iterator[pl.DataFrame]:
        """`time_ms` (null where the row has none), `query`, `visitor` and `weight`, in the file's order."""
        line, times = 1, Times()
        for piece in self._source.text(BATCH_CHARACTERS, errors="replace"):
            rows = self._split(piece, line)
            line += piece.count("\n")
            rows = self._usable(rows.filter(pl.col("line") > self._layout.header_line))
            rows = self._without_total(parse_weights(self._ungrouped(rows), self._layout))
            self._skipped["row with a count of 0|rows with a count of 0"] += int((rows["weight"] == 0).sum())
            rows = rows.filter(pl.col("weight") > 0)
            self._kept += rows.height
            self._searches += float(rows["weight"].sum())
            yield rows.select(times.of(rows), "query", pl.col("visitor").str.replace(_NOBODY, ""), "weight")

    def account(self) -> str:
        layout = self._layout
        notes = [f"{counted(self._rows, 'row')} read, {counted(self._kept, 'query|queries')} kept"]
        if "weight" in layout.picks:
            notes[0] += f", counting as {counted(round(self._searches), 'search|searches')}"
        if unused := [repr(name) for at, name in enumerate(layout.names) if name and at not in layout.picks.values()]:
            notes.append(f"did not use {', '.join(unused)}")
        if self.is_public:
            notes.append("it names no visitors, so its queries are taken as public")
        return "; ".join(filter(None, [notes[0], skipped_note(self._skipped), *notes[1:]]))

    def _split(self, piece: str, line: int) -> pl.DataFrame:
        if not self._layout.separator:
            return numbered_lines(piece, line).with_columns(fields=pl.concat_list(TEXT.str.strip_chars()))
        dialect = Dialect(self._layout.separator)
        rows, rest = dialect.rows(piece, line)
        # People leave quotes open in what they type, and many logs write that as it stands.
        swallowed = pl.element().str.contains(f"(?s)[{dialect.separator}].*\n")
        if rest or rows.filter(TEXT.str.contains("\n")).select(FIELDS.list.eval(swallowed).list.any().any()).item():
            return dialect.split_lines(piece, line)
        return rows

    def _ungrouped(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Searches are counted in whole numbers, so `1,200` is no decimal where that takes a point."""
        is_grouped = WEIGHT.str.contains(r"^[1-9]\d{0,2},\d{3}$") & (self._layout.separator != ";")
        return rows.with_columns(weight=pl.when(is_grouped).then(WEIGHT.str.replace(",", "")).otherwise(WEIGHT))

    def _without_total(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`total` is also a query, so the count must be the sum of those above."""
        if rows.is_empty() or not TOTAL.fullmatch(rows["query"][-1]):
            return rows
        above = self._searches + float(rows["weight"][:-1].sum())
        if self._kept + rows.height < 3 or not math.isclose(rows["weight"][-1], above):
            return rows
        self._skipped["total row"] += 1
        return rows[:-1]

    def _usable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A log is written by a program that may be stopped at any byte, so a broken row is counted, not refused."""
        picks, names = self._layout.picks, self._layout.names
        rows = rows.filter(FIELDS.list.join("") != "").with_columns(
            **{role: pl.lit("") for role in ("visitor", "weight", "date", "time") if role not in picks},
            **{role: FIELDS.list.get(at, null_on_oob=True) for role, at in picks.items()},
        )
        self._rows += rows.height
        too_wide = FIELDS.list.slice(max(len(names), len(picks))).list.join("") != ""
        reasons: dict[str, pl.Expr] = {
            "code fence": TEXT.str.contains(f"^{FENCE}$"),
            "repeated header": FIELDS.eq(names) if len(names) > 1 else pl.lit(False),
            "row with too few or too many fields|rows with too few or too many fields": (
                pl.any_horizontal(pl.col(*picks).is_null()) | too_wide
            ),
            "empty query|empty queries": QUERY.str.strip_chars().is_in(["", "-"]),
            "overlong row": pl.any_horizontal(pl.col("query", "visitor").str.len_chars() > MAX_LABEL_LENGTH),
            "query that is not UTF-8|queries that are not UTF-8": QUERY.str.contains("\ufffd", literal=True),
        }
        for reason, applies in reasons.items():
            before, rows = rows.height, rows.filter(~applies)
            self._skipped[reason] += before - rows.height
        return rows
