"""`extract` with a limit on time.

HTML can be nested so that parsing it is quadratic: a few megabytes of `<div>` would take hours. Nothing can interrupt
the parser, so large bodies go to a child process, which a timer ends.
"""

import multiprocessing
import signal
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection

from multidict import MultiDict

from liverank.web.extraction import Extracted, extract

SMALL_BYTES = 128 * 1024  # nested divs of this size take about half a second
_BASE_CPU_S = 1.0
_CPU_S_PER_BYTE = 0.5 / 2**20


class TimedExtraction:
    def __init__(self) -> None:
        self._child: Connection | None = None
        self._lock = threading.Lock()

    def __call__(self, url: str, headers: Mapping[str, str], body: bytes) -> Extracted:
        if len(body) <= SMALL_BYTES:
            return extract(url, headers, body)
        with self._lock:
            child, self._child = self._child or _start(), None
            try:
                child.send((url, list(headers.items()), body))
                extracted: Extracted = child.recv()
            except (EOFError, OSError):
                child.close()
                raise TimeoutError("parsing it took too long") from None
            self._child = child
            return extracted


def _start() -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with theirs:
        context.Process(target=_serve, args=(theirs,), daemon=True).start()
    return ours


def _serve(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            url, headers, body = parent.recv()
            signal.setitimer(signal.ITIMER_PROF, _BASE_CPU_S + _CPU_S_PER_BYTE * len(body))
            extracted = extract(url, MultiDict(headers), body)
            signal.setitimer(signal.ITIMER_PROF, 0)
            parent.send(extracted)
