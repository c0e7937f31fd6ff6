"""Packs a partition's names into the one table that both layers share.

Whichever has read further writes. Any edition has all the names that are needed up to its `through`, so a writer that
meets another edition may replace it. It notes its `through` even with no new name: a page may have come back whose name
it never dropped, and a writer that did drop it must then leave the table alone.
"""

import numpy as np

from liverank.arrays import Longs
from liverank.codec import encode
from liverank.naming import Naming
from liverank.view.buckets import Buckets, cut_fields
from liverank.view.layout import Field, buckets_of
from liverank.view.name_layout import MOST_NAMES_PER_BUCKET, NamesHeader, decode_names_header, pack_bucket
from liverank.view.store import Write


class NamePacker:
    def __init__(self, key: str, names: Naming) -> None:
        self.key = key
        self._names = names
        self._buckets = Buckets(MOST_NAMES_PER_BUCKET)
        self._bucketed = 0

    def write_over(self, stored: bytes | None) -> Write | None:
        """What brings the table with this header up to date, if it is behind."""
        names = self._names
        old = decode_names_header(stored) if stored else None
        if old and (old.through, old.edition) >= (names.through, names.edition):
            return None
        if self._bucketed < len(names):
            self._buckets.add(np.arange(self._bucketed, len(names)), names.ids)
            self._bucketed = len(names)
        bits = self._buckets.bits
        header = encode(NamesHeader(bits, len(names), names.through, names.edition))
        if old is None or (old.bits, old.edition) != (bits, names.edition):
            return Write(self.key, stored, header, self._fields(np.arange(1 << bits)), True)
        fields = self._fields(np.unique(buckets_of(names.ids[old.count :], bits))) if old.count < len(names) else {}
        return Write(self.key, stored, header, fields, False)

    def _fields(self, changed: Longs) -> dict[Field, bytes]:
        members, starts = self._buckets.members(changed)
        text, text_starts = self._names.texts(members)
        plain = cut_fields(text.tobytes(), changed, text_starts[starts])
        return {bucket: pack_bucket(names) for bucket, names in plain.items()}
