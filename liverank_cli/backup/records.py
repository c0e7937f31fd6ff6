"""What a backup holds. None of it names an offset, so nothing sent after a restore is taken for a repeat."""

from batch.suggest.sources import Saved as SavedQueryCounts
from liverank.codec import Decoder, Record
from liverank.graph.admission import Versions
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.names import Names
from liverank.sketches.links import SavedLinks
from stream.traffic_shard import Snapshot


class Head(Record):
    graph: str
    made_ms: int
    model: Model
    partitions: int
    event_partitions: int
    links: int
    left_out: list[str]  # in words for the user


class NamesPart(Record, tag=1):
    names: Names


class ChangesPart(Record, tag=2):
    """Links and declarations."""

    changes: Changes


class State(Record, tag=3):
    """The rest of one partition."""

    clock_ms: int
    versions: Versions
    links: SavedLinks
    traffic: Snapshot | None
    counts: SavedQueryCounts | None


class TopicPart(Record):
    """Records that move as they are."""

    topic: str  # without the graph's prefix
    partition: int
    values: list[bytes]


decode_head = Decoder[Head](Head)
decode_part = Decoder[NamesPart | ChangesPart | State](NamesPart | ChangesPart | State)
decode_topic_part = Decoder[TopicPart](TopicPart)
