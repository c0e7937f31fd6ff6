import io
from pathlib import Path

import fsspec
import pytest
from warcio.archiveiterator import ArchiveIterator

from liverank.crawler.archive import Archive
from liverank.crawler.fetcher import Response
from liverank.crawler.warc import response_record
from liverank.errors import InputError


def record(name, status=200):
    headers = ((b"Content-Encoding", b"gzip"), (b"Transfer-Encoding", b"chunked"))
    body = name.encode() if status == 200 else b""
    return response_record(f"http://a.test/{name}", Response(status, f"HTTP/1.1 {status} X", {}, headers, body, 10**18))


def read(content):
    records = ArchiveIterator(io.BytesIO(content), check_digests="raise")
    return [(each.rec_type, each.content_stream().read()) for each in records]


@pytest.mark.parametrize(("scheme", "files"), [("", 1), ("memory://", 2)])
def test_records_are_where_they_are_said_to_be(tmp_path, scheme, files):
    archive = Archive(f"{scheme}{tmp_path}/new", "agent")
    places = archive.write([record("a"), record("b")]) + archive.write([record("c", 304)])
    contents = {place.file: fsspec.open(place.file).open().read() for place in places}
    found = [read(contents[place.file][place.offset :][: place.length]) for place in places]
    assert found == [[("response", b"a")], [("response", b"b")], [("revisit", b"")]]
    assert [read(content)[0][0] for content in contents.values()] == ["warcinfo"] * files


def test_a_file_that_was_moved_away_is_not_continued(tmp_path):
    archive = Archive(str(tmp_path), "agent")
    (first,) = archive.write([record("a")])
    Path(first.file).unlink()
    (second,) = archive.write([record("b")])
    assert read(Path(second.file).read_bytes()[second.offset :]) == [("response", b"b")]


def test_an_unknown_store_is_refused():
    with pytest.raises(InputError, match="nonsense"):
        Archive("nonsense://bucket", "agent")
