"""What live shards tell one another. A bundle of messages for one partition travels as one chunked record."""

from typing import NamedTuple

from liverank.arrays import Floats, Ids
from liverank.codec import Decoder, Record, check_rows


class Owner(NamedTuple):
    """A live shard, as the others know it."""

    epoch: int
    members: tuple[int, ...]  # its partitions


class Update(Record, tag=1):
    """All that the sender now gives each of these pages. Values are absolute, so a repeat does no harm."""

    sender: Owner
    receivers: tuple[int, ...]  # the partitions of the shard that it is meant for
    sequence: int
    log_offsets: list[int]  # every page that the sender's logs had linked to or let go of by here has been announced
    sent: float  # the size of all changes sent to these partitions in this epoch
    whole: bool  # if so, pages that are not listed get nothing
    ids: Ids
    values: Floats  # NaN where the sender no longer links to the page, which is not the same as giving it 0

    def __post_init__(self) -> None:
        check_rows(self.ids, self.values)


class Ask(Record, tag=2):
    """Asks whoever holds the partition that it is sent to for their whole vector."""

    sender: Owner
    serial: int  # a shard that gets the same request through several of its partitions answers once
    known_epoch: int  # the newest that the sender has seen for that partition


Message = Update | Ask
Addressed = tuple[int, Message]  # with the partition to send it to

decode_bundle = Decoder[list[Message]](list[Message])
