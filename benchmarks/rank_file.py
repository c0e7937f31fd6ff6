"""`liverank rank` from a file to a file, as a whole process."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.graphs import Graph
from benchmarks.measure import LIVERANK, compare, exact_table, in_turns, peer_command, read_ranks, true_error


def beside_pipelines(graph: Graph, libraries: list[str], runs: int = 3) -> None:
    with TemporaryDirectory() as folder:
        commands = {"liverank": [*LIVERANK, "rank", graph.file, "--out", Path(folder, "liverank.csv")]}
        commands |= {
            name: peer_command("rank_file", name, graph.file, Path(folder, f"{name}.csv")) for name in libraries
        }
        results = [
            result._replace(error=true_error(read_ranks(Path(folder, f"{result.name}.csv")), exact_table(graph)))
            for result in in_turns(commands, runs)
        ]
    compare(f"file to file, {graph.name}", *results)
