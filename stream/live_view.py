"""Decides what to write to one partition's tables in Redis, from what they were last seen to hold."""

from msgspec.structs import replace

from liverank.codec import encode
from liverank.view.layout import Keys, LiveHeader, decode_live_header
from liverank.view.name_packer import NamePacker
from liverank.view.rank_packer import RankPacker
from liverank.view.sketch_tables import LINKS
from liverank.view.store import Write
from stream.live_shard import LiveShard
from stream.sketch_table import SketchTable


class LiveView:
    def __init__(self, shard: LiveShard, keys: Keys) -> None:
        self.shard = shard
        self._deferred = False
        self._ranks = RankPacker(shard.partition)
        self._names = NamePacker(keys.names(shard.number), shard.partition.names)
        self._key = keys.live(shard.number)
        self._links = SketchTable(keys.sketches(LINKS, shard.number), shard.partition.links)
        self.stored: dict[str, bytes | None] = dict.fromkeys((self._names.key, self._links.key, self._key))
        self._written: bytes | None = None

    @property
    def deferred(self) -> bool:
        return self._deferred and self.shard.can_publish

    def writes(self, instance: str, ignored_move: float) -> list[Write]:
        """Ranks last, so that a reader who finds a rank finds its name. Link sketches wait with the small moves."""
        if not self.shard.can_publish:
            return []
        offset = self.shard.partition.offset
        names = self._names.write_over(self.stored[self._names.key])
        links = None if ignored_move else self._links.write_over(self.stored[self._links.key], instance, offset)
        writes = names, links, self._ranks_write(instance, ignored_move)
        self._deferred = self._deferred or bool(ignored_move)
        return [write for write in writes if write]

    def _ranks_write(self, instance: str, ignored_move: float) -> Write | None:
        shard, stored, offsets = self.shard, self.stored[self._key], self.shard.offsets()
        old = decode_live_header(stored) if stored else None
        self._deferred = False
        if old and old.epoch > shard.epoch:
            shard.superseded = True
            return None
        if old and any(offset < shown for offset, shown in zip(offsets, old.offsets, strict=True)):
            return None  # answers never go back in time, so a recovering shard is silent until it has caught up
        # A header other than the last one written means that a write was lost, or that Redis was.
        packed = self._ranks.pack(stored is None or stored != self._written, ignored_move)
        self._deferred = packed.deferred
        figures = (packed.summary, shard.outflow.residual(), packed.drift, shard.exchanged())
        header = LiveHeader(instance, shard.epoch, old.sequence if old else 0, offsets, *figures)
        if header == old and not packed.fields:
            return None
        self._written = encode(replace(header, sequence=header.sequence + 1))
        return Write(self._key, stored, self._written, packed.fields, packed.whole)
