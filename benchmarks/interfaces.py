"""Every command that ends by itself and every endpoint, on graphs of different sizes. They have no peers."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from benchmarks.graphs import Graph
from benchmarks.measure import LIVERANK
from benchmarks.service import rest
from benchmarks.stopwatch import Stopwatch, Timing
from liverank_cli.main import build_app
from tests.crawler.site import Site, html

LEFT_OUT = {
    "demo": "never ends; it starts as `up` does",
    **dict.fromkeys(("serve", "stream worker", "batch worker", "crawl worker"), "never ends; `up` starts it"),
    **dict.fromkeys(("feed", "follow"), "never ends; the part `export` times its work"),
}
_WAIT = {"wait": True, "timeout": 600}
_TRAFFIC = 10_000
_CRAWLED = 100


def _load(watch: Stopwatch, graph: Graph, pages: list[str]) -> None:
    watch.command("init")
    watch.command("ingest, until answers reflect it", graph.file, "--wait")
    watch.command("batch run, the first")
    some = list(enumerate(itertools.islice(itertools.cycle(pages), _TRAFFIC // 2)))
    visits = [{"type": "visit", "page": page, "visitor": f"v{n % 999}", "segment": f"s{n % 3}"} for n, page in some]
    searches = [{"type": "search", "query": f"query {n % 500}", "visitor": f"v{n}"} for n, _ in some]
    watch.call(f"POST /v1/events, {_TRAFFIC:,} visits and searches", visits + searches, once=True, **_WAIT)
    change = {"type": "link", "source": pages[0], "target": pages[-1]}
    watch.call("POST /v1/events, a link, until answers reflect it", change, once=True, **_WAIT)
    watch.call("PUT /v1/seeds/{name}", {"seeds": pages[:10]}, name="trusted", once=True)
    watch.call("POST /v1/batch/runs, until it is served", once=True, **_WAIT)


def _ask(watch: Stopwatch, best: str, pages: list[str]) -> None:
    for words in ("status", "top", "dead-letters", "movers", "keep", "seeds list", "doctor"):
        watch.command(words)
    for words in ("visitors", "distinct", "trending", "suggest-rules"):
        watch.command(words)
    for words in ("why", "history", "seen"):
        watch.command(words, best)
    watch.command("suggest", "que")
    watch.command("export", "--out", watch.folder / "ranks.csv")

    for path in ("/", "/openapi.json", "/opensearch.xml", "/healthz", "/readyz", "/metrics"):
        watch.call(f"GET {path}")
    for name in ("status", "top", "movers", "seeds", "visitors", "distinct", "trending", "suggest/rules", "export"):
        watch.call(f"GET /v1/{name}")
    for name in ("rank", "why", "history", "seen"):
        watch.call(f"GET /v1/{name}", page=best)
    watch.call("GET /v1/top, of a seed set", seeds="trusted")
    watch.call("GET /v1/export, as Parquet", format="parquet")
    watch.call("GET /v1/suggest", q="que")
    watch.call("GET /v1/suggest, pages", q=best[:3], kind="pages")
    watch.call(f"POST /v1/rank, {_TRAFFIC:,} pages", {"pages": (pages * _TRAFFIC)[:_TRAFFIC]})
    watch.call("POST /v1/what-if", {"link": [{"source": best, "target": pages[-1]}]})


def _hide_suggestions(watch: Stopwatch) -> None:
    for words in ("suggest-delete", "suggest-block", "suggest-restore"):
        watch.command(words, "query 1")
    for endpoint in ("DELETE /v1/suggest", "PUT /v1/suggest/blocked", "DELETE /v1/suggest/rules"):
        watch.call(endpoint, text="query 2", once=True)


def _crawl(watch: Stopwatch) -> None:
    paths = [f"/{number}" for number in range(1, _CRAWLED)]
    with Site({"/": html(*paths)} | dict.fromkeys(paths, html("/"))) as site:
        watch.command(f"crawl start, {_CRAWLED} pages to their ranks", site.url(), "--delay", 0, "--wait")
        watch.call("GET /v1/crawl")
        watch.call("GET /v1/page", url=site.url())
        watch.call("POST /v1/crawl", {"seeds": [site.url()], "delay": 0}, once=True)
        watch.command("crawl pause")
        watch.command("crawl resume")
        watch.call("PATCH /v1/crawl", {"state": "paused"}, once=True)
        watch.command("crawl stop")


def _time_all(watch: Stopwatch, graph: Graph) -> set[str]:
    """Returns the endpoints that the API says it has. What sets the workers going comes after what only reads."""
    with graph.file.open() as lines:
        pages = list(dict.fromkeys(line.split()[1] for line in itertools.islice(lines, 50_000)))
    watch.command("compile, when it has been done")
    watch.command("rank", graph.file, "--out", watch.folder / "ranks.csv")
    watch.command("what-if", graph.file, "--link", pages[0], pages[-1])
    with watch.up("up, to ready on a new folder"):
        _load(watch, graph, pages)
        rest(watch)
        _ask(watch, watch.http.get("/v1/top").json()["ranks"][0]["page"], pages)
        watch.command("backup", backup := watch.folder / "backup")
        watch.command("restore, to a graph with no workers", backup, "--graph", "copy")
        watch.command("trim")
        _hide_suggestions(watch)
        rest(watch)
        _crawl(watch)
        watch.command("seeds add", "other", pages[0])
        watch.command("seeds remove", "other")
        watch.call("DELETE /v1/seeds/{name}", name="trusted", once=True)
        paths = watch.http.get("/openapi.json").json()["paths"]
    with watch.up("up, to ready with the graph"):
        return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def _commands_of(command: Any, *words: str) -> Iterator[str]:
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands_of(inner, *words, name)
    if not hasattr(command, "commands"):
        yield " ".join(words)


def _print(columns: dict[str, dict[str, Timing]]) -> None:
    rows = {label: [timings[label] for timings in columns.values()] for label in next(iter(columns.values()))}
    width = max(map(len, rows))
    print(" " * width, *(f"{name:>12}".ljust(26) for name in columns))
    for label in sorted(rows, key=lambda label: max(rows[label]), reverse=True):
        print(label.ljust(width), *(str(timing).ljust(26) for timing in rows[label]))
    for name, reason in LEFT_OUT.items():
        print(name.ljust(width), f"left out: {reason}")


def run(graphs: Sequence[Graph]) -> None:
    subprocess.run([*LIVERANK, "compile"], check=True)
    existing, columns = set(_commands_of(typer.main.get_command(build_app()))), {}
    for graph in graphs:
        with tempfile.TemporaryDirectory() as folder:
            existing |= _time_all(watch := Stopwatch(Path(folder)), graph)
        columns[graph.name] = watch.timings
    _print(columns)
    if missed := existing - {label.partition(",")[0] for label in watch.timings} - set(LEFT_OUT):
        raise SystemExit(f"Neither timed nor left out with a reason: {', '.join(sorted(missed))}")
