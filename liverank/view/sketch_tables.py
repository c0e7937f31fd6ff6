"""How the speed layer's sketches stand in Redis: for each kind, one table a partition, merged when read."""

from typing import NamedTuple, Protocol

from liverank.codec import Decoder, Record
from liverank.view.layout import Field

# The kinds of table.
LINKS = "links"
TRAFFIC = "traffic"
QUERIES = "queries"


class Fields(NamedTuple):
    """What has changed in a table since the last call of `pack`."""

    fields: dict[Field, bytes]  # an empty value deletes the field
    description: bytes  # what readers need to know before they choose fields
    whole: bool  # if so, these are all the fields


class Packable(Protocol):
    def pack(self, whole: bool) -> Fields: ...


class SketchHeader(Record):
    instance: str  # the run of Redis that this was written to
    sequence: int
    offset: int  # how far the table reflects its partition of the log, or of the traffic topic
    description: bytes


decode_sketch_header = Decoder[SketchHeader](SketchHeader)
