"""A file or standard input, decompressed, as pieces of text or as a file on disk."""

import codecs
import io
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, AnyStr, cast

import numpy as np

from liverank.arrays import Bytes, with_room
from liverank.errors import InputError
from liverank.files.unpacking import DAMAGE_ERRORS, Meter, unpacked
from liverank.limits import MAX_LINE_BYTES

START_BYTES = 2**16
UNREADABLE = "\uffff"  # stands for bytes that are not UTF-8, which matter only in a column that is used

codecs.register_error("liverank", lambda error: (UNREADABLE, cast(UnicodeDecodeError, error).end))


class FileError(InputError):
    """A fault in a file's content. `open_source` puts the file's name in front."""


class Source:
    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        piped = str(path) == "-"
        self._cleanup = cleanup
        self._path = path if not piped and path.is_file() else None
        self._size_bytes = self._path.stat().st_size if self._path else 0
        file = cast(io.BufferedIOBase, sys.stdin.buffer) if piped else cleanup.enter_context(path.open("rb"))
        self._stored = self._content = Meter(file)
        self.stream = io.BufferedReader(self._content, START_BYTES)
        self.may_be_cut_off = False
        if content := unpacked(self.stream, self.start):
            self._path, self._content = None, content
            self.stream = io.BufferedReader(self._content, START_BYTES)
        self._is_utf16 = self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @property
    def start(self) -> bytes:
        """The first START_BYTES, as long as nothing has been read."""
        return self.stream.peek()

    @property
    def first_text(self) -> str:
        return self.start.decode(self._encoding, "replace").replace("\ufeff", "")

    @property
    def first_lines(self) -> list[str]:
        """The whole lines of `start`, for telling what the file is. Code fences are left blank."""
        lines = ["" if line.startswith("```") else line for line in re.split(r"\r\n?|\n", self.first_text)]
        return lines[:-1] if len(self.start) == START_BYTES else lines

    @property
    def cut_off(self) -> bool:
        """Whether reading has reached a cut in compressed data. That is an error unless `may_be_cut_off` is set."""
        return self._content.cut_off

    @property
    def fraction_read(self) -> float:
        return min(self._stored.bytes_read / self._size_bytes, 1.0) if self._size_bytes else 0.0

    def text(self, size: int, first_size: int = 0, errors: str = "surrogateescape") -> Iterator[str]:
        """Pieces of about `size` characters that end at a line's end. Undecodable bytes become lone surrogates."""
        reader = io.TextIOWrapper(self.stream, self._encoding, errors)
        sizes = chain([first_size or size], repeat(size))
        while piece := reader.read(next(sizes)) + _within_limit(reader.readline(MAX_LINE_BYTES + 1)):
            piece = piece.replace("\ufeff", "")  # files joined with `cat` have byte-order marks in the middle too
            yield piece if piece.endswith("\n") else piece + "\n"

    def block(self, size: int, padding: int) -> Bytes | None:
        """The next `size` bytes or so as UTF-8, to a line's end, and then `padding` zeros. None at the end."""
        self._transcode()
        block = np.empty(size + START_BYTES, np.uint8)
        if not (filled := self.stream.readinto(block[:size].data)):
            return None
        rest = self._rest_of_line()
        if (rest[-1] if rest else block[filled - 1]) not in b"\r\n":
            rest += b"\n"
        end = filled + len(rest) + padding
        block = with_room(block, end)[:end]
        block[filled:] = np.frombuffer(rest + bytes(padding), np.uint8)
        return block

    @contextmanager
    def rewritten(self) -> Iterator[IO[bytes]]:
        """What is written to this file becomes the content."""
        file = self._cleanup.enter_context(TemporaryFile(prefix="liverank-"))  # noqa: SIM115
        yield file
        self._path, self._size_bytes, self._stored = None, file.tell(), Meter(cast(io.BufferedIOBase, file))
        file.seek(0)
        self.stream = io.BufferedReader(self._stored, START_BYTES)

    def _transcode(self) -> None:
        if self._is_utf16:
            with self.rewritten() as file:
                file.writelines(piece.encode() for piece in self.text(2**20, errors="strict"))
            self._is_utf16 = False

    def _rest_of_line(self) -> bytes:
        rest = bytearray()
        while ahead := self.stream.peek():
            end = re.search(rb"\n|\r(?=[^\n])", ahead)
            rest += self.stream.read(end.end() if end else len(ahead))
            if end or len(rest) > MAX_LINE_BYTES:
                break
        return _within_limit(bytes(rest))

    def on_disk(self) -> Path:
        """The content as a regular file, for readers that must seek."""
        if self._path is None:
            self._path = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="liverank-"))) / "content"
            with self._path.open("wb") as file:
                shutil.copyfileobj(self.stream, file)
            self.stream = self._cleanup.enter_context(self._path.open("rb", START_BYTES))  # type: ignore[arg-type]
        return self._path

    @property
    def _encoding(self) -> str:
        return "utf-16" if self._is_utf16 else "utf-8"


def _within_limit(line: AnyStr) -> AnyStr:
    if len(line) > MAX_LINE_BYTES:
        raise FileError(f"has a line of more than {MAX_LINE_BYTES:,} bytes")
    return line


def decoded(data: Bytes) -> str:
    """Files that were joined with `cat` have byte-order marks in the middle too."""
    return str(data.data, "utf-8", "liverank").replace("\ufeff", "")


def display_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Opens `path`, or standard input for `-`. Any fault in reading it becomes an InputError that names it."""
    with named_errors(display_name(path)), ExitStack() as cleanup:
        source = Source(path, cleanup)
        try:
            yield source
        except FileError:
            if not source.cut_off:  # which would be the cause
                raise
            raise EOFError("it ends too soon") from None
        if source.cut_off and not source.may_be_cut_off:
            raise EOFError("it ends too soon")


@contextmanager
def named_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise InputError(f"{name}: {error}") from error
    except DAMAGE_ERRORS as error:
        raise InputError(f"{name}: the compressed data is damaged or cut off ({error})") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: is not valid UTF-16 ({error.reason}); save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
