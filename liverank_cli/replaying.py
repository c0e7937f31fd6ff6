"""Sends the events of dead letters again, from the output of `dead-letters --json` as the user has mended it."""

import sys
from pathlib import Path

import msgspec

from liverank.errors import InputError
from liverank.events import parse_event, split_events
from liverank.kafka.dead_letters import drop_replayed
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.replays import Place, note_replayed, read_replayed
from liverank.settings import Settings
from liverank_cli.output import say
from liverank_cli.running import with_backend
from serving.backend import Backend
from serving.intake import Checked, check_events, send_events

_LETTERS_PER_STEP = 1000
_MOST_REASONS_SHOWN = 20


class Mended(msgspec.Struct):
    partition: int
    offset: int
    time: str
    value: msgspec.Raw  # the event as text, or as JSON in its own right
    index: int | None = None
    topic: str | None = None
    value_base64: str | None = None

    @property
    def place(self) -> Place:
        return self.topic, self.partition, self.offset, self.index

    def events(self) -> Checked:
        text = bytes(self.value)
        if text[:1] == b'"':
            text = msgspec.json.decode(text).encode()
        if "\N{REPLACEMENT CHARACTER}".encode() in text and self.value_base64:
            raise InputError("it still has \\ufffd where the record was not UTF-8")
        if not (events := split_events(text)):
            raise InputError("it has no event")
        return check_events(b"\n".join(map(self._timed, events)))

    def _timed(self, event: bytes) -> bytes:
        """Timed from now, an old version of a page would replace a newer one."""
        if parse_event(event).time is not None:
            return event
        return b'%b,"time":%b}' % (event[:-1], msgspec.json.encode(self.time))


def replay_file(settings: Settings, path: Path) -> None:
    letters = _read(path)

    async def send(backend: Backend) -> None:
        await _replay(await backend.kafka.open(), letters)

    with_backend(settings, send)


def _read(path: Path) -> list[Mended]:
    text = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
    try:
        return [msgspec.json.decode(letter, type=Mended) for letter in split_events(text)]
    except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not what `liverank dead-letters --json` writes: {error}") from None


async def _replay(graph: KafkaGraph, letters: list[Mended]) -> None:
    """Sends what is valid now and has not been sent yet, so the same file can be mended further and given again."""
    done, faults = await read_replayed(graph), []
    ready: dict[Place, Checked] = {}
    for number, letter in enumerate(letters, 1):
        try:
            if letter.place not in done:
                ready[letter.place] = letter.events()
        except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
            faults.append(f"letter {number} (offset {letter.offset}): {error}")
    places = list(ready)
    for first in range(0, len(places), _LETTERS_PER_STEP):
        step = places[first : first + _LETTERS_PER_STEP]
        await send_events(graph, [event for place in step for event in ready[place]])
        await note_replayed(graph, step)
    await drop_replayed(graph)
    earlier = sum(letter.place in done for letter in letters)
    say(f"Sent {len(ready):,} of {len(letters):,} again." + f" {earlier:,} had been sent before." * bool(earlier))
    if faults:
        summary = f"{len(faults):,} are still invalid and were not sent. Mend them, and give the same file again."
        raise InputError("\n".join([summary, *faults[:_MOST_REASONS_SHOWN]]))
