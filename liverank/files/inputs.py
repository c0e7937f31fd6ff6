"""All the files of one command, each through the reader that its content calls for."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from liverank.errors import InputError
from liverank.files import clickstream, screaming_frog, workbook
from liverank.files.access_log import AccessLog
from liverank.files.ahead import ahead
from liverank.files.edges import Clickstream, Columns, EdgeList
from liverank.files.event_lines import EventLines
from liverank.files.folders import PartHeaders, files_in
from liverank.files.formats import Format, recognise
from liverank.files.frame_table import FrameTable
from liverank.files.links import Links, LinkTable
from liverank.files.pending import Pending
from liverank.files.positions import position_weights
from liverank.files.query_layout import is_query_header
from liverank.files.query_log import QueryLog
from liverank.files.source import FileError, Source, display_name, named_errors, open_source
from liverank.files.table import Table, table_in
from liverank.files.traffic import TrafficBatch, event_traffic, search_batches, visit_batches
from liverank.files.web_graph import VertexEdges, Vertices, holds_ids
from liverank.graph.admission import Admission
from liverank.graph.changes import Batch, Changes
from liverank.web.profiles import Profile

Step = Batch | TrafficBatch | None  # None marks progress through a file whose links come only at the end

_LOGS = {"access-log": "an access log", "queries": "a query log"}


@dataclass(frozen=True)
class Options:
    columns: Columns = field(default_factory=Columns)
    profile: Profile | None = None
    format: Format | None = None
    site: str | None = None
    level: Literal["page", "host", "domain"] = "page"
    positions: Mapping[str, float] | None = None  # weigh links by position: these weights, and else the defaults
    sheet: str | None = None


class Inputs:
    """Read once, by `links` or by `links_and_traffic`. `accounts` then has a line for each file.

    A batch may leave out the names that an earlier one had.
    """

    def __init__(self, inputs: Iterable[Path | pl.DataFrame], options: Options) -> None:
        named = [(given, files_in(given) if isinstance(given, Path) else [given]) for given in inputs]
        self._inputs: list[Path | pl.DataFrame] = [each for _, parts in named for each in parts]
        self._headers = PartHeaders({str(part): str(given) for given, parts in named if parts[1:] for part in parts})
        self.paths = [each for each in self._inputs if isinstance(each, Path)]
        self.options = options
        self.accounts: list[str] = []
        self.admission = Admission()  # with the time of each page's newest version
        self.has_graph = False  # whether any file was of a kind that holds links, and not empty
        self._positions = None if options.positions is None else position_weights(options.positions)
        self._has_export = False
        self._files_done = 0
        self._source: Source | None = None
        self._pending = Pending(self.admission, self.accounts)
        self._vertices = Vertices(as_urls=options.level != "page")

    @property
    def fraction_read(self) -> float:
        source = self._source
        return (self._files_done + (source.fraction_read if source else 0.0)) / len(self._inputs)

    def links(self) -> Iterator[Batch]:
        """Refuses a log, which holds none."""
        return (step for step in self._at_level(takes_logs=False) if isinstance(step, Batch))

    def links_and_traffic(self) -> Iterator[Step]:
        return self._at_level(takes_logs=True)

    def _at_level(self, takes_logs: bool) -> Iterator[Step]:
        if self.options.level == "page":
            yield from self._steps(takes_logs)
        else:
            from liverank.levels import batches_at  # slow to import

            batches = (step for step in self._steps(takes_logs=False) if isinstance(step, Batch))
            yield from batches_at(self.options.level, batches, self.accounts)

    def _steps(self, takes_logs: bool) -> Iterator[Step]:
        for each in self._vertices_first():
            if isinstance(each, Path):
                with open_source(each) as self._source:
                    yield from self._file(display_name(each), self._source, takes_logs)
            else:
                with named_errors("the frame"):
                    yield from self._table("the frame", FrameTable(each.lazy(), self.options.columns.subject))
            self._source, self._files_done = None, self._files_done + 1
        if self._positions is not None and not self._has_export:
            raise InputError("--position-weight needs a Screaming Frog export: no other file says where a link stands")
        if self._vertices and not self._vertices.have_edges:
            raise InputError(
                "these look like the vertices of a Common Crawl web graph; name its edges file too (after them, if "
                "they come from a pipe), or pass --format edges if they are links"
            )
        yield from self._pending.batches()
        yield from self._vertices.declarations()

    def _vertices_first(self) -> list[Path | pl.DataFrame]:
        def is_later(each: Path | pl.DataFrame) -> bool:
            if not isinstance(each, Path) or str(each) == "-" or not each.is_file():  # a pipe can be read only once
                return True
            with open_source(each) as source:
                return recognise(source, is_edge_list=self.options.columns.are_chosen) != "vertices"

        return sorted(self._inputs, key=is_later) if len(self._inputs) > 1 and not self.options.format else self._inputs

    def _file(self, name: str, source: Source, takes_logs: bool) -> Iterator[Step]:
        if not workbook.is_workbook(source.start):
            yield from self._read(name, source, takes_logs)
            return
        advice = f"pass --sheet NAME, or --sheet '{workbook.ALL_SHEETS}' for all"
        for sheet in workbook.sheets(source, self.options.sheet, self._is_header, advice):
            with named_errors(part := f"{name}, sheet {sheet!r}"):
                yield from self._read(part, source, takes_logs)

    def _is_header(self, row: Sequence[str]) -> bool:
        return self.options.columns.subject.is_header(row) or is_query_header(row)

    def _read(self, name: str, source: Source, takes_logs: bool) -> Iterator[Step]:
        options = self.options
        kind = options.format or recognise(source, is_edge_list=options.columns.are_chosen)
        if kind in _LOGS and not takes_logs:
            raise FileError(
                f"this looks like {_LOGS[kind]}, which has no links to rank; `liverank ingest` counts it, without "
                "--level. If it is an edge list, pass --format edges"
            )
        self.has_graph |= kind not in (*_LOGS, "events") and bool(source.first_text.strip())
        if kind == "warc":
            account = yield from self._archive(source)
        elif kind == "events":
            account = yield from self._events(EventLines(source, takes_logs))
        elif kind == "vertices":
            account = self._vertices.read(source)
        elif kind == "access-log":
            yield from visit_batches(visits := AccessLog(source, options.site))
            account = visits.account()
        elif kind == "queries":
            yield from search_batches(searches := QueryLog(source))
            account = searches.account()
        else:
            yield from self._table(name, table_in(source, options.columns.subject))
            return
        self.accounts.append(f"{name}: {account}")

    def _reader(self, table: Table) -> LinkTable:
        kind, columns = self.options.format, self.options.columns
        if kind == "screaming-frog" or (not kind and screaming_frog.is_export(table)):
            self._has_export = True
            return screaming_frog.Export(table, columns.subject.flags, self._positions)
        is_open = not kind and not columns.are_chosen
        if kind == "clickstream" or (is_open and clickstream.is_clickstream(table.names, table.sample)):
            return Clickstream(table)
        if self._vertices and holds_ids(table):
            return VertexEdges(table, columns.subject, self._vertices)
        return EdgeList(table, columns.subject)

    def _table(self, name: str, table: Table) -> Iterator[Step]:
        self._headers.check(name, table)
        reader = self._reader(table)
        profile = self.options.profile or ("site" if isinstance(reader, screaming_frog.Export) else "raw")
        yield from self._pending.crawled()
        if profile == "raw":
            yield from self._pending.surveyed()
            yield from (batch for links in ahead(reader.read()) for batch in _as_given(links))
        else:
            survey = self._pending.survey(profile)
            for links in ahead(reader.read()):
                survey.add(links)
                yield None
        self.accounts.append(f"{name}: {reader.account()}")

    def _events(self, reader: EventLines) -> Generator[Step, None, str]:
        yield from self._pending.batches()
        yield from map(self._pending.current, reader.batches())
        yield from event_traffic(reader)
        self.has_graph |= reader.has_changes
        return reader.account() + ("; events count as given under any profile" if self.options.profile else "")

    def _archive(self, source: Source) -> Generator[Step, None, str]:
        from liverank.files.archive import Archive  # slow to import

        yield from self._pending.surveyed()
        crawl, archive = self._pending.crawl(self.options.profile or "site"), Archive(source)
        for count, capture in enumerate(archive.captures()):
            crawl.add(capture)
            if count % 100 == 0:
                yield None
        return archive.account()


def _as_given(links: Links) -> Iterator[Batch]:
    """A redirect is a page with one link."""
    yield links.batch
    if links.redirects and len(links.redirects[0]):
        yield Batch(Changes.links(*links.redirects), np.zeros(0, np.uint64), [])
