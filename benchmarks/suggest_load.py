"""The queries and requests of the typeahead's benchmark, and the wrk that sends them."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl
import psutil

CONNECTIONS = 64
_WORDS = 200_000
_LETTERS = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddlllluuucccmmmwwffggyyppbvkjxqz"
_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format(nil, path) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def bing_queries(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, separator="\t", quote_char=None)
    return rows.group_by(query="Query").agg(count=pl.col("PopularityScore").sum()).sort("query")


def generated_queries(count: int) -> pl.DataFrame:
    """Distinct queries of one to five words. Both the words and the queries follow Zipf's law."""
    random = np.random.default_rng(1)
    lengths = random.integers(2, 11, _WORDS)
    words = pl.Series(["".join(_LETTERS[at] for at in random.integers(0, len(_LETTERS), n)) for n in lengths])
    queries = pl.Series("query", [], pl.String)
    while len(queries) < count:
        drawn = pl.DataFrame({str(n): words[(_WORDS ** random.random(count)).astype(int) - 1] for n in range(5)})
        sizes = pl.Series(random.choice(range(1, 6), count, p=[0.2, 0.35, 0.25, 0.13, 0.07]))
        more = drawn.select(query=pl.concat_list(pl.all()).list.head(pl.lit(sizes)).list.join(" "))["query"]
        queries = pl.concat([queries, more]).unique(maintain_order=True)
    return pl.DataFrame({"query": queries[:count], "count": count // np.arange(1, count + 1)})


def request_paths(queries: pl.DataFrame, workload: str, count: int, seed: int) -> list[str]:
    """Prefixes of queries that are drawn as often as they are searched, or, for `uniform`, all equally often."""
    random = np.random.default_rng(seed)
    odds = queries["query"].str.len_chars().to_numpy() * (1.0 if workload == "uniform" else queries["count"].to_numpy())
    drawn = queries["query"][random.choice(len(odds), count, p=odds / odds.sum())]
    typed = [query[: 1 + int(cut * len(query))] for query, cut in zip(drawn, random.random(count), strict=True)]
    if workload == "typos":  # one request in ten has two neighbouring characters swapped
        for row in range(0, count, 10):
            text, at = typed[row], random.integers(len(typed[row]))
            typed[row] = text[:at] + text[at : at + 2][::-1] + text[at + 2 :]
    return [f"/v1/suggest?q={quote(text, safe='')}" for text in typed]


class Load(NamedTuple):
    per_s: float
    slowest_percent: str
    cpu_s_per_request: float


def run_wrk(port: int, paths: list[str], seconds: int, servers: list[psutil.Process], folder: Path) -> Load:
    (script := folder / "requests.lua").write_text(_SCRIPT)
    (listed := folder / "paths.txt").write_text("\n".join(paths))
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "--latency", "-s", str(script)]
    before = _cpu_s(servers)
    command = ["wrk", *options, f"http://127.0.0.1:{port}", "--", str(listed)]
    report = subprocess.run(command, check=True, capture_output=True, text=True, timeout=seconds + 60).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    patterns = r"Requests/sec:\s+(\S+)", r" 99%\s+(\S+)", r"(\d+) requests in"
    per_s, slowest, requests = (re.findall(pattern, report)[0] for pattern in patterns)
    return Load(float(per_s), slowest, (_cpu_s(servers) - before) / int(requests))


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
