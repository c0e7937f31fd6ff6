import gzip
import zlib

import cramjam
import pytest
from multidict import MultiDict

from liverank.web.encodings import EncodingError, decoded
from liverank.zstandard import zstd

PAGE = b"".join(b'<a href="/%d">' % number for number in range(300))
PACKED = [
    ("gzip", gzip.compress(PAGE)),
    ("GZIP", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])),
    ("deflate", zlib.compress(PAGE)),
    ("deflate", zlib.compress(PAGE, wbits=-15)),
    ("zstd", zstd.compress(PAGE[:99]) + zstd.compress(PAGE[99:])),
    ("br", bytes(cramjam.brotli.compress(PAGE))),
    ("deflate, gzip", gzip.compress(zlib.compress(PAGE))),
]
each_coding = pytest.mark.parametrize(("coding", "body"), PACKED, ids=[coding for coding, _ in PACKED])


def decode(coding, body, limit=None):
    return decoded(body, MultiDict({"Content-Encoding": coding}), limit or len(PAGE))


@each_coding
def test_a_whole_body(coding, body):
    assert decode(coding, body) == (PAGE, True)


@each_coding
def test_no_more_than_the_limit_is_unpacked(coding, body):
    assert decode(coding, body, 2000) == (PAGE[:2001], False)


@each_coding
def test_a_cut_never_passes_for_the_end(coding, body):
    try:
        is_whole = decode(coding, body[:-9]).is_whole
    except EncodingError:
        is_whole = False
    assert not is_whole


def test_what_browsers_ignore():
    assert decode("utf-8", PAGE) == decode("gzip", gzip.compress(PAGE) + b"\r\n") == (PAGE, True)
    assert decode("gzip", b"") == (b"", True)


@pytest.mark.parametrize("coding", ["gzip", "zstd", "br", "compress"])
def test_a_body_that_is_not_what_it_claims(coding):
    with pytest.raises(EncodingError, match=coding):
        decode(coding, PAGE)
