"""The service's state and a batch run's progress, in words."""

import asyncio

from rich.console import Console

from liverank.kafka.members import list_members
from liverank.kafka.runs import read_runs
from liverank_cli.output import say, table
from serving.answers import BatchRun, Status, Worker
from serving.backend import Backend
from serving.crawl.answers import Crawl
from serving.status import describe_run, read_progress

_REFRESH_S = 1.0


def status_text(status: Status) -> str:
    facts = [
        ("graph", status.graph),
        ("pages", _shown(status.pages, ",")),
        ("links", _shown(status.links, ",")),
        ("settled", "yes" if status.settled else "no"),
        ("error bound", _shown(status.error_bound, ".1e")),
        ("layer", _shown(status.layer)),
        ("as of", _shown(status.as_of)),
        ("lag", _shown(status.lag, ",")),
        ("dead letters", _shown(status.dead_letters, ",")),
        ("batch", run_text(status.batch) if status.batch else "no run yet"),
        *([("crawl", crawl_text(status.crawl))] if status.crawl else []),
        *(("following", f"{f.topic}, lag {f.lag:,}{'' if f.workers else ', not running'}") for f in status.following),
        *(("problem", problem) for problem in status.problems),
    ]
    workers = [(w.name, _role(w), f"{w.capacity:g}", " ".join(map(str, w.partitions)) or "-") for w in status.workers]
    listed = table(("worker", "role", "capacity", "partitions"), workers) if workers else "No workers."
    return f"{table((), facts)}\n\n{listed}"


def run_text(run: BatchRun) -> str:
    parts = [f"generation {run.generation} {run.state}"]
    if run.error_bound is not None:
        parts += [f"round {run.round}", f"error at most {run.error_bound:.1e}"]
    if run.seconds is not None:
        parts.append(f"{run.seconds:.1f} s")
    return ", ".join(parts)


def crawl_text(crawl: Crawl) -> str:
    outcomes = {name: getattr(crawl, name) for name in ("redirected", "failed", "gone", "refused")}
    parts = [f"{crawl.fetched:,} fetched", f"{crawl.waiting + crawl.leased:,} waiting"]
    return f"{crawl.state}: " + ", ".join(parts + [f"{count:,} {name}" for name, count in outcomes.items() if count])


async def run_with_progress(backend: Backend, timeout_s: float) -> BatchRun:
    graph = await backend.kafka.open()
    if not any(member.role == "batch" for member in await list_members(graph)):
        say("No batch worker is running for this graph yet. Waiting for one.")
    run = asyncio.ensure_future(backend.run_batch(timeout_s))
    with Console(stderr=True).status("Waiting for the run") as line:
        while (await asyncio.wait([run], timeout=_REFRESH_S))[1]:
            if state := describe_run(await read_runs(graph), await read_progress(backend.reader)):
                line.update(run_text(state))
    return run.result()


def _role(worker: Worker) -> str:
    return f"{worker.role} in {worker.region}" if worker.region else worker.role


def _shown(value: object, form: str = "") -> str:
    return "-" if value is None else format(value, form)
