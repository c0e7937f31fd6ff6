"""The graphs that the benchmarks run on, as pairs of page numbers and as files."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from platformdirs import user_cache_path

CACHE = user_cache_path("liverank") / "benchmarks"
_CHUNK = 2_000_000
_WORDS = ["news", "shop", "docs", "archive", "people", "research", "products", "blog", "events", "projects", "help"]

Links = tuple[np.ndarray, np.ndarray]


def cached(name: str, write: Callable[[IO[bytes]], None]) -> Path:
    if not (path := CACHE / name).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with (partial := path.with_suffix(".part")).open("wb") as file:
            write(file)
        partial.rename(path)
    return path


def rmat(links: int, seed: int = 1) -> Iterator[Links]:
    """Graph500's parameters: 16 links a page, no locality, and in no order."""
    random, bits = np.random.default_rng(seed), round(np.log2(links / 16))
    shuffled = random.permutation(1 << bits).astype(np.int32)
    for start in range(0, links, _CHUNK):
        source, target = np.zeros((2, min(_CHUNK, links - start)), np.int32)
        for _ in range(bits):
            quadrant = random.random(len(source), np.float32)
            source = 2 * source + (quadrant >= 0.76)
            target = 2 * target + (((quadrant >= 0.57) & (quadrant < 0.76)) | (quadrant >= 0.95))
        yield shuffled[source], shuffled[target]


def web(links: int, seed: int = 1) -> Iterator[Links]:
    """Like a crawl: sites of very different sizes, whose pages link to the top, to neighbours, and seldom away.

    It has 12 links a page, and a fifth of the pages have none.
    """
    random, pages = np.random.default_rng(seed), links // 12
    ends = np.cumsum(np.minimum(20 * (1 + random.pareto(0.9, pages // 20 + 1)), pages // 10 + 1).astype(np.int64))
    edges = np.concatenate(([0], ends[ends < pages], [pages]))
    for first in range(0, pages, _CHUNK // 12):
        chunk = np.arange(first, min(pages, first + _CHUNK // 12))
        odds = random.lognormal(0, 0.9, len(chunk)) * (random.random(len(chunk)) > 0.2)
        source = np.repeat(chunk, random.multinomial(12 * len(chunk), odds / odds.sum()))
        kind, site = random.random(len(source)), np.searchsorted(edges, source, "right") - 1
        site = np.where(kind < 0.07, (len(edges) ** random.random(len(source))).astype(np.int64) - 1, site)
        start, size = edges[site], edges[site + 1] - edges[site]
        near_the_top = ((size + 1.0) ** random.random(len(source))).astype(np.int64) - 1
        near_the_source = (source - start + random.integers(-60, 61, len(source))) % size
        yield source, start + np.where(kind < 0.4, near_the_top, near_the_source)


def star(links: int) -> Iterator[Links]:
    """One page links to all others, and they to it."""
    others, hub = np.arange(1, links // 2 + 1), np.zeros(links // 2, np.int64)
    yield from ((hub, others), (others, hub))


def chain(links: int) -> Iterator[Links]:
    yield np.arange(links), np.arange(1, links + 1)


def url(number: pl.Expr) -> pl.Expr:
    """Some 80 characters, with 2,048 pages to a host."""
    words = pl.lit(pl.Series(_WORDS))
    section, topic = words.gather(number // 128 % len(_WORDS)), words.gather(number % len(_WORDS))
    pattern = "https://www.site{}.example.org/{}/2027/{}/an-article-about-{}-{}.html"
    return pl.format(pattern, number // 2048, section, number // 16 % 128, topic, number)


class Graph:
    """`cnr-2000`, `wikispeedia`, `wiki-Vote`, or a generator and a size, as in `rmat-16M`; then perhaps `+urls`."""

    def __init__(self, name: str, data: Path) -> None:
        self.name, self._data = name, data

    @cached_property
    def file(self) -> Path:
        """Tab-separated with no header or comments, so that every peer reads it its quickest way."""

        def write(file: IO[bytes]) -> None:
            for frame in self._frames():
                named = frame.select(s=url(pl.col("s")), t=url(pl.col("t"))) if "+urls" in self.name else frame
                named.write_csv(file, separator="\t", include_header=False, quote_style="never")

        return cached(f"{self.name}.tsv", write)

    @cached_property
    def numbered(self) -> tuple[pl.Series, Links]:
        """The names, and the distinct links as positions among them. Pages that have numbers stay in that order."""
        rows = _read(self.file).unique(maintain_order=True)
        names = pl.concat(rows.get_columns()).unique(maintain_order=True)
        names = names.sort() if names.dtype.is_integer() else names
        ends = rows.select(pl.all().replace_strict(names, np.arange(len(names), dtype=np.int32)))
        return names.cast(pl.String), (ends["s"].to_numpy(), ends["t"].to_numpy())

    def _frames(self) -> Iterator[pl.DataFrame]:
        kind, _, size = (name := self.name.removesuffix("+urls")).partition("-")
        if generate := {"rmat": rmat, "web": web, "star": star, "chain": chain}.get(kind):
            links = int(float(size[:-1]) * {"k": 1e3, "M": 1e6}[size[-1]])
            yield from (pl.DataFrame({"s": source, "t": target}) for source, target in generate(links))
        else:
            (path,) = (self._data / "graphs").glob(f"{name}.*")
            yield _read(path)[name == "wikispeedia" :]  # that one has a header


def _read(path: Path) -> pl.DataFrame:
    options = {"has_header": False, "new_columns": ["s", "t"], "comment_prefix": "#", "quote_char": None}
    return pl.read_csv(path, separator="\t", infer_schema_length=10_000, **options).drop_nulls()
