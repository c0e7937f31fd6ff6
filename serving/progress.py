"""How far what is served has got through Kafka."""

from contextlib import suppress

from liverank.errors import UnavailableError
from liverank.kafka.graphs import Ends
from liverank.view.sketch_tables import LINKS, TRAFFIC
from serving.merge import View
from serving.reader import Reader
from serving.sketch_reader import SketchReader


def behind(positions: list[int], ends: list[int]) -> int:
    return sum(max(0, end - position) for position, end in zip(positions, ends, strict=True))


async def sketch_offsets(reader: Reader, kind: str, ends: list[int]) -> list[int]:
    if any(ends):
        with suppress(UnavailableError):
            return [header.offset for header in await SketchReader(reader.store, kind).headers()]
    return [0] * len(ends)


async def applied_lag(reader: Reader, ends: Ends, view: View | None = None) -> int:
    """The records of the log and of the traffic topic that answers do not yet reflect."""
    view = view or await reader.view()
    lag = behind(view.offsets, ends.log)
    if view.layer == "live":  # otherwise there may be no speed layer to keep sketches
        lag = lag or behind(await sketch_offsets(reader, LINKS, ends.log), ends.log)
    # A worker writes a partition's other tables of traffic before this one, so it speaks for all.
    return lag + behind(await sketch_offsets(reader, TRAFFIC, ends.traffic), ends.traffic)
