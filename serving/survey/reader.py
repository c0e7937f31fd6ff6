"""Reads the last survey. Its tables never change, so all parts of one answer agree."""

from collections.abc import Callable
from functools import lru_cache

from liverank.errors import UnavailableError
from liverank.level_names import Level
from liverank.survey.layout import SurveyKeys, SurveyPointer, decode_survey_pointer, ranks_field
from liverank.view.layout import HEADER
from liverank.view.store import Store
from serving.merge import Layer, View, view_of
from serving.missing import MissingError
from serving.reader import Fields, Reader, Values

_decode = lru_cache(1)(decode_survey_pointer)


class Surveyed:
    def __init__(self, store: Store, pointer: SurveyPointer) -> None:
        self.store, self.pointer = store, pointer
        self.tables = SurveyKeys(store.keys).tables(len(pointer.cut), pointer.attempt)

    async def read(self, fields: Fields) -> Values:
        wanted = [("HMGET", table, HEADER, *names) for table, names in zip(self.tables, fields, strict=True) if names]
        replies = await self.store.call(wanted) if wanted else []
        if not all(reply[0] for reply in replies) or self.store.instance != self.pointer.instance:
            raise UnavailableError("the survey in Redis is being rebuilt")
        found = iter(replies)
        return [[value or b"" for value in next(found)[1:]] if names else [] for names in fields]

    def missing(self, level: Level) -> MissingError:
        """Why a level has no ranks or no index."""
        if level == "page":
            return MissingError("neither links nor history are kept for this graph: see `liverank keep`")
        if not self.pointer.keep.sites:
            return MissingError("hosts and domains are not ranked for this graph: see `liverank keep`")
        lacking = "page" if self.pointer.restart else "seed"
        return MissingError(f"in generation {self.pointer.generation}, no {lacking} is named by an http or https URL")


async def last_survey(store: Store) -> Surveyed:
    """A survey counts only if it was written, or confirmed, since Redis last started."""
    stored = await store.get(SurveyKeys(store.keys).pointer)
    if not stored or (pointer := _decode(stored)).instance != store.instance:
        raise UnavailableError(
            f"no batch run of graph {store.graph!r} has yet been surveyed into this Redis; `liverank batch run` waits "
            "for one"
        )
    return Surveyed(store, pointer)


class RankingReader(Reader):
    """Reads the ranks of one level and seed set as if they were the batch view."""

    def __init__(self, survey: Surveyed, level: Level, seeds: str) -> None:
        super().__init__(survey.store)
        self._survey, self._level, self._seeds, pointer = survey, level, seeds, survey.pointer
        rankings = {(ranking.level, ranking.seeds): ranking for ranking in pointer.rankings}
        if seeds and seeds not in pointer.seed_sets:
            raise MissingError(f"there is no seed set {seeds!r}, or it has yet to be ranked")
        if level != "page" and (level, "") not in rankings:
            raise survey.missing(level)
        if not (ranking := rankings.get((level, seeds))):
            raise MissingError(f"no seed of the set {seeds!r} is a {level} of generation {pointer.generation}")
        bound, summaries = ranking.error_bound, ranking.summaries
        self._view = view_of("batch", pointer.generation, bound, pointer.cut, survey.tables, summaries)

    async def read(self, layer: Layer | None, fields_of: Callable[[View], Fields]) -> tuple[View, Values]:
        fields = [[ranks_field(self._level, self._seeds, name) for name in names] for names in fields_of(self._view)]
        return self._view, await self._survey.read(fields)
