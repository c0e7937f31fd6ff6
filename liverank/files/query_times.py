"""The times in a query log: ISO 8601, Unix time, or a date as a spreadsheet writes it."""

import polars as pl

from liverank.events import parse_time_ms
from liverank.files.source import FileError

_LOCAL = r"^(?<day>\d\d?[/. -]\w{1,9}[/. -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4}),? *(?<clock>.*)$"
_DAY_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y")
_CLOCK_FORMATS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")


class Times:
    """Reads a log's batches in order, so that a `31/01/2024` settles the `01/02/2024` beside it and after it."""

    def __init__(self) -> None:
        self._day_formats = list(_DAY_FORMATS)

    def of(self, rows: pl.DataFrame) -> pl.Series:
        """Milliseconds, from the columns `date` and `time`. Null where both are empty."""
        date, time = pl.col("date"), pl.col("time")
        is_time_of_day = time.str.contains(r"^(?:\d\d?:|$)")
        written = pl.when(is_time_of_day).then((date + " " + time).str.strip_chars()).otherwise(time)
        times = rows.select("line", time=written.str.replace(r"^(\d{4})/(\d\d)/", "$1-$2-"))
        distinct = times.unique("time", keep="first", maintain_order=True)
        parsed = list(map(_time_ms, distinct["line"], self._as_iso(distinct["time"])))
        time_ms = times["time"].replace_strict(distinct["time"], parsed, return_dtype=pl.Int64)
        return time_ms.cast(pl.Int64).alias("time_ms")

    def _as_iso(self, texts: pl.Series) -> pl.Series:
        """Leaves as they are those that could be read in two ways, or in none."""
        day, clock = texts.str.extract_groups(_LOCAL).struct.unnest()
        if not day.count():
            return texts
        readings = {form: day.str.to_date(form, strict=False) for form in self._day_formats}
        self._day_formats = [form for form, days in readings.items() if days.count() == day.count()]
        if not self._day_formats:
            return texts
        first, last = readings[self._day_formats[0]], readings[self._day_formats[-1]]
        clocks = (clock.replace("", "0:00").str.to_time(form, strict=False) for form in _CLOCK_FORMATS)
        iso = pl.when(first == last).then(pl.format("{}T{}", pl.lit(first), pl.coalesce(*clocks)))
        return pl.select(iso.fill_null(texts)).to_series()


def _time_ms(line: int, text: str) -> int | None:
    is_unix = len(text) > len("20270102") and text.replace(".", "", 1).isdecimal()
    try:
        return parse_time_ms(float(text) if is_unix else text.removesuffix(" UTC")) if text else None
    except ValueError as error:
        raise FileError(f"line {line}: {error}; write it as 2024-01-31 or 2024-01-31T10:00:00Z") from None
