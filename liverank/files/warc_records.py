"""The records of a WARC file, each held to its Content-Length.

warcio parses them. Its own iterator is not used, since after a wrong length that prints a warning and carries on.
"""

import logging
import re
from collections.abc import Iterator
from typing import Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from liverank.files.source import FileError, Source

_VERSION = re.compile(rb"WARC/\d\.\d+(\r?\n)")
_CUT_VERSION = re.compile(rb"(W|WA|WAR|WARC(/[\d.]*)?)\r?")
_LINE_BYTES = 64
_SAVED_AS_TEXT = "saving or copying an archive as text rewrites its line ends, so get a binary copy"

logging.getLogger("warcio").setLevel(logging.ERROR)  # it would print the archive's text as it stands


class Records:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.count = 0
        self._is_unfinished = self._has_bare_line_ends = False
        source.may_be_cut_off = True  # as it is while a crawler writes it

    @property
    def cut_off(self) -> bool:
        return self._is_unfinished or self._source.cut_off

    def __iter__(self) -> Iterator[Any]:
        """The caller must `finish` each."""
        stream, loader = self._source.stream, ArcWarcRecordLoader(arc2warc=False)
        while line := stream.readline(_LINE_BYTES):
            if not line.strip():
                continue
            if _CUT_VERSION.fullmatch(line):
                self._is_unfinished = True
                return
            if not (version := _VERSION.fullmatch(line)):
                raise self._misplaced()
            self.count, self._has_bare_line_ends = self.count + 1, version[1] == b"\n"
            try:
                yield loader.parse_record_stream(stream, line, "warc", no_record_parse=True)
            except ArchiveLoadFailed:
                raise FileError(f"record {self.count} has an unknown version, {line.strip().decode()}") from None

    def finish(self, record: Any) -> bool:
        """Reads the rest of the record. False if the file ends inside it."""
        has_length = bool(record.rec_headers.get_header("Content-Length"))
        while record.raw_stream.read(2**20):
            if not has_length:
                raise FileError(f"record {self.count} has no Content-Length")
        if has_length and record.raw_stream.tell() == record.length:
            return True
        if self._has_bare_line_ends:  # it has been shortened, not cut off
            raise self._misplaced()
        self._is_unfinished = True
        return False

    def _misplaced(self) -> FileError:
        if not self.count:
            return FileError(f"does not start as a WARC file does; {_SAVED_AS_TEXT}")
        return FileError(f"record {self.count} does not end where its Content-Length says; {_SAVED_AS_TEXT}")
