"""What a file holds, told by its start."""

import re
from typing import Literal

from liverank.files.access_log import LOOKS_LIKE_REQUEST
from liverank.files.parquet import is_parquet, parquet_table
from liverank.files.query_layout import headed_layout, is_list_of_queries
from liverank.files.source import Source
from liverank.files.web_graph import is_vertex_list

Format = Literal["edges", "screaming-frog", "clickstream", "vertices", "events", "warc", "access-log", "queries"]

_JSON = re.compile(r'(?:(?:#|//|```)[^\n]*\n)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_LINES_TO_TRY = 10  # a log that was cut by size starts in the middle of a line


def recognise(source: Source, *, is_edge_list: bool) -> Format | None:
    """None for a table of links, whose header and rows tell the rest.

    `is_edge_list` says that the user has described its columns, which settles any doubt.
    """
    if re.match(r"WARC/\d\.\d+\s", source.first_text):
        return "warc"
    if _JSON.match(source.first_text):
        return "events"
    if is_edge_list:
        return None
    if is_parquet(source.start):
        table = parquet_table(source.on_disk())
        rows = [table.names, *(row.fields for row in table.sample)]
        return "vertices" if is_vertex_list(list(map("\t".join, rows))) else None
    lines = source.first_lines
    if any(map(LOOKS_LIKE_REQUEST.match, lines[:_LINES_TO_TRY])):
        return "access-log"
    if any("\0" in line for line in lines):
        return None
    if is_vertex_list(lines):
        return "vertices"
    return "queries" if headed_layout(lines) or is_list_of_queries(lines) else None
