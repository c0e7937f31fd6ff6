"""Web servers' access logs, in the combined or the common format, as visits."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from liverank.events import now_ms
from liverank.files.account import skipped_note
from liverank.files.canonical import canonical_names
from liverank.files.dialect import TEXT, numbered_lines
from liverank.files.source import FileError, Source
from liverank.limits import MAX_FUTURE_MS, MAX_LABEL_LENGTH, MAX_NAME_LENGTH
from liverank.sketches.layout import DAY_MS, RETENTION_MS
from liverank.web.domains import host_and_port
from liverank.web.urls import absolute
from liverank.wording import counted

BATCH_CHARACTERS = 8 * 2**20
LOOKS_LIKE_REQUEST = re.compile(r'^\S+ \S+ .*\[\d\d?/\w{3}/\d{4}:[^\]]*\] "')

_QUOTED = r'(?:[^"\\]|\\.)*'
_LINE = (
    r"^\s*(?:(?<host>[\w.-]*[a-zA-Z][\w.-]*):\d+ )?(?<client>[^ ,]+)(?:, ?[^ ,]+)* [^\[]*\[(?<time>[^\]]*)\] "
    rf'"(?<request>{_QUOTED})" (?<status>[0-9]{{3}}) [^ ]+(?: "{_QUOTED}" "(?<agent>{_QUOTED})"|\s*$)'
)
_ASSET = (
    r"(?i)^[^?]*\.(?:css|m?js|map|json|xml|rss|atom|webmanifest|wasm|swf|png|jpe?g|gif|svg|ico|webp|avif|bmp|tiff?"
    r"|woff2?|[ot]tf|eot|mp[34]|m4[asv]|m3u8|webm|og[gv]|wav|mov|avi|flv|zip|t?gz|tar|bz2|xz|jar|deb|rpm|gem|exe|dmg)"
    r"(?:[?;]|$)|^/(?:robots|ads|humans)\.txt|^/\.well-known/"
)
# Browsers start their names with Mozilla or Opera, and programs that borrow that mostly add what they are.
_BROWSER = r"^(?:Mozilla|Opera|Lynx|E?Links|w3m|Dillo|UCWEB|Nokia|BlackBerry|SAMSUNG)"
_ROBOT = (
    r"(?i)(?:^|[^u])bot|crawl|spider|slurp|archiver|feed|rss|fetch|scan|monitor|preview|headless|phantomjs|lighthouse"
    r"|https?://|@"
)
_UNREADABLE = "cut-off or unreadable line"
_AGENT, _PATH, _STATUS = pl.col("agent"), pl.col("path"), pl.col("status")


class AccessLog:
    def __init__(self, source: Source, site: str | None) -> None:
        if site is None:
            raise FileError("an access log does not name its site; pass it, as in --site https://example.org")
        home = absolute("about:blank", site)
        if home is None:
            raise FileError(f"--site must be an http or https URL such as https://example.org, not {site!r}")
        self._source, self._scheme, self._host = source, home.partition(":")[0], host_and_port(home)
        self._lines = self._visits = self._old = 0
        self._skipped: Counter[str] = Counter()

    def batches(self) -> Iterator[pl.DataFrame]:
        """`time_ms`, `page`, `visitor` and `segment` of each visit, in the file's order."""
        for piece in self._source.text(BATCH_CHARACTERS, errors="replace"):
            lines = numbered_lines(piece, 1).filter(TEXT.str.contains(r"\S"))
            self._lines += lines.height
            requests = _requests(lines.lazy()).with_columns(reason=_reason()).collect()
            self._skipped.update(dict(requests["reason"].drop_nulls().value_counts(sort=True).iter_rows()))
            visits = self._as_visits(requests.filter(pl.col("reason").is_null()))
            self._visits += visits.height
            self._old += int((visits["time_ms"] < now_ms() - RETENTION_MS).sum())
            yield visits
        if self._lines and self._skipped[_UNREADABLE] == self._lines:
            raise FileError("no line is in the combined or the common log format")

    def account(self) -> str:
        totals = f"{counted(self._lines, 'line')} read, {counted(self._visits, 'visit')} kept"
        days = RETENTION_MS // DAY_MS
        old = f"{counted(self._old, 'old visit')} will count only while the graph has no traffic {days} days newer"
        return "; ".join(filter(None, [totals, skipped_note(self._skipped), old if self._old else ""]))

    def _as_visits(self, requests: pl.DataFrame) -> pl.DataFrame:
        # Servers write a quote, a backslash or a byte beyond ASCII with a backslash.
        path = _PATH.str.replace_all(r"\\x([[:xdigit:]]{2})", "%$1").str.replace_all(r"\\(.)", "$1")
        mobile = _AGENT.str.contains("Mobi|Android|iPhone|iPad|Opera Mini")
        visits = requests.select(
            "time_ms",
            page=pl.concat_str(pl.lit(f"{self._scheme}://"), pl.col("host").fill_null(self._host), path),
            visitor="client",
            segment=pl.when(mobile).then(pl.lit("mobile")).when(~mobile).then(pl.lit("desktop")).otherwise(pl.lit("")),
        )
        return visits.with_columns(page=canonical_names(visits["page"]))


def _requests(lines: pl.LazyFrame) -> pl.LazyFrame:
    time = pl.col("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="ms", strict=False)
    return (
        lines.select(TEXT.str.extract_groups(_LINE))
        .unnest("text")
        .with_columns(pl.col("request").str.splitn(" ", 3).struct.rename_fields(["method", "path", "protocol"]))
        .unnest("request")
        .with_columns(_STATUS.cast(pl.Int16), time_ms=time.dt.epoch("ms"))
    )


def _reason() -> pl.Expr:
    """Why a line is not a visit, as the account words it, or null."""
    time_ms = pl.col("time_ms")
    # Percent-encoding may triple a path.
    too_long = (_PATH.str.len_bytes() > MAX_NAME_LENGTH // 4) | (pl.col("client").str.len_bytes() > MAX_LABEL_LENGTH)
    reasons = {
        _UNREADABLE: time_ms.is_null() | too_long,
        "line without a client|lines without a client": pl.col("client") == "-",
        "line with an impossible time|lines with impossible times": ~time_ms.is_between(0, now_ms() + MAX_FUTURE_MS),
        "error": _STATUS >= 400,
        "redirect": (_STATUS >= 300) & (_STATUS != 304),
        "asset": _PATH.str.contains(_ASSET),
        "request by a bot|requests by bots": ~_AGENT.str.contains(_BROWSER) | _AGENT.str.contains(_ROBOT),
        "other request": (pl.col("method") != "GET") | (_STATUS < 200) | ~_PATH.fill_null("").str.starts_with("/"),
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())
