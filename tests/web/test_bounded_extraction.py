import pytest

from liverank.web.bounded_extraction import extract_bounded
from liverank.web.extraction import extract

HTML = {"Content-Type": "text/html"}
NESTED = b"<div>" * 190_000
UNCLOSED = b"<p>" + b"".join(b"<b a=%d>" % number for number in range(1800)) + b"<p>x" * 4000  # 32 KiB


@pytest.mark.parametrize("costly", [NESTED, UNCLOSED], ids=["time", "memory"])
def test_a_page_that_is_too_costly_fails_alone(costly):
    before, after = (("http://a.test/", HTML, b'<a href="%d">' % number) for number in range(2))
    found = extract_bounded([before, ("http://a.test/", HTML, costly), after])
    assert found == [extract(*before), None, extract(*after)]
