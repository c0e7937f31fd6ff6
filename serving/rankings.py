"""Chooses where the ranks of a level and a seed set are read: the layers' views, or the last survey."""

from collections.abc import Sequence
from typing import NamedTuple

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.level_names import Level, name_at
from serving.answers import PageRank
from serving.lookup import Lookups
from serving.merge import Layer, View
from serving.names import names_of
from serving.reader import Reader
from serving.survey.index import LevelReader
from serving.survey.reader import RankingReader, last_survey


class Source(NamedTuple):
    reader: Reader
    sites: LevelReader | None = None

    async def names(self, ids: Ids, view: View) -> list[bytes]:
        return await (self.sites.names(ids) if self.sites else names_of(self.reader.store, ids, len(view.tables)))


class Which(NamedTuple):
    """One of a graph's rankings."""

    level: Level = "page"
    seeds: str | None = None

    @property
    def is_plain(self) -> bool:
        return self.level == "page" and not self.seeds

    async def source(self, reader: Reader, layer: Layer | None) -> Source:
        if self.is_plain:
            return Source(reader)
        if layer == "live":
            raise InputError("only the batch layer ranks hosts, domains and seed sets")
        survey = await last_survey(reader.store)
        ranks = RankingReader(survey, self.level, self.seeds or "")
        return Source(ranks, None if self.level == "page" else LevelReader(survey, self.level))

    async def look_up(self, reader: Reader, names: Sequence[str], layer: Layer | None) -> tuple[View, list[PageRank]]:
        """For rankings that are not the plain one, whose lookups share their round trips."""
        source = await self.source(reader, layer)
        return await Lookups(source.reader).ranks([name_at(self.level, name) for name in names], layer)


PLAIN = Which()
