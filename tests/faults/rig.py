"""One graph under load and under watch, on servers that a test may break."""

import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import httpx
import psutil
import pytest

from liverank.graph.model import WORST_BOUND
from liverank_cli.stack.ports import free_port, is_listening
from liverank_cli.stack.process import Child
from tests.faults.history import History
from tests.faults.load import HUB, Load
from tests.faults.nodes import Node, send_signal
from tests.faults.points import BATCH, Trap
from tests.faults.timeouts import HURRIED, PATIENCE_S
from tests.faults.watch import Watch
from tests.support.cluster import LIVERANK, Client, eventually
from tests.support.reference import assert_ranks

LAUNCHER = [sys.executable, "-m", "tests.faults.launcher"]
ROOT = Path(__file__).parents[2]


class Rig(Client):
    def __init__(self, servers, stream=2, batch=2, partitions=4, timeouts=HURRIED, seed=1):
        self.servers, self.partitions, self.timeouts, self.port = servers, partitions, timeouts, free_port()
        super().__init__(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}", f"http://127.0.0.1:{self.port}")
        self.logs, self.redis = servers.logs / self.graph, servers.connect_redis()
        self.load = Load(self, seed)
        self.watch = Watch(self, self.redis, self.load, partitions)
        self.nodes, self.faults = defaultdict(list), Counter()
        self._counts, self._traps = {"stream": stream, "batch": batch}, self.logs / "traps"
        self._trap_locks, self._closing = defaultdict(threading.Lock), ExitStack()

    def __enter__(self):
        with ExitStack() as closing:
            self._traps.mkdir(parents=True)
            closing.callback(self._remove_nodes)
            serve = [*LIVERANK, "serve", "--port", str(self.port), "--partitions", str(self.partitions)]
            self.api = self._add("api", serve, ready=lambda: is_listening(self.port))
            for role, count in self._counts.items():
                for _ in range(count):
                    self.add_worker(role)
            self.api.await_ready()
            for part in (self.load, self.watch):
                part.start()
                closing.callback(part.stop)
            if self.nodes["stream"]:
                self.await_progress()
            self._closing = closing.pop_all()
        return self

    def __exit__(self, *_):
        self._closing.close()

    def add_worker(self, role, *flags, prefix=()):
        return self._add(role, [*prefix, *LAUNCHER, role, "worker", "--partitions", str(self.partitions), *flags])

    def _add(self, role, command, ready=None):
        hurry = "1" if self.timeouts == HURRIED else ""
        environment = self.environment | {"FAULTS_TRAPS": str(self._traps), "FAULTS_HURRY": hurry}
        child = Child(f"{role}-{uuid4().hex[:4]}", command, environment, ready, ROOT)
        self.nodes[role].append(node := Node(child, self.logs))
        return node

    def _remove_nodes(self):
        for node in (node for nodes in self.nodes.values() for node in nodes):
            node.remove()
            print(f"--- {node.process.log.path} {node.endings}\n{node.log()[-3000:]}")
        self.http.close()

    def try_request(self, method, path, **options):
        with suppress(httpx.TransportError):
            return self.http.request(method, path, **options)

    def holders(self, role):
        """The ids of the processes that hold partitions."""
        answer = self.try_request("GET", "/v1/status")
        workers = answer.json()["workers"] if answer else []
        return {int(w["name"].rpartition("-")[2]) for w in workers if w["role"] == role and w["partitions"]}

    def ask_for_run(self):
        self.try_request("POST", "/v1/batch/runs")

    def catch(self, point, number, nudge=lambda: None):
        """Returns the id of a worker once it has signalled itself at this point, which shows it to be at work."""
        trap, nudge_at = Trap(self._traps, point), 0

        def victim():
            nonlocal nudge_at
            if trap.is_armed() and time.monotonic() >= nudge_at:
                (self.ask_for_run if point in BATCH else nudge)()
                nudge_at = time.monotonic() + (2 if point in BATCH else 30)
            return trap.victim()

        with self._trap_locks[point]:
            trap.arm(number)
            try:
                pid = eventually(victim, PATIENCE_S, 0.05)
            except AssertionError:
                raise AssertionError(f"no worker came to the point {point!r}") from None
            eventually(lambda: _has_halted(pid), pause=0.01)
            trap.clear()
        return pid

    @contextmanager
    def frozen_at(self, point):
        pid = self.catch(point, signal.SIGSTOP)
        try:
            yield pid
        finally:
            send_signal(pid, signal.SIGCONT)

    def await_progress(self, layer="live"):
        """Returns once the layer shows an event that was sent after this call."""
        sent = len(self.load.batches)

        def shown():
            if layer == "batch" and self.watch.shown[layer] < sent:
                self.ask_for_run()
            return self.watch.shown[layer] >= sent

        eventually(shown, PATIENCE_S, 1 if layer == "batch" else 0.1)

    def verify(self):
        """Drains, and compares all with the replay. Returns a summary."""
        for layer in self.watch.shown:
            self.await_progress(layer)
        self.load.stop()
        eventually(lambda: self.status()["settled"], PATIENCE_S)
        self.run_batch()
        eventually(lambda: self.status()["settled"] and self.export(layer="live")[1] <= 1e-3, PATIENCE_S)
        self.watch.stop()
        self.history = History.read(self, self.partitions)
        self.history.check_arrivals(self.load.batches)
        self.check_answers(self.history)
        assert not self.watch.complaints
        assert {batch.status for batch in self.load.batches} <= {None, 202, 503}
        return self._summary(self.history.check_bounds([s for s in self.watch.samples if s.bound < WORST_BOUND]))

    def check_answers(self, history):
        replay = history.replay()
        for layer, tolerance in (("live", 1e-3), ("batch", 1e-6)):
            assert_ranks(*self.export(layer=layer), replay.ranks(), tolerance)
        assert self.status()["links"] == sum(map(len, replay.links.values()))
        assert self._trending("visits") == {page: (n, 0) for page, n in history.counts("visit", "page").items()}
        assert self._trending("searches") == {text: (n, 0) for text, n in history.counts("search", "query").items()}
        count, error = self._trending("links")[HUB]
        assert count - error <= history.counts("link", "target")[HUB] <= count
        visitors = len(history.counts("visit", "visitor"))
        assert self.get("/v1/visitors")["estimate"] == pytest.approx(visitors, rel=0.05)

    def _trending(self, by):
        return {it["item"]: (it["count"], it["error"]) for it in self.get("/v1/trending", by=by, limit=1000)["items"]}

    def _summary(self, shares):
        assert shares, "no view was seen"
        events, reads = Counter(), Counter()
        for batch in self.load.batches:
            events[batch.acknowledged] += len(batch.events)
        for (_, status), count in self.watch.statuses.items():
            reads[status] += count
        return "\n".join(
            [
                f"{self.faults.total()} faults:",
                *(f"{count:6} {kind}" for kind, count in sorted(self.faults.items())),
                f"{events[True]:,} events acknowledged and {events[False]:,} in doubt; none lost or counted twice",
                f"{len(shares):,} bounds checked; the true error came to at most {max(shares):.2f} of its bound",
                f"{reads[200]:,} reads of known pages answered, {reads[503]:,} refused with 503, none with 404",
            ]
        )


def _has_halted(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
    return True
