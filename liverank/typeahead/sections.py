"""Builds an index: the map files each suggestion under its keys, and the reduce packs one section."""

from bisect import bisect_left
from collections.abc import Iterator
from io import BytesIO
from itertools import chain

import numpy as np
import polars as pl

from liverank.arrays import Ints
from liverank.codec import encode
from liverank.typeahead.keys import MAX_KEYS, Kind, keys_of
from liverank.typeahead.layout import (
    BLOCK_KEYS,
    COMMON_KEYS,
    LAST,
    MAX_LIMIT,
    SIEVED_LENGTHS,
    Directory,
    block_field,
    compress,
    list_field,
    section_of,
)
from liverank.typeahead.rules import Filter
from liverank.typeahead.sieve import Sieve, hashes_of

_MAX_LETTERS = 48  # that a typo is compared with at one place: the most usual ones there
SUGGESTIONS = {"text": pl.String, "weight": pl.Float64}
_ENTRIES = {"key": pl.String, **SUGGESTIONS}


def pack_table(table: pl.DataFrame) -> bytes:
    packed = BytesIO()
    table.write_ipc(packed, compression="zstd")
    return packed.getvalue()


def unpack_table(packed: bytes) -> pl.DataFrame:
    return pl.read_ipc(BytesIO(packed))


def file_suggestions(kind: Kind, suggestions: pl.DataFrame, hidden: Filter, sections: int) -> list[bytes]:
    """For each section, a packed table of its keys, each with its suggestion's text and weight."""
    keys = [[] if hidden.has_rules and hidden.hides(t) else keys_of(kind, t) for t in suggestions["text"].to_list()]
    rows = np.repeat(np.arange(len(keys)), list(map(len, keys)))
    entries = suggestions.select("text", pl.col("weight").round_sig_figs(6))[rows]
    entries.insert_column(0, pl.Series("key", list(chain.from_iterable(keys)), pl.String))
    filed = [[pl.DataFrame(schema=_ENTRIES)] for _ in range(sections)]
    for (first,), group in entries.group_by(pl.col("key").str.head(1).alias("first")):
        filed[section_of(first, sections)].append(group.select(*_ENTRIES))
    return [pack_table(pl.concat(tables, rechunk=True)) for tables in filed]


class Section:
    def __init__(self, number: int, filed: list[bytes]) -> None:
        self._number = number
        entries = pl.concat([pl.DataFrame(schema=_ENTRIES), *map(unpack_table, filed)], rechunk=True).sort(
            "weight", "text", descending=[True, False]
        )
        line = pl.concat_str("weight", "text", separator="\t")
        entries = entries.select("key", line=line, place=pl.col("text").rle_id())
        self._lines: list[str] = entries.filter(pl.col("place").is_first_distinct())["line"].to_list()  # by place
        self._entries = entries.sort("key")
        self._keys: list[str] = self._entries["key"].to_list()
        self._places: Ints = self._entries["place"].to_numpy()
        self._common: dict[str, str] = {}

    def fields(self) -> Iterator[tuple[str, bytes]]:
        yield from self._blocks()
        yield from self._lists("", 0, len(self._keys))
        yield str(self._number), compress(encode(self._directory()))

    def _directory(self) -> Directory:
        keys, starts = self._entries["key"], []
        for length in SIEVED_LENGTHS:
            keys = keys.filter(keys.str.len_chars() >= length)
            heads = keys.str.head(length)
            starts.append(hashes_of(heads.filter(heads.ne_missing(heads.shift())).to_list()))
        shortened = hashes_of(prefix[:at] + prefix[at + 1 :] for prefix in self._common for at in range(len(prefix)))
        return Directory(tuple(self._keys[::BLOCK_KEYS]), self._common, Sieve.of(np.concatenate(starts), 1), shortened)

    def _blocks(self) -> Iterator[tuple[str, bytes]]:
        rows = self._entries.select(
            block=pl.int_range(pl.len()) // BLOCK_KEYS, row=pl.format("\n{}\t{}", "key", "line")
        )
        for number, block in rows.group_by("block").agg(pl.col("row").str.join("")).iter_rows():
            yield block_field(self._number, number), compress(block.encode())

    def _lists(self, prefix: str, start: int, end: int) -> Iterator[tuple[str, bytes]]:
        """The lists of a common prefix and of those below it."""
        branches = sorted(self._branches(prefix, start, end), key=lambda branch: -len(branch[1]))
        common = [(letter, rows) for letter, rows in branches if len(rows) > COMMON_KEYS]
        letters = "".join(letter for letter, _ in branches[:_MAX_LETTERS])
        if prefix and common and len(common[0][1]) == end - start:
            self._common[prefix] = letters
        else:
            self._common[prefix] = f"{letters[: len(common)]}\t{letters[len(common) :]}"
            lines = [self._lines[place] + "\n" for place in self._best(start, end)]
            yield list_field(self._number, prefix), compress("".join(lines).encode())
        for letter, rows in common:
            yield from self._lists(prefix + letter, rows.start, rows.stop)

    def _best(self, start: int, end: int) -> list[int]:
        """A suggestion may be there under several of its keys."""
        places, enough = self._places[start:end], MAX_LIMIT * MAX_KEYS
        places = np.sort(np.partition(places, enough)[:enough] if len(places) > enough else places)
        best: list[int] = places[:1].tolist() + places[1:][places[1:] != places[:-1]][: MAX_LIMIT - 1].tolist()
        return best

    def _branches(self, prefix: str, start: int, end: int) -> Iterator[tuple[str, range]]:
        """Each character that follows the prefix, with the rows of the keys in which it does."""
        keys = self._keys
        start = bisect_left(keys, prefix + "\0", start, end)
        while start < end:
            letter = keys[start][len(prefix)]
            stop = bisect_left(keys, prefix + letter + LAST, start + 1, end)
            yield letter, range(start, stop)
            start = stop
