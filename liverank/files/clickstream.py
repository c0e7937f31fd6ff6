"""Wikipedia's clickstream: previous page, current page, type and count, with no header and no quoting."""

import re
from collections.abc import Sequence

from liverank.files.header import Row

COLUMNS = {"source": 0, "target": 1, "type": 2, "weight": 3}
TYPES = ("link", "external", "other", "redlink")
_LINE = re.compile(rf"[^\t]+\t[^\t]+\t(?:{'|'.join(TYPES)})\t\d+")
_HAS_TWO_PAGES = re.compile(r"(?!prev\t)[^\t]*\t[^\t]")  # unlike a header, a title or a total
_ARRIVAL = re.compile(r"other-(search|empty|internal|external|other|google|wikipedia)")
_LINES_TO_TRY = 50


def is_raw_clickstream(text: str) -> bool:
    """As it is published, where a title may begin with a quote or a `%`."""
    lines = [line for line in text.split("\n", _LINES_TO_TRY)[:-1] if _HAS_TWO_PAGES.match(line)]
    titles = (title for line in lines for title in line.split("\t"))
    return bool(lines) and all(map(_LINE.fullmatch, lines)) and not any('"""' in title for title in titles)


def is_clickstream(names: list[str] | None, sample: list[Row]) -> bool:
    """Also after a spreadsheet has saved it with another separator, or someone has named its columns."""
    rows = [row.fields for row in sample if any(row.fields[1:2])]
    if not rows or any(len(row) < 4 or any(row[4:]) for row in rows):
        return False
    has_arrivals = any(_ARRIVAL.fullmatch(row[0]) for row in rows)
    has_types = all(row[2].casefold() in TYPES for row in rows)
    return has_arrivals or (has_types and (names is None or is_clickstream_header(names)))


def is_clickstream_header(names: Sequence[str]) -> bool:
    return bool(re.fullmatch(r"prev\w*,curr\w*,type,\w+,*", ",".join(names), re.IGNORECASE))
