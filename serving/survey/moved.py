"""What moved: one page's ranks over the generations that are kept, and the biggest gains and losses."""

import math

from msgspec import Struct

from liverank.codec import Decoder
from liverank.errors import InputError
from liverank.events import iso_time
from liverank.level_names import name_at
from liverank.moves import Move, Moves
from liverank.survey.layout import MAX_MOVERS, earlier_ranks
from serving.answers import Answer
from serving.missing import MissingError
from serving.survey.index import LevelReader

_ROUNDING = 2.0**-24  # histories hold 32-bit floats
_decode_moves = Decoder[Moves](Moves)


class Past(Struct):
    generation: int
    as_of: str | None
    rank: float | None  # null if the page did not exist
    error_bound: float


class PageHistory(Answer):
    page: str
    history: list[Past]  # oldest first


class Movers(Answer):
    since: int | None  # null while there is only one generation
    gainers: list[Move]
    losers: list[Move]


async def history(reader: LevelReader, name: str) -> PageHistory:
    _check_is_kept(reader)
    name, generations = name_at(reader.level, name), reader.index.generations
    (page,) = await reader.find([name])
    if page is None:
        raise reader.missing(name)
    ranks = [float(page.row["rank"]) if page.row["position"] else math.nan]
    if earlier := len(generations) - 1:
        ranks[:0] = earlier_ranks((await reader.cells("h", [page.cell]))[page.cell], earlier, page.place).tolist()
    past = [
        Past(
            each.number,
            iso_time(each.as_of_ms) if each.as_of_ms else None,
            None if math.isnan(rank) else rank / each.total,
            each.error_bound + _ROUNDING * (each is not reader.now),
        )
        for each, rank in zip(generations, ranks, strict=True)
    ]
    return PageHistory(name, past, **reader.about())


async def movers(reader: LevelReader, since: int | None, limit: int) -> Movers:
    """From the generation before the last, unless `since` names another."""
    _check_is_kept(reader)
    if limit > MAX_MOVERS:
        raise InputError(f"only the {MAX_MOVERS} biggest gains and losses are kept, not {limit:,}")
    earlier = {each.number: each for each in reader.index.generations[:-1]}
    if since is None and not earlier:
        return Movers(None, [], [], **reader.about())
    if (since := max(earlier) if since is None else since) not in earlier:
        kept = ", ".join(map(str, earlier)) or "none"
        raise MissingError(f"generation {since} is not among those kept before {reader.now.number}: {kept}")
    parts = map(_decode_moves, await reader.from_each_partition("m", since))
    moves = Moves.biggest((move for part in parts for move in part.gainers + part.losers), limit)
    about = reader.about(reader.now.error_bound + earlier[since].error_bound + 2 * _ROUNDING)
    return Movers(since, moves.gainers, moves.losers, **about)


def _check_is_kept(reader: LevelReader) -> None:
    if not reader.survey.pointer.keep.history:
        raise MissingError("no history is kept for this graph: see `liverank keep`")
