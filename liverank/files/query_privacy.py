"""Whether a query log without a visitor column is about nobody, as it must be for its queries to be public.

No list could hold every name for a column of people, so a column passes only if it is known to be something else.
"""

import re
from collections.abc import Sequence

from liverank.files.dialect import Dialect
from liverank.files.edge_header import key
from liverank.files.query_layout import KNOWN_NAMES, QueryLayout
from liverank.files.source import FileError

_IMPERSONAL = re.compile(
    r"(avg|average|total|unique|monthly|num|numberof)*"
    r"(clicks|ctr|clickthroughrate|position|rank|cpc|cost|competition|difficulty|conversions|conversionrate|revenue"
    r"|results?(count)?|searches|users|visitors|sessions|visits|views|pageviews|exits|share|percent(age)?|trend|change)"
    r"|country(code)?|region|market|lang(uage)?|locale|currency|device(type|category)?|platform|browser|(search)?engine"
    r"|category|topic|(match|search)type|(isimplicit|search)?intent|campaign|adgroup|landingpage"
    r"|year|quarter|month|week|hour|(query|search|keyword|row)(id|hash)|"
    + "|".join(pattern for role, patterns in KNOWN_NAMES.items() if role != "visitor" for pattern in patterns)
)


def check_names_nobody(layout: QueryLayout, first_lines: Sequence[str]) -> None:
    if layout.separator is None:
        return
    rows = [row for row in Dialect(layout.separator).split(first_lines[layout.header_line :]) if any(row)]
    for at, name in enumerate(layout.names):
        values = [row[at] for row in rows if at < len(row)]
        if not (_IMPERSONAL.fullmatch(re.sub(r"\(.*\)|%", "", key(name))) or _is_padding_or_index(name, values)):
            raise FileError(
                f"column {repr(name) if name else at + 1} may name people, whose searches must not be suggested to "
                "others; call it 'visitor' if it does, or else remove it"
            )


def _is_padding_or_index(name: str, values: list[str]) -> bool:
    """As spreadsheets and pandas add them."""
    if not name and not any(values):
        return True
    is_counting = any(values == [str(first + row) for row in range(len(values))] for first in (0, 1))
    return is_counting and key(name) in ("", "#", "id", "no", "row", "index", "unnamed0")
