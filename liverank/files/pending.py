"""Links that must wait for the files after theirs.

Archives wait for one another, since a redirect in a later one changes the links of an earlier one. So do tables under a
profile, which also needs all of them to tell which hosts were crawled. A file of another kind ends the wait, so that
files apply in the order given.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from liverank.events import now_ms
from liverank.file_batches import event_batches
from liverank.files.ahead import ahead
from liverank.files.survey import Survey
from liverank.graph.admission import Admission
from liverank.graph.changes import Batch
from liverank.web.profiles import Profile

if TYPE_CHECKING:
    from liverank.files.crawl import Crawl


class Pending:
    def __init__(self, admission: Admission, accounts: list[str]) -> None:
        self._admission, self._accounts = admission, accounts
        self._crawl: Crawl | None = None
        self._crawl_is_unsent = False
        self._survey: Survey | None = None

    def crawl(self, profile: Profile) -> "Crawl":
        from liverank.files.crawl import Crawl  # slow to import

        self._crawl, self._crawl_is_unsent = self._crawl or Crawl(profile), True
        return self._crawl

    def survey(self, profile: Profile) -> Survey:
        self._survey = self._survey or Survey(profile)
        return self._survey

    def batches(self) -> Iterator[Batch]:
        yield from self.crawled()
        yield from self.surveyed()

    def crawled(self) -> Iterator[Batch]:
        if self._crawl and self._crawl_is_unsent:
            self._crawl_is_unsent = False
            yield from map(self.current, event_batches(self._crawl.events()))
            self._accounts.append(self._crawl.account())

    def surveyed(self) -> Iterator[Batch]:
        if survey := self._survey:
            self._survey = None
            yield from ahead(survey.batches())
            self._accounts.append(survey.account())

    def current(self, batch: Batch) -> Batch:
        """Without the versions of a page that the service would find too old."""
        return batch._replace(changes=self._admission.current(batch.changes, now_ms()))
