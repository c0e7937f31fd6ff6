"""The captures in a WARC or WAT file, and the account of them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from liverank.files.account import skipped_note
from liverank.files.captures import Capture, Skip, capture_in
from liverank.files.source import Source
from liverank.files.warc_records import Records
from liverank.wording import counted


class Archive:
    def __init__(self, source: Source) -> None:
        self._records = Records(source)
        self._pages = self._redirects = self._links = 0
        self._skipped: Counter[str] = Counter()

    def captures(self) -> Iterator[Capture]:
        for record in self._records:
            try:
                yield self._tally(self._capture(record))
            except Skip as reason:
                self._skipped[str(reason)] += 1

    def account(self) -> str:
        found = f"{counted(self._pages, 'page')} with {counted(self._links, 'link')}"
        totals = f"{counted(self._records.count, 'record')} read: {found}, {counted(self._redirects, 'redirect')}"
        cut = "the file is cut off" if self._records.cut_off else None
        return "; ".join(filter(None, [totals, skipped_note(self._skipped), cut]))

    def _capture(self, record: Any) -> Capture:
        try:
            return capture_in(record)
        finally:
            if not self._records.finish(record):
                raise Skip("unfinished record")

    def _tally(self, capture: Capture) -> Capture:
        if capture.shown is None:
            self._skipped["revisit" if capture.status == 304 else "failed fetch|failed fetches"] += 1
        elif capture.shown.redirect:
            self._redirects += 1
        elif capture.shown.is_page:
            self._pages += 1
            self._links += len(capture.shown.links)
        else:
            self._skipped["response that is not HTML|responses that are not HTML"] += 1
        return capture
