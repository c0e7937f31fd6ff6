"""What live shards tell one another. A bundle of messages for one partition travels as one chunked record."""

from liverank.arrays import Floats, Ids
from liverank.codec import Decoder, Record, check_rows


class Update(Record, tag=1):
    """All that the sender now gives each of these pages. Values are absolute, so a repeat does no harm."""

    sender: int
    receiver: int
    epoch: int
    sequence: int
    log_offset: int  # every page that the sender's log had linked to or let go of by here has been announced
    sent: float  # the size of all changes sent to this receiver in this epoch
    whole: bool  # if so, pages that are not listed get nothing
    ids: Ids
    values: Floats  # NaN where the sender no longer links to the page, which is not the same as giving it 0

    def __post_init__(self) -> None:
        check_rows(self.ids, self.values)


class Ask(Record, tag=2):
    """Asks for the receiver's whole vector."""

    sender: int
    receiver: int
    known_epoch: int  # the newest of the receiver's epochs that the sender has seen


Message = Update | Ask

decode_bundle = Decoder[list[Message]](list[Message])
