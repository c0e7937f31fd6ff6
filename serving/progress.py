"""How far what is served has got through Kafka."""

from contextlib import suppress

from liverank.errors import UnavailableError
from liverank.kafka.graphs import Ends
from liverank.view.sketch_tables import TRAFFIC
from serving.reader import Reader
from serving.sketch_reader import SketchReader


def behind(positions: list[int], ends: list[int]) -> int:
    return sum(max(0, end - position) for position, end in zip(positions, ends, strict=True))


async def traffic_lag(reader: Reader, ends: list[int]) -> int:
    """A worker writes a partition's other traffic tables before this one, so it speaks for all."""
    if any(ends):
        with suppress(UnavailableError):
            return behind([header.offset for header in await SketchReader(reader.store, TRAFFIC).headers()], ends)
    return sum(ends)


async def applied_lag(reader: Reader, ends: Ends) -> int:
    """The records of the log and of the traffic topic that answers do not yet reflect."""
    return behind((await reader.view()).offsets, ends.log) + await traffic_lag(reader, ends.traffic)
