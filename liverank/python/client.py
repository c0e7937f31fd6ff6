"""A client for a running service's REST API."""

import os
from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal, Self

import httpx
import msgspec

from liverank.errors import InputError, LiverankError, UnavailableError
from liverank.events import Event, Name, parse_event
from liverank.json_arrays import json_arrays
from liverank.limits import MAX_BODY_BYTES, MAX_RECORD_BYTES

if TYPE_CHECKING:
    from liverank.levels import Level
    from liverank.python.ranks import Ranks

Layer = Literal["live", "batch"]

_LOCAL_URL = "http://127.0.0.1:8000"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_GRACE_S = 15  # for the server's own answer that a wait has run out
_BODY_BYTES = MAX_BODY_BYTES // 2
_JSON = {"content-type": "application/json"}


class PageRank(msgspec.Struct, frozen=True):
    page: str
    rank: float | None  # None for a page that the graph does not have
    score: float | None


class Answer(msgspec.Struct, frozen=True):
    ranks: list[PageRank]
    error_bound: float
    layer: Layer
    as_of: str | None
    generation: int


class Client:
    """`url` and `token` default to LIVERANK_URL and LIVERANK_TOKEN. Threads may share one client."""

    def __init__(self, url: str | None = None, *, token: str | None = None, timeout: float = 60.0) -> None:
        token = (os.environ.get("LIVERANK_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("the token must be printable ASCII")
        self._timeout = timeout
        address = _address(url or os.environ.get("LIVERANK_URL") or _LOCAL_URL)
        self._shown_url = address.copy_with(userinfo=b"")
        self._http = httpx.Client(
            base_url=address,
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=timeout + _GRACE_S,
            mounts={f"all://{address.netloc.decode()}": None} if address.host in _LOOPBACK else {},  # past any proxy
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def send(self, events: Event | Mapping[str, Any] | Iterable[Event | Mapping[str, Any]], wait: bool = False) -> int:
        """Returns their number once they are in Kafka, or with `wait` once ranks reflect them.

        All are checked before any is sent.
        """
        several = [events] if isinstance(events, Mapping | msgspec.Struct) else events
        texts = [_event_text(event, number) for number, event in enumerate(several, 1)]
        waiting = {"wait": True, "timeout": self._timeout} if wait else {}
        answers = [self._request("POST", "/v1/events", waiting, body) for body in json_arrays(texts, _BODY_BYTES)]
        if wait and not all(answer.json()["applied"] for answer in answers):
            raise UnavailableError(f"the events are in Kafka, but ranks did not reflect them in {self._timeout:g} s")
        return len(texts)

    def rank(self, page: Name, *, level: "Level" = "page", layer: Layer | None = None) -> float | None:
        """None for a page that the graph does not have."""
        return self.ranks([page], level=level, layer=layer).ranks[0].rank

    def ranks(self, pages: Iterable[Name], *, level: "Level" = "page", layer: Layer | None = None) -> Answer:
        """In the order asked, and all from one view."""
        if isinstance(pages, str):
            raise InputError("ranks takes a list of pages, and rank takes one")
        response = self._request("POST", "/v1/rank", {"level": level, "layer": layer}, _encode({"pages": list(pages)}))
        return msgspec.json.decode(response.content, type=Answer)

    def top(self, limit: int = 10, offset: int = 0, *, level: "Level" = "page", layer: Layer | None = None) -> Answer:
        response = self._request("GET", "/v1/top", {"limit": limit, "offset": offset, "level": level, "layer": layer})
        return msgspec.json.decode(response.content, type=Answer)

    def export(self, *, level: "Level" = "page", layer: Layer | None = None) -> "Ranks":
        """All pages, as `liverank.rank` gives them."""
        import polars as pl  # slow to import, and a producer of events has no use for it

        from liverank.python.ranks import Ranks

        response = self._request("GET", "/v1/export", {"format": "parquet", "level": level, "layer": layer})
        return Ranks(pl.read_parquet(BytesIO(response.content)), None, float(response.headers["liverank-error-bound"]))

    def run_batch(self) -> int:
        """Asks for a batch run, waits for it, and returns its generation."""
        run = self._request("POST", "/v1/batch/runs", {"wait": True, "timeout": self._timeout}).json()
        if run["state"] != "finished":
            raise UnavailableError(f"the run was asked for, but has not finished within {self._timeout:g} s")
        return int(run["generation"])

    def status(self) -> dict[str, Any]:
        return dict(self.get("/v1/status"))

    def get(self, path: str, **parameters: Any) -> Any:
        """The JSON answer to any other question of the REST API."""
        return self._request("GET", path, parameters).json()

    def _request(self, method: str, path: str, query: Mapping[str, Any], body: bytes | None = None) -> httpx.Response:
        path, _, written = path.partition("?")  # httpx would drop it in favour of `params`
        given = httpx.QueryParams(written).merge({name: value for name, value in query.items() if value is not None})
        try:
            # With one leading slash, a path cannot name another host, which would be sent the token.
            response = self._http.request(method, "/" + path.lstrip("/"), params=given, content=body, headers=_JSON)
        except httpx.RequestError as error:
            raise UnavailableError(f"no answer from liverank at {self._shown_url}: {error!r}") from error
        if not response.is_success:
            raise _error(response)
        if response.headers.get("content-type", "").startswith("text/html"):  # or events would seem to have been sent
            raise InputError(f"{self._shown_url} answered with a web page, such as a login, and not as liverank does")
        return response


def _address(url: str) -> httpx.URL:
    try:
        if (address := httpx.URL(url)).scheme in ("http", "https") and address.host:
            return address
    except httpx.InvalidURL:
        pass
    raise InputError(f"the service's address must be a URL such as {_LOCAL_URL}")


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, which is what frames hand out."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def _event_text(event: object, number: int) -> bytes:
    try:
        if len(text := _encode(event)) > MAX_RECORD_BYTES:
            raise InputError(f"it is larger than {MAX_RECORD_BYTES:,} bytes")
        parse_event(text)
    except (TypeError, ValueError) as error:
        raise InputError(f"event {number} is invalid, so none was sent: {error}") from None
    return text


def _error(response: httpx.Response) -> LiverankError:
    status = response.status_code
    if response.is_redirect:  # not followed, since a POST would arrive as a GET
        return InputError(f"the service's address redirects to {response.headers.get('location')}; give that one")
    is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
    message = f"{status} {response.reason_phrase}: {response.json()['detail'] if is_problem else response.text[:200]}"
    if status in (408, 429, 502, 503, 504):
        return UnavailableError(message)
    return InputError(message) if response.is_client_error else LiverankError(message)
