"""Needs the `openssl` program."""

import os
import ssl
import subprocess
import sys

import pytest

from tests.crawler.site import Site, html

# A process of its own, because the trusted authorities are read when aiohttp is imported.
FETCH = """
import asyncio, sys
from liverank.crawler.fetcher import Fetcher, Limits

async def main():
    async with Fetcher("test") as fetcher:
        print((await fetcher.get(sys.argv[1], {}, Limits(30, 1000), trusted=True))[0])

asyncio.run(main())
"""


@pytest.mark.parametrize(
    ("name", "trusted", "answer"),
    [
        ("IP:127.0.0.1", True, "200"),
        ("IP:127.0.0.1", False, "its certificate is not trusted: self-signed certificate"),
        ("DNS:other.test", True, "its certificate is not trusted: IP address mismatch"),
    ],
)
def test_a_page_is_fetched_only_with_a_good_certificate(tmp_path, name, trusted, answer):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={name}"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    environment = os.environ | ({"SSL_CERT_FILE": str(certificate)} if trusted else {})
    with Site({"/": html()}, tls=tls) as site:
        printed = subprocess.check_output([sys.executable, "-c", FETCH, site.url()], env=environment, text=True)
    assert printed.startswith(answer)
    assert site.paths() == ["/"] * (answer == "200")
