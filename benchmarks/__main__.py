"""liverank beside its peers, each checked against an exact solve: `python -m benchmarks [PART...]`.

Nothing else should run meanwhile. It needs Linux, wrk, and Java for Spark. The peers and the generated graphs are kept
in liverank's cache folder.
"""

import argparse
import compileall
from pathlib import Path

from benchmarks import events, interfaces, questions, rank_file, scale, screaming_frog, service, solve
from benchmarks.graphs import Graph

# Each with the graphs that it runs on by default. Nothing was tuned on wiki-Vote.
PARTS = {
    "solve": ["cnr-2000", "rmat-16M", "web-10M"],
    "files": ["cnr-2000+urls", "cnr-2000", "web-10M+urls", "wikispeedia", "wiki-Vote"],
    "service": ["cnr-2000", "cnr-2000+urls"],
    "backlog": ["cnr-2000+urls"],
    "export": ["cnr-2000+urls"],  # the graph is the one that `follow` takes
    "scale": ["web-10M", "web-100M", "star-2M", "chain-2M"],
    "interfaces": ["wikispeedia", "web-10M+urls"],  # every command and endpoint, in one table
}
_SMALL_BYTES = 10**7


def run(part: str, graph: Graph, given: argparse.Namespace) -> None:
    if part == "solve":
        solve.beside_libraries(graph)
        solve.beside_gap(graph, given.gap) if given.gap else print("GAP is left out: name its program with --gap")
    elif part == "files":
        is_small = graph.file.stat().st_size < _SMALL_BYTES
        rank_file.beside_pipelines(graph, ["NetworkX"] if is_small else ["NetworKit", "igraph", "rustworkx", "SciPy"])
    elif part == "service":
        service.run(graph, given.stream_workers, given.batch_workers, graph.name == "cnr-2000" and given.engines)
    elif part == "backlog":
        events.backlog(graph, given.stream_workers)
    elif part == "export":
        screaming_frog.beside_pandas(given.rows)
        questions.run(given.rows, graph)
    else:
        scale.run(graph, given.stream_workers, given.batch_workers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--graphs", nargs="+", help=Graph.__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of the public data sets")
    parser.add_argument("--gap", type=Path, help="the program `pr` of the GAP benchmark suite")
    parser.add_argument("--engines", action=argparse.BooleanOptionalAction, default=True, help="run Pathway and Spark")
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the crawl export")
    parser.add_argument("--stream-workers", type=int, default=1)
    parser.add_argument("--batch-workers", type=int, default=2)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    for package in ("liverank", "liverank_cli", "stream", "batch", "serving"):
        compileall.compile_dir(package, quiet=1)  # as pip has done for the peers
    for part in given.parts or PARTS:
        graphs = [Graph(name, given.data) for name in given.graphs or PARTS[part]]
        if part == "interfaces":
            interfaces.run(graphs)
        else:
            for graph in graphs:
                run(part, graph, given)
