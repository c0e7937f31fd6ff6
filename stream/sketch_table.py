"""Decides what to write to one table of sketches, from what Redis was last seen to hold.

No epoch is needed: sketches that have read a partition up to some offset are right for that offset, whoever has them.
"""

from liverank.codec import encode
from liverank.view.sketch_tables import Packable, SketchHeader, decode_sketch_header
from liverank.view.store import Write


class SketchTable:
    def __init__(self, key: str, sketches: Packable) -> None:
        self.key = key
        self._sketches = sketches
        self._written: bytes | None = None
        self._written_for: tuple[str, int] | None = None

    def write_over(self, stored: bytes | None, instance: str, offset: int) -> Write | None:
        is_own = stored is not None and stored == self._written
        if is_own and (instance, offset) == self._written_for:
            return None
        old = decode_sketch_header(stored) if stored else None
        if old and old.offset > offset:
            return None
        fields, description, whole = self._sketches.pack(not is_own)
        self._written = encode(SketchHeader(instance, old.sequence + 1 if old else 0, offset, description))
        self._written_for = instance, offset
        return Write(self.key, stored, self._written, fields, whole)
