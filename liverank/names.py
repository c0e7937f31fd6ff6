"""A page's canonical name, the id that follows from it, and the partition that follows from the id."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ada_url import normalize_url
from xxhash import xxh3_64_intdigest

from liverank.arrays import Bytes, Ids, Longs, rows_by_group

URL_PATTERN = r"(?i)^[\x00-\x20]*https?:"
NAME_END = b"\xff"  # never occurs in UTF-8

_looks_like_url = re.compile(URL_PATTERN).match
_host = re.compile(r"https?://(?:[^/@]*@)?(\[[^\]/]*\]|[^/:]+)(?::\d+)?/").match


def canonical(name: str) -> str:
    """An http or https URL as the WHATWG rules write it, less its fragment. Any other name stays as it is."""
    if not _looks_like_url(name):
        return name
    try:
        return normalize_url(name).partition("#")[0]
    except ValueError:
        return name


def host_of(name: str) -> str:
    """The host in a canonical name, without its port. Empty if the name is not a URL."""
    return found[1] if (found := _host(name)) else ""


def page_id(name: str) -> int:
    """The id of a canonical name. Ids are stored, so this can never change."""
    return xxh3_64_intdigest(name.encode())


def page_ids(encoded_names: Sequence[bytes]) -> Ids:
    return np.fromiter(map(xxh3_64_intdigest, encoded_names), np.uint64, len(encoded_names))


def rows_by_partition(ids: Ids, partitions: int) -> list[Longs]:
    return rows_by_group(ids % np.uint64(partitions), partitions)


class Names(NamedTuple):
    """Ids with their names, which stand one after another in `text`, each closed by `NAME_END`."""

    ids: Ids
    text: Bytes

    @classmethod
    def of(cls, ids: Ids, encoded_names: Sequence[bytes]) -> "Names":
        return cls(ids, np.frombuffer(bytearray(NAME_END.join([*encoded_names, b""])), np.uint8))

    def ends(self) -> Longs:
        """Where in `text` each name ends, its closing byte included."""
        return np.flatnonzero(self.text == NAME_END[0]) + 1
