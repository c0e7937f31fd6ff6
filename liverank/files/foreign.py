"""Formats that would pass for a table of links, and give wrong ranks, unless they were refused by name."""

import re

from liverank.files.source import FileError

BINARY_FORMATS = {
    rb"BZh\d1AY|\xfd7zXZ": "a bzip2 or xz archive",
    rb"%PDF-": "a PDF document",
    rb"(?!\xff\xfe|\xfe\xff)[^\0]*\0": "binary data",
}
TEXT_FORMATS = {
    r'\A\s*(\{\s*"[^"\n]*"\s*:|\[\s*[\[{]|\[\s*"[^"\n]*"\s*,)': "JSON or JSON Lines",
    r"\A\s*<(\?xml|!doctype|html|graphml|gexf|urlset)\b": "XML or HTML",
    r"\AWARC/\d": "a WARC file",
    r"\A%%MatrixMarket": "a Matrix Market file",
    r"^\*vertices\s+\d": "a Pajek file",
    r"^\s*(strict )?(di)?graph\b[^\n,;\t]*\s[\[{]": "a DOT or GML file",
    r"\A\S+ \S+ \S+ \[\d\d/\w{3}/\d{4}:": "an access log",
}
# These are tables, so a user who names the columns can still read them as they stand.
TABLE_FORMATS = {
    r"^\S+ \S+ \{'\w+': ": "a NetworkX file with attribute dictionaries",
}


def refuse_binary(start: bytes) -> None:
    for pattern, name in BINARY_FORMATS.items():
        if re.match(pattern, start):
            raise _refusal(name)


def refuse_foreign_text(start: str, *, columns_chosen: bool) -> None:
    for pattern, name in (TEXT_FORMATS if columns_chosen else TEXT_FORMATS | TABLE_FORMATS).items():
        if re.search(pattern, start, re.IGNORECASE | re.MULTILINE):
            raise _refusal(name)


def _refusal(name: str) -> FileError:
    return FileError(f"this looks like {name}, which cannot be read here; give a plain table as UTF-8 text or Parquet")
