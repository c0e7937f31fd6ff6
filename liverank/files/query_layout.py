"""Whether a text is a query log, and where its columns are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from liverank.files.dialect import MAX_TITLE_ROWS, Dialect
from liverank.files.edge_header import NUMBER, key, names_both_ends
from liverank.files.separator import SEPARATORS
from liverank.files.source import FileError

_PERSON = "visitor|user|anon|anonymous|client|customer|member|account|person"
# For each role, the closest names come first.
KNOWN_NAMES = {
    "query": ("(search|top)?quer(y|ies)(text|string)?", "search(term|phrase|text|string)s?", "keywords?|q|term|search"),
    "weight": (
        "(search|query)?(count|frequency|freq|volume)|(total|num|numberof)?searches|weight",
        "impressions|popularity(score)?|score|hits|total|times|cnt|n",
    ),
    "visitor": (
        f"({_PERSON})(pseudo)?(id|name|hash|key|uuid)?|uid|login|email",
        f"({_PERSON}|remote)?(ip|ipaddr|ipaddress|addr)",
        "(session|cookie)(id)?|deviceid",
    ),
    "date": ("date|day",),
    "time": ("(query|search|event)?(time|timestamp|datetime)|(created|searched)at|ts",),
}
MIN_LINES_TO_TELL = 3


@dataclass(frozen=True)
class QueryLayout:
    separator: str | None = None  # None: a whole line is a query
    picks: dict[str, int] = field(default_factory=lambda: {"query": 0})
    names: list[str] = field(default_factory=list)
    header_line: int = 0
    unit = "line"


def query_columns(names: Sequence[str]) -> dict[str, int]:
    picks = {}
    for role, patterns in KNOWN_NAMES.items():
        found = (at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, key(name)))
        if (at := next(found, None)) is not None:
            picks[role] = at
    return picks


def is_query_header(names: Sequence[str]) -> bool:
    """A word such as `search` may as well be a page, so it needs another known name beside it."""
    picks = query_columns(names)
    if "query" not in picks or names_both_ends(names):
        return False
    is_clear = re.fullmatch("|".join(KNOWN_NAMES["query"][:2]), key(names[picks["query"]]))
    return bool(is_clear or len(picks) > 1) and not any(NUMBER.fullmatch(name) for name in names)


def layout_of(lines: list[str]) -> QueryLayout:
    layout = headed_layout(lines) or _counted_layout(lines) or QueryLayout()
    # Read as whole lines, the other fields, which may name people, would be offered as suggestions.
    if layout.separator is None and _has_columns(lines[layout.header_line :]):
        raise FileError("has several columns; start it with a header that names 'query' and any 'count', 'visitor'")
    return layout


def headed_layout(lines: list[str]) -> QueryLayout | None:
    """The layout that a header gives. A title such as `Search terms` yields to a wider header below it."""
    layouts = (layout for separator in SEPARATORS for layout in _headers(lines[:MAX_TITLE_ROWS], separator))
    return max(layouts, key=lambda layout: (len(layout.picks), len(layout.names)), default=None)


def _headers(lines: list[str], separator: str) -> Iterator[QueryLayout]:
    """Only titles may stand above a header: rows with fewer fields."""
    widest = 0
    for line, names in enumerate(Dialect(separator).split(lines), 1):
        filled = sum(map(bool, names))
        if filled > widest and is_query_header(names):
            yield QueryLayout(separator if len(names) > 1 else None, query_columns(names), names, line)
        widest = widest if lines[line - 1].startswith("#") else max(widest, filled)


def _counted_layout(lines: list[str]) -> QueryLayout | None:
    """A query and its count on every line. A number before the query may as well be a visitor's."""
    for separator, rows in _splits(lines).items():
        if rows and all(len(row) == 2 and NUMBER.fullmatch(row[1]) for row in rows):
            return QueryLayout(separator, {"query": 0, "weight": 1})
    return None


def _has_columns(lines: list[str]) -> bool:
    splits = _splits(lines).values()
    return any(len(rows) > 1 and sum(len(row) > 1 for row in rows) > 0.9 * len(rows) for rows in splits)


def _splits(lines: list[str]) -> dict[str, list[list[str]]]:
    return {separator: Dialect(separator).split([line for line in lines if line.strip()]) for separator in SEPARATORS}


def is_list_of_queries(lines: list[str]) -> bool:
    """Whether these are phrases of uneven length, or lone words, which no edge list could be even with a bad row."""
    lines = [line for line in lines if line.strip() and line.lstrip()[0] not in "#%"]
    phrases = [line.split() for line in lines if re.search(r"[^\W\d_]{2}", line) and not re.search(r'[\t,;|"/_]', line)]
    if len(lines) < MIN_LINES_TO_TELL or len(phrases) < 0.8 * len(lines):
        return False
    widths = Counter(2 if len(words) > 2 and NUMBER.fullmatch(words[2]) else len(words) for words in phrases)
    width, count = widths.most_common(1)[0]
    return (width == 1 or count <= 0.65 * len(phrases)) and not _is_adjacency_list(phrases)


def _is_adjacency_list(rows: list[list[str]]) -> bool:
    heads, rest = {row[0] for row in rows}, [word for row in rows for word in row[1:]]
    return len(heads) == len(rows) and sum(word in heads for word in rest) > len(rest) / 2
