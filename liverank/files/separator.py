"""Which character separates a file's fields."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from liverank.files.dialect import COMMENT, FENCE, MAX_TITLE_ROWS, SAMPLE_LINES, SPACES, TEXT, Dialect, numbered_lines

SEPARATORS = ("\t", ";", ",", "|")  # ties go to the first: names and decimals hold commas more often than tabs
_SAMPLE_CHARACTERS = 2**18  # of a line


def declared_dialect(text: str) -> Dialect | None:
    """The separator that a first line such as `sep=;` names, as Excel reads it."""
    declaration = re.match(r'"?sep=([\t;,| ])"?[\t;,| ]*\n', text, re.IGNORECASE)
    return Dialect(declaration[1]) if declaration else None


def detect_dialect(text: str, is_header: Callable[[Sequence[str]], bool], *, spaces: bool) -> Dialect:
    """The separator that reveals a known header or pairs of URLs, or else the one that splits lines most evenly."""
    lines = _sample(text)
    splits = {separator: Dialect(separator).split(lines) for separator in (*SEPARATORS, SPACES)}
    for separator in SEPARATORS:
        if any(map(is_header, splits[separator][:MAX_TITLE_ROWS])) or _are_url_pairs(splits[separator]):
            return Dialect(separator)
    if spaces and (_are_url_pairs(splits[SPACES]) or _are_spaced_numbers(lines)):
        return Dialect(SPACES)
    evenness = {separator: _evenness(rows) for separator, rows in splits.items()}
    best = max(SEPARATORS, key=evenness.__getitem__)
    # Spaces are common inside names, so they separate only where nothing else does for most lines.
    by_spaces = evenness[best] <= 0.5 and evenness[SPACES] > evenness[best]
    if by_spaces and (spaces or is_header(splits[SPACES][0])):
        return Dialect(SPACES)
    return Dialect(best if evenness[best] else ",")


def _sample(text: str) -> list[str]:
    lines = (
        numbered_lines(text, 1).filter(~TEXT.str.contains(rf"^(?:{COMMENT}|{FENCE}|\s*)$"))["text"].head(SAMPLE_LINES)
    )
    lines = lines.str.head(_SAMPLE_CHARACTERS)
    unmarked = lines.filter(~lines.str.contains(r"^\s*[#%]"))
    return (unmarked if len(unmarked) else lines).to_list()


def _are_url_pairs(rows: list[list[str]]) -> bool:
    """Settles a file whose URLs all hold another separator, as in `;jsessionid=`."""
    return bool(rows) and all(sum(bool(re.match(r"https?://\S*$", field)) for field in row[:2]) == 2 for row in rows)


def _are_spaced_numbers(lines: list[str]) -> bool:
    """Numbers hold no spaces, so any tabs among them are just more space."""
    return all(re.fullmatch(r"[\d.\s]+", line) for line in lines) and any(re.search(r"\d +\d", line) for line in lines)


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that have the most common number of fields, counting only rows with several values."""
    widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
    return max(widths.values()) / len(rows) if widths else 0.0
