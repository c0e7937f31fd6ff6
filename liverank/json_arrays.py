"""Packs JSON values into arrays of a limited size."""

from collections.abc import Iterator


def json_arrays(texts: list[bytes], most_bytes: int) -> Iterator[bytes]:
    first = size = 0
    for place, text in enumerate(texts):
        if size and size + len(text) > most_bytes:
            yield b"[%b]" % b",".join(texts[first:place])
            first, size = place, 0
        size += len(text) + 1
    yield b"[%b]" % b",".join(texts[first:])
