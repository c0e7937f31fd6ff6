"""Whether the workers are there and keep up."""

from collections import Counter
from collections.abc import Iterator

from batch.schedule import REST_PER_RUN
from liverank.events import now_ms
from liverank.kafka.client import past_trims
from liverank.kafka.dead_letters import read_dead_letters
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs, read_runs
from liverank.wording import counted, graph_size
from liverank_cli.doctor.findings import Finding, fault, ok, warning
from liverank_cli.status_text import run_text
from serving.answers import Status

_HIGH_LAG = 10_000  # records
_BATCH_PATIENCE_MS = 600_000
_WITHOUT = {
    "stream": "events wait in Kafka, and ranks change only with batch runs",
    "batch": "ranks stay at the live tolerance, and nothing answers `why` or `--level`",
}


def judge_workers(status: Status, partitions: int) -> Iterator[Finding]:
    counts = Counter[str](worker.role for worker in status.workers)
    if not counts["stream"] and not counts["batch"]:
        yield fault("workers", "none computes ranks", "Start `liverank stream worker` and `liverank batch worker`.")
    else:
        yield from (_judge_layer(role, counts[role], partitions) for role in _WITHOUT)
    if status.crawl and status.crawl.state == "running" and not counts["crawl"]:
        yield warning("workers", "a crawl is under way with no worker", "Start `liverank crawl worker`.")
    for topic in (each.topic for each in status.following if not each.workers):
        yield warning("workers", f"nothing follows {topic} any more", f"If it should, start `liverank follow {topic}`.")


def _judge_layer(role: str, count: int, partitions: int) -> Finding:
    if not count:
        return warning("workers", f"no {role} worker, so {_WITHOUT[role]}", f"Start `liverank {role} worker`.")
    found = f"{count} in the {role} layer, for {counted(partitions, 'partition')}"
    if count > partitions:
        return warning("workers", found, "Stop the idle ones, or restore a backup with more --partitions.")
    return ok("workers", found)


def judge_ranks(status: Status) -> Iterator[Finding]:
    for problem in status.problems:
        yield fault("ranks", problem, "If workers have just started, ask again. Otherwise read their logs.")
    if status.layer:
        size = graph_size(status.pages or 0, status.links or 0)
        yield ok("ranks", f"{size} from the {status.layer} layer, error at most {status.error_bound:.1e}")
    if status.lag is not None and status.lag > _HIGH_LAG:
        yield warning(
            "lag", counted(status.lag, "record"), "If it does not fall, add stream workers or read their logs."
        )
    elif status.lag is not None and status.layer:
        yield ok("lag", counted(status.lag, "record"))


async def check_dead_letters(graph: KafkaGraph) -> Finding:
    if not (letters := await read_dead_letters(graph, 1)):
        return ok("dead letters", "none")
    found = f"events were refused, the last at {letters[0].time}: {letters[0].reason}"
    return warning(
        "dead letters", found, "Mend their producer. `liverank dead-letters` lists them, and can replay them."
    )


async def check_batch(graph: KafkaGraph, status: Status) -> Finding:
    """No run starts while the graph stands still, so what counts is how long a change has waited for one."""
    runs = await read_runs(graph)
    waited_ms = await past_trims(lambda: _longest_wait_ms(graph, runs))
    last_run_ms = runs.finished.finished_ms - runs.finished.started.started_ms if runs.finished else 0
    found = run_text(status.batch) if status.batch else "no run yet"
    if waited_ms > _BATCH_PATIENCE_MS + 2 * REST_PER_RUN * last_run_ms:
        found += f"; a change has waited {waited_ms // 60_000:,} minutes for a run"
        return warning("batch", found, "Try `liverank batch run`, and read the batch workers' logs.")
    return ok("batch", found)


async def _longest_wait_ms(graph: KafkaGraph, runs: Runs) -> int:
    firsts = await graph.kafka.start_offsets(graph.topics.log, graph.definition.partitions)
    if runs.finished:
        firsts = list(map(max, firsts, runs.finished.started.cut))
    spans = {
        n: range(first, end)[:1] for n, (first, end) in enumerate(zip(firsts, await graph.log_ends(), strict=True))
    }
    written = [record.timestamp async for _, records in graph.kafka.read(graph.topics.log, spans) for record in records]
    return now_ms() - int(min(written)) if written else 0
