"""Why a page ranks as it does: its position, what its in-links bring it, and where it passes that on."""

import numpy as np
from msgspec import Struct

from liverank.arrays import Floats
from liverank.errors import InputError
from liverank.level_names import name_at
from liverank.survey.layout import Rows, shares_of
from serving.answers import Answer
from serving.survey.index import LevelReader

MAX_LIMIT = 1_000


class Neighbour(Struct):
    """The page at a link's other end."""

    page: str
    rank: float
    position: int
    weight: float
    nofollow: bool
    carries: float  # the part of the target's rank that comes along this link


class Why(Answer):
    page: str
    rank: float
    position: int
    pages: int
    from_restarts: float
    from_links: float
    in_count: int
    out_count: int
    in_links: list[Neighbour]
    out_links: list[Neighbour]


async def why(reader: LevelReader, name: str, limit: int, offset: int) -> Why:
    name, window = name_at(reader.level, name), slice(offset, offset + limit)
    (page,) = await reader.find([name])
    if page is None or not (row := page.row)["position"]:
        raise reader.missing(name)
    if offset and reader.kept <= offset < max(row["in_count"], row["out_count"]):
        raise InputError(f"only the {reader.kept:,} strongest links each way are kept: see `liverank keep`")
    links_in = (await reader.links(page, "i", "in_count"))[window]
    links_out = (await reader.links(page, "o", "out_count"))[window]
    sources, targets = await reader.rows(links_in["ref"]), await reader.rows(links_out["ref"])
    rank = float(row["rank"]) / reader.now.total
    from_restarts = min(rank, float(row["restart"]) / reader.now.total) if row["in_count"] else rank
    return Why(
        name,
        rank,
        int(row["position"]),
        reader.index.pages,
        from_restarts,
        rank - from_restarts,
        int(row["in_count"]),
        int(row["out_count"]),
        await _neighbours(reader, links_in, sources, sources),
        await _neighbours(reader, links_out, targets, np.repeat(row, len(targets))),
        **reader.about(),
    )


async def _neighbours(reader: LevelReader, links: Rows, others: Rows, sources: Rows) -> list[Neighbour]:
    total, weight = reader.now.total, links["weight"]
    carries: Floats = reader.survey.pointer.damping * sources["rank"] * shares_of(weight, sources["out_weight"]) / total
    columns = others["rank"] / total, others["position"], np.abs(weight), np.signbit(weight), carries
    names = [name.decode() for name in await reader.names(others["id"].copy())]
    found = map(Neighbour, names, *(column.tolist() for column in columns))
    return sorted(found, key=lambda link: (-link.carries, link.position, link.page))
