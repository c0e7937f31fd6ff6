"""Refuses a request for a crawl that is wrong, and writes the rest in canonical form."""

import re
from typing import Any

import msgspec
from ada_url import check_url

from liverank.crawler.policy import MAX_URL_LENGTH, Policy, Request
from liverank.errors import InputError
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import canonical, host_of


def check_request(given: Any) -> Request:
    """From plain values, as JSON gives them. The result has canonical seeds, hosts and URLs."""
    try:
        request = msgspec.convert(given, Request)
    except msgspec.ValidationError as error:
        raise InputError(f"the crawl's settings are wrong: {error}") from None
    _check_intervals(request)
    request = msgspec.structs.replace(
        request,
        seeds=list(dict.fromkeys(map(_url, request.seeds))),
        block=[_url(entry) if "://" in entry else _host(entry) for entry in request.block],
        pins={_host(host): region for host, region in request.pins.items()},
    )
    if len(msgspec.msgpack.encode(request)) > MAX_RECORD_BYTES:
        raise InputError(f"the seeds and the block list take more than {MAX_RECORD_BYTES:,} bytes: send them in parts")
    return request


def _check_intervals(policy: Policy) -> None:
    """The default interval yields to the bounds. One that was asked for must not be overruled in silence."""
    least, most = f"recrawl_min ({policy.recrawl_min:.10g} s)", f"recrawl_max ({policy.recrawl_max:.10g} s)"
    if policy.recrawl_min > policy.recrawl_max:
        raise InputError(f"{least} is above {most}")
    if policy.recrawl != Policy().recrawl and not policy.recrawl_min <= policy.recrawl <= policy.recrawl_max:
        raise InputError(f"recrawl ({policy.recrawl:.10g} s) is not between {least} and {most}: set the bound too")


def _url(text: str) -> str:
    url = canonical(text)
    if not url.startswith(("http://", "https://")) or not check_url(url):
        raise InputError(f"{text[:200]!r} is not an http or https URL")
    if "@" in url.split("/", 3)[2]:
        raise InputError(f"a URL of {host_of(url)} has a user name or password, which would end up in the graph")
    if len(url) > MAX_URL_LENGTH:
        raise InputError(f"{url[:100]}... is longer than {MAX_URL_LENGTH} characters")
    return url


def _host(text: str) -> str:
    if not re.fullmatch(r"[^\s/:@?#*]+|\[[0-9a-fA-F:.]+\]", text) or text.startswith("."):
        raise InputError(f"{text[:200]!r} is not a host name such as example.org, which covers its subdomains too")
    return host_of(_url(f"http://{text}/")).rstrip(".")
