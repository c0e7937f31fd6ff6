"""`extract` with limits on time and memory.

HTML can be written so that parsing it is quadratic: a few megabytes of nested `<div>` take hours, and 32 KiB of
formatting tags that are never closed take gigabytes. Nothing can interrupt the parser, so it runs in a child process.
"""

import resource
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from multidict import MultiDict
from selectolax.lexbor import SelectolaxError

from liverank.web.extraction import Extracted, extract

Document = tuple[str, Mapping[str, str], bytes]  # the arguments of `extract`

_BASE_CPU_S = 1.0
_CPU_S_PER_BYTE = 0.5 / 2**20
_MEMORY_BYTES = 2**30


class _Child:
    """Not a process of `multiprocessing`, which would run the main script of a program that uses the library."""

    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            # Out of reach of Ctrl-C. It ends when the pipe closes.
            process = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True)
        self.end = weakref.finalize(self, _end, process, self.pipe)


class BoundedExtraction:
    def __init__(self) -> None:
        self._child: _Child | None = None
        self._lock = threading.Lock()

    def __call__(self, documents: Sequence[Document]) -> list[Extracted | None]:
        """None for each that ends the child. They share one round trip, and are tried singly if that fails."""
        if not documents:
            return []
        plain = [(url, [(str(name), text) for name, text in headers.items()], body) for url, headers, body in documents]
        with self._lock:
            child, self._child = self._child or _Child(), None
            try:
                child.pipe.send(plain)
                extracted: list[Extracted | None] = child.pipe.recv()
            except (EOFError, OSError):
                child.end()
            else:
                self._child = child
                return extracted
        return [self([document])[0] for document in documents] if len(documents) > 1 else [None]


extract_bounded = BoundedExtraction()


def _end(process: subprocess.Popen[bytes], pipe: Connection) -> None:
    process.kill()
    process.wait()
    pipe.close()


def _serve(parent: Connection) -> None:
    with suppress(ValueError):  # a lower limit holds already, or the system has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    with suppress(EOFError, OSError, MemoryError, SelectolaxError):  # the parent has gone, or memory has run out
        while True:
            parent.send([_timed(url, MultiDict(headers), body) for url, headers, body in parent.recv()])


def _timed(url: str, headers: Mapping[str, str], body: bytes) -> Extracted:
    signal.setitimer(signal.ITIMER_PROF, _BASE_CPU_S + _CPU_S_PER_BYTE * len(body))
    extracted = extract(url, headers, body)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return extracted


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
