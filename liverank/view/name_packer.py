"""Packs a partition's names into the one table that both layers share. Whichever is ahead adds what it has."""

import numpy as np

from liverank.codec import encode
from liverank.graph.name_table import NameTable
from liverank.view.buckets import Buckets, cut_fields
from liverank.view.layout import NamesHeader, buckets_of, decode_names_header
from liverank.view.store import Write


class NamePacker:
    def __init__(self, key: str, names: NameTable) -> None:
        self.key = key
        self._names = names
        self._buckets = Buckets()
        self._bucketed = 0

    def write_over(self, stored: bytes | None) -> Write | None:
        """What brings the table with this header up to date, if it is behind."""
        names, buckets = self._names, self._buckets
        old = decode_names_header(stored) if stored else None
        if old and old.count >= len(names):
            return None
        buckets.add(np.arange(self._bucketed, len(names)), names.ids)
        self._bucketed = len(names)
        whole = old is None or old.bits != buckets.bits
        changed = np.unique(buckets_of(names.ids[old.count :], old.bits)) if old and not whole else buckets.all()
        members, starts = buckets.members(changed)
        text, text_starts = names.texts(members)
        fields = cut_fields(text.tobytes(), changed, text_starts[starts])
        return Write(self.key, stored, encode(NamesHeader(buckets.bits, len(names))), fields, whole)
