"""The quick way through a batch of text that has nothing to unquote, trim, skip or refuse."""

from collections.abc import Mapping

import polars as pl

from liverank.files.dialect import SPACES, Dialect


def plain_rows(
    text: str, dialect: Dialect, width: int, picks: Mapping[str, int], header: list[str] | None
) -> pl.DataFrame | None:
    """The picked columns, with a row for each line. None wherever the general way could give anything else."""
    spaced = dialect.separator == SPACES
    if '"' in text or (spaced and "\t" in text) or width <= max(picks.values()):
        return None
    names = [str(index) for index in range(width)]
    try:
        # The added header also keeps polars from decompressing text that starts like an archive.
        data = dialect.separator.join(names).encode() + b"\n" + text.encode()
        rows = pl.read_csv(data, separator=dialect.separator, quote_char=None, infer_schema=False)
    except (UnicodeEncodeError, pl.exceptions.PolarsError):
        return None
    first = pl.first()
    doubts = [first.str.starts_with("#"), first.str.starts_with("%"), first == header[0] if header else pl.lit(False)]
    for column in map(pl.nth, range(width) if spaced else {0, *picks.values()}):
        doubts += [column.is_null(), column.str.strip_chars().str.len_bytes() != column.str.len_bytes()]
    if rows.height != text.count("\n") or rows.select(pl.any_horizontal(doubt.any() for doubt in doubts)).item():
        return None
    return rows.select(**{role: pl.nth(index) for role, index in picks.items()})
