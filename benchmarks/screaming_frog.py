"""Ranks a generated Screaming Frog export with liverank and with pandas + igraph, each as a whole process.

The export has the columns, quoting and mix of rows of a real "All Inlinks" export, and is ordered as that is, by
destination.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.graphs import cached
from benchmarks.measure import LIVERANK, compare, in_turns, peer_command, read_ranks, true_error

SITE = "https://www.example-shop.org"
ROWS_PER_PAGE = 72
MENU_PAGES = 20
LINK_PATHS = {
    "Navigation": "//body/div[2]/header/div/nav/ul[@class='navbar-nav'][1]/li[2]/ul/li[{}]/a",
    "Footer": "//body/div[2]/footer/section[2]/div/div/div/div[@class='footer-links']/ul/li[{}]/a",
    "Content": "//body/div[2]/main/div/div/div[@class='frame-container']/div/p[{}]/a",
    "Head": "//head/link[{}]",
}


def page_url(page: pl.Expr) -> pl.Expr:
    return pl.format(SITE + "/category-{}/products/a-fairly-long-descriptive-title-{}", page % 97, page)


def numbered_rows(rows: int) -> pl.DataFrame:
    """Of every 100 pages, one redirects, two are copies with a canonical, and one is gone."""
    random, pages = np.random.default_rng(0), max(rows // ROWS_PER_PAGE, 200)
    every = np.arange(pages)
    moved, copies = every[every % 100 == 50], every[np.isin(every % 100, (51, 52))]
    read = every[~np.isin(every % 100, (50, 99))]
    count = rows - len(moved) - len(read)
    source, draw = random.choice(read, count), random.random(count)
    nearby, popular = (
        (source + random.integers(-15, 15, count)) % pages,
        (pages * random.random(count) ** 3).astype(int),
    )
    choices = [
        (0.35, "Hyperlink", "Navigation", random.integers(MENU_PAGES, size=count)),
        (0.42, "Hyperlink", "Footer", MENU_PAGES + random.integers(5, size=count)),
        (0.47, "Hyperlink", "Footer", -random.integers(1, 8, count)),  # on other sites
        (0.65, "Hyperlink", "Content", nearby),
        (0.77, "Hyperlink", "Content", popular),
        (0.92, "Image", "Content", nearby),
        (0.96, "CSS", "Head", source % 3),
        (1.00, "JavaScript", "Head", source % 4),
    ]
    chosen = np.searchsorted([share for share, *_ in choices], draw)
    parts = [
        (kind, place, source[chosen == at], ends[chosen == at]) for at, (_, kind, place, ends) in enumerate(choices)
    ]
    parts.append(("HTTP Redirect", "", moved, moved + 1))
    parts.append(("HTML Canonical", "Head", read, np.where(np.isin(read, copies), read // 100 * 100 + 53, read)))
    frames = (
        pl.DataFrame({"source": sources, "target": targets}).with_columns(kind=pl.lit(kind), place=pl.lit(place))
        for kind, place, sources, targets in parts
    )
    return (
        pl.concat(frames)
        .with_columns(is_asset=~pl.col("kind").str.starts_with("H"))
        .sort("is_asset", "target", "source")
    )


def export_rows(numbered: pl.DataFrame) -> Iterator[pl.DataFrame]:
    source, target, kind, place = map(pl.col, ("source", "target", "kind", "place"))
    asset = pl.format(SITE + "/fileadmin/_processed_/assets/{}-{}", kind, target)
    elsewhere = pl.format("https://social{}.example.com/example-shop", target)
    status = pl.when("is_asset").then(200).otherwise((target % 100).replace_strict({50: 301, 99: 404}, default=200))
    nofollow = (kind == "Hyperlink") & ((source + 3 * target) % 53 == 0) & (place == "Content")
    columns = {
        "Type": kind,
        "Source": page_url(source),
        "Destination": pl.when("is_asset").then(asset).when(target < 0).then(elsewhere).otherwise(page_url(target)),
        "Size (Bytes)": 20_000 + target % 30_000,
        "Alt Text": pl.when(kind == "Image").then(pl.format("A picture of product {}", target)).otherwise(pl.lit("")),
        "Anchor": pl.when(target % 40 == 30)
        .then(pl.format('The 12" model {}, in stock', target))
        .otherwise(pl.format("Read about product {}", target)),
        "Status Code": status,
        "Status": status.replace_strict({200: "OK", 301: "Moved Permanently", 404: "Not Found"}),
        "Follow": ~nofollow,
        "Target": pl.when(target < 0).then(pl.lit("_blank")).otherwise(pl.lit("")),
        "Rel": pl.when(nofollow).then(pl.lit("nofollow")).otherwise(pl.lit("")),
        "Path Type": pl.lit("Root-Relative"),
        "Link Path": place.replace_strict(LINK_PATHS, default="").str.replace("{}", "7", literal=True),
        "Link Position": place,
        "Link Origin": pl.lit("HTML"),
    }
    return (rows.select(**columns) for rows in numbered.iter_slices(500_000))


def export_file(rows: int) -> Path:
    def write(file):
        for at, part in enumerate(export_rows(numbered_rows(rows))):
            part.write_csv(file, include_header=not at, include_bom=not at, quote_style="always")

    return cached(f"all_inlinks-{rows}.csv", write)


def beside_pandas(rows: int, runs: int = 3) -> None:
    """The peer solves with igraph, so its ranks are the exact ones."""
    export = export_file(rows)
    with TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "liverank.csv"), Path(folder, "peer.csv")
        commands = {
            "liverank": [*LIVERANK, "rank", export, "--out", ours],
            "pandas + igraph": peer_command("screaming_frog", export, theirs),
        }
        own, peer = in_turns(commands, runs)
        error = true_error(read_ranks(ours), read_ranks(theirs).rename({"rank": "exact"}))
    compare(f"an export of {rows:,} rows, {export.stat().st_size / 1e6:,.0f} MB", own._replace(error=error), peer)
