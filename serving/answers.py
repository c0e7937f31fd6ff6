"""The shapes of the API's answers."""

from typing import Any, Literal

from msgspec import Struct

from liverank.follow.groups import Followed
from liverank.moves import Move
from liverank.settings import LayerName
from serving.crawl.answers import Crawl
from serving.merge import Layer, View
from serving.missing import MissingError


class PageRank(Struct):
    page: str
    rank: float | None
    score: float | None


class Answer(Struct, kw_only=True):
    error_bound: float
    layer: Layer
    as_of: str | None
    generation: int


class Rank(Answer):
    page: str
    rank: float
    score: float


class Ranks(Answer):
    ranks: list[PageRank]


class WhatIf(Answer):
    gainers: list[Move]
    losers: list[Move]
    new_links: int


def about(view: View) -> dict[str, Any]:
    """The fields of `Answer`."""
    return {name: getattr(view, name) for name in Answer.__struct_fields__}


def rank_answer(view: View, found: PageRank, level: str = "page") -> Rank:
    if found.rank is None or found.score is None:
        raise MissingError(f"the graph has no {level} {found.page!r}")
    return Rank(found.page, found.rank, found.score, **about(view))


class Accepted(Struct):
    accepted: int
    applied: bool


class BatchRun(Struct):
    generation: int
    state: str  # requested, starting, loading, ranking, publishing, indexing or finished
    round: int = 0
    error_bound: float | None = None
    started: str | None = None
    seconds: float | None = None


class Worker(Struct, omit_defaults=True):
    """A crawl worker's capacity is its requests at once, and its partitions are shards of the frontier."""

    name: str
    role: Literal["stream", "batch", "crawl"]
    capacity: float
    partitions: list[int]
    region: str | None = None


class Status(Struct, kw_only=True):
    """What Redis or Kafka cannot tell for now is null, and `problems` says why."""

    graph: str
    pages: int | None = None
    links: int | None = None
    settled: bool = False
    error_bound: float | None = None
    layer: Layer | None = None
    as_of: str | None = None
    lag: int | None = None
    generation: int = 0
    dead_letters: int | None = None
    workers: list[Worker] = []
    layer_off: LayerName | None = None
    batch: BatchRun | None = None
    crawl: Crawl | None = None
    following: list[Followed] = []
    problems: list[str] = []


class Health(Struct):
    status: str


class Problem(Struct):
    """RFC 9457."""

    title: str
    status: int
    detail: str
    type: str = "about:blank"
