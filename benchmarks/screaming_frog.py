"""Ranks a generated Screaming Frog export with liverank and with pandas + igraph, each as a whole process.

    python -m benchmarks.screaming_frog [--rows 10000000] [--runs 3] [--peers FOLDER] [--export FILE]

The peers are installed in a virtual environment of their own. The export has the columns, quoting and mix of rows of a
real "All Inlinks" export, and is ordered as that is, by destination.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

PEERS = ["pandas", "pyarrow", "igraph"]
SITE = "https://www.example-shop.org"
ROWS_PER_PAGE = 72
MENU_PAGES = 20
MOST_L1_GAP = 2e-6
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


def write_export(path: Path, rows: int) -> None:
    with path.open("wb") as file:
        for at, part in enumerate(export_rows(numbered_rows(rows))):
            part.write_csv(file, include_header=not at, include_bom=not at, quote_style="always")


def peers_python(folder: Path) -> Path:
    if not (python := folder / "bin" / "python").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS], check=True)
    return python


def measured(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def l1_gap(ours: Path, theirs: Path) -> float:
    both = pl.read_csv(ours).join(pl.read_csv(theirs), on="page", how="full")
    assert not any(both.null_count().row(0)), "the two have different pages"
    return float((both["rank"] - both["rank_right"]).abs().sum())


def compare(export: Path, python: Path, folder: Path, runs: int) -> None:
    ours, theirs = folder / "liverank.csv", folder / "peer.csv"
    commands = {
        "liverank": [sys.executable, "-m", "liverank_cli", "rank", export, "--out", ours],
        "pandas + igraph": [python, "-I", Path(__file__).with_name("screaming_frog_peer.py"), export, theirs],
    }
    # They take turns, after a first turn that fills the caches.
    turns = [[measured(command) for command in commands.values()] for _ in range(1 + runs)][1:]
    figures = [[statistics.median(figure) for figure in zip(*own, strict=True)] for own in zip(*turns, strict=True)]
    for name, (seconds, megabytes) in zip(commands, figures, strict=True):
        print(f"{name}: {seconds:.2f} s, {megabytes:,.0f} MB")
    (seconds, megabytes), (peer_seconds, peer_megabytes) = figures
    gap = l1_gap(ours, theirs)
    print(
        f"{peer_seconds / seconds:.1f}x as fast in 1/{peer_megabytes / megabytes:.1f} of the memory; L1 gap {gap:.1e}"
    )
    assert gap < MOST_L1_GAP, "the ranks differ"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", type=Path, help="the peers' virtual environment, which is made if it is missing")
    parser.add_argument("--export", type=Path, help="an export to use, which is generated if it is missing")
    given = parser.parse_args()
    with TemporaryDirectory(prefix="liverank-") as temporary:
        export = given.export or Path(temporary, "all_inlinks.csv")
        if not export.exists():
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(write_export, export, given.rows).result()
        print(f"{export.name}: {export.stat().st_size / 1e6:,.0f} MB")
        compare(export, peers_python(given.peers or Path(temporary, "peers")), Path(temporary), given.runs)


if __name__ == "__main__":
    main()
