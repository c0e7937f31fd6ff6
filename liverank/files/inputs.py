"""All the files of one command, each through the reader that its content calls for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from liverank.file_batches import event_batches, link_batch
from liverank.files.access_log import AccessLog
from liverank.files.captures import Archive
from liverank.files.crawl import Crawl
from liverank.files.edge_profile import profiled
from liverank.files.edges import Columns, EdgeFile
from liverank.files.formats import Format, files_in, recognise
from liverank.files.query_log import QueryLog
from liverank.files.source import FileError, Source, display_name, open_source
from liverank.files.traffic import TrafficBatch, search_batches, visit_batches
from liverank.graph.changes import Batch
from liverank.web.profiles import Profile

_LOGS = {"access-log": "an access log", "queries": "a query log"}


@dataclass(frozen=True)
class Options:
    columns: Columns = field(default_factory=Columns)
    profile: Profile | None = None
    format: Format | None = None
    site: str | None = None


class Inputs:
    """Read once, by `links` or by `links_and_traffic`. `accounts` then has a line for each file."""

    def __init__(self, paths: Iterable[Path], options: Options) -> None:
        self.paths = files_in(paths)
        self.accounts: list[str] = []
        self._options = options
        self._files_done = 0
        self._source: Source | None = None
        self._crawl = Crawl(options.profile or "site")
        self._crawl_is_unsent = False
        self._unprofiled: list[Batch] = []

    @property
    def fraction_read(self) -> float:
        source = self._source
        return (self._files_done + (source.fraction_read if source else 0.0)) / len(self.paths)

    def links(self) -> Iterator[Batch]:
        """Refuses a log, which holds none."""
        return (batch for batch in self._batches(takes_logs=False) if isinstance(batch, Batch))

    def links_and_traffic(self) -> Iterator[Batch | TrafficBatch | None]:
        """None marks progress through an archive, whose links come only at the end."""
        return self._batches(takes_logs=True)

    def _batches(self, takes_logs: bool) -> Iterator[Batch | TrafficBatch | None]:
        columns = self._options.columns
        for path in self.paths:
            with open_source(path) as self._source:
                kind = self._options.format or recognise(self._source, is_edge_list=columns.are_chosen)
                if kind in _LOGS and not takes_logs:
                    raise FileError(
                        f"this looks like {_LOGS[kind]}, which has no links to rank; `liverank ingest` counts it. "
                        "If it is an edge list, pass --format edges"
                    )
                yield from self._read(kind, path, self._source)
            self._source, self._files_done = None, self._files_done + 1
        yield from self._crawled()
        if self._unprofiled and self._options.profile:
            batch, account = profiled(self._unprofiled, self._options.profile)
            self.accounts.append(account)
            if len(batch.ids):
                yield batch

    def _read(self, kind: Format, path: Path, source: Source) -> Iterator[Batch | TrafficBatch | None]:
        reader: Archive | AccessLog | QueryLog
        if kind == "edges":
            yield from self._crawled()
            yield from self._edges(EdgeFile(path, self._options.columns), source)
            return
        if kind == "warc":
            reader, self._crawl_is_unsent = Archive(source), True
            for count, capture in enumerate(reader.captures()):
                self._crawl.add(capture)
                if count % 100 == 0:
                    yield None
        elif kind == "access-log":
            yield from visit_batches(reader := AccessLog(source, self._options.site))
        else:
            yield from search_batches(reader := QueryLog(source))
        self.accounts.append(f"{display_name(path)}: {reader.account()}")

    def _edges(self, file: EdgeFile, source: Source) -> Iterator[Batch]:
        batches = map(link_batch, file.read(source))
        if self._options.profile in (None, "raw"):
            yield from batches
        else:
            self._unprofiled += batches  # which hosts were crawled is known only after the last file
        self.accounts.append(file.account())

    def _crawled(self) -> Iterator[Batch]:
        """Archives wait for one another, since a redirect in a later one changes the links of an earlier one."""
        if self._crawl_is_unsent:
            self._crawl_is_unsent = False
            yield from event_batches(self._crawl.events())
            self.accounts.append(self._crawl.account())
