"""`liverank.Client` against a real service with a token, all of it run among a user's modules of the layers' names."""

import os
import subprocess
import sys

import httpx
import numpy as np
import pytest

import liverank
from liverank.events import Link
from liverank_cli.stack.ports import free_port
from tests.pipelines.paths import EXAMPLES
from tests.support.cluster import Cluster
from tests.support.reference import Replay, assert_ranks, link

TOKEN = "a-token-that-is-long-enough-for-the-api"


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    (tmp_path / "batch").mkdir()
    for name in ("stream.py", "batch/__init__.py", "serving.py"):
        (tmp_path / name).write_text("OWNER = 'user'\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])))
    return tmp_path


def test_sending_and_reading(servers, users_folder, monkeypatch):
    monkeypatch.setenv("LIVERANK_TOKEN", TOKEN)
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    with Cluster(servers, users_folder, "--partitions", 2) as cluster:
        monkeypatch.setenv("LIVERANK_URL", f"http://127.0.0.1:{cluster.port}")
        cluster.start("stream", "worker")
        cluster.start("batch", "worker")
        with liverank.Client() as client:
            check_client(client)
        with liverank.Client(token="wrong") as stranger, pytest.raises(liverank.InputError, match="401"):
            stranger.top()
    with liverank.Client() as client, pytest.raises(liverank.UnavailableError, match=str(cluster.port)):
        client.status()


def check_client(client):
    events = [link("=a&b", "b"), link("b", "7", 2), link("b", "=a&b")]
    with pytest.raises(liverank.InputError, match=r"event 2 is invalid.*wieght"):
        client.send([link("never", "sent"), link("a", "b", wieght=2)])
    # Together these are too large for one request, and only their order leaves the link gone.
    padded = [
        {"type": kind, "source": "x", "target": "y", "meta": "m" * 800_000} for kind in ["link"] * 21 + ["unlink"]
    ]
    assert client.send(iter(padded)) == 22
    assert client.send(events[0]) == 1
    assert client.send([Link("b", np.int64(7), np.float32(2)), events[2]], wait=True) == 2

    expected, everything = Replay(events).ranks(), client.export()
    assert_ranks(dict(everything), everything.error_bound, expected, 1e-3)
    assert client.rank(7) == pytest.approx(expected["7"], abs=1e-3)
    assert client.rank("never") is None
    assert [each.page for each in client.ranks(["b", "x", "=a&b"]).ranks if each.rank] == ["b", "=a&b"]
    assert [each.page for each in client.top(2, 1).ranks] == sorted(expected, key=expected.get, reverse=True)[1:]
    assert client.run_batch() <= client.top(layer="batch").generation
    assert client.status()["pages"] == 3
    assert client.get("/v1/seen", page="b")["seen"] and client.get("/v1/seen?page=b")["seen"]
    with pytest.raises(liverank.InputError, match="limit"):
        client.top(0)


def test_a_script_keeps_its_own_modules(users_folder):
    """Reading an archive starts a child process, and the script has no guard against being run again."""
    script = "import stream, liverank\nprint(len(liverank.rank('crawl.warc.gz')))\nimport batch, serving\n"
    (users_folder / "main.py").write_text(script + "print(stream.OWNER, batch.OWNER, serving.OWNER)")
    subprocess.run([sys.executable, EXAMPLES], check=True)
    done = subprocess.run([sys.executable, "main.py"], capture_output=True, text=True, check=True)
    pages, *owners = done.stdout.split()
    assert int(pages) > 50
    assert owners == ["user"] * 3


def test_a_login_page_is_no_acknowledgement(monkeypatch):
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(200, html="<h1>Sign in</h1>"))
    with liverank.Client("http://127.0.0.1:8000") as client, pytest.raises(liverank.InputError, match="a web page"):
        client.send({"type": "link", "source": "a", "target": "b"})
