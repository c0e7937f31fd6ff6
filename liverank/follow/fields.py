"""Finds links in JSON records of any shape, by the fields that the user has named."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from liverank.errors import InputError
from liverank.events import Event, Link, Name, Unlink, Weight
from liverank.limits import MAX_NAME_LENGTH, MAX_WEIGHT

KEY = "key:"  # starts a field of the record's key, or alone is the whole key as text


class Fields(msgspec.Struct, frozen=True):
    source: str
    target: str
    weight: str | None = None
    old_source: str | None = None
    old_target: str | None = None
    delete_when: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.source or not self.target or self.source == self.target:
            raise InputError("--source and --target must name two different fields")
        if bool(self.old_source) != bool(self.old_target):
            raise InputError("give both of --old-source and --old-target, or neither")
        for rule in self.delete_when:
            if rule.find("=") < 1:
                raise InputError(f"--delete-when takes FIELD=VALUE, such as op=d, not {rule!r}")


class _Record(NamedTuple):
    key: bytes | None
    value: Any

    def field(self, path: str) -> Any:
        if not path.startswith(KEY):
            return _walk(self.value, path)
        with suppress(ValueError, RecursionError):
            if self.key is not None:
                return self.key.decode() if path == KEY else _walk(msgspec.json.decode(self.key), path[len(KEY) :])
        return None


class Mapper:
    def __init__(self, fields: Fields) -> None:
        self._weight = fields.weight
        self._new = (fields.source, fields.target)
        self._old = (fields.old_source or _before(fields.source), fields.old_target or _before(fields.target))
        self._rules = [(path, _meanings(text)) for path, text in (rule.split("=", 1) for rule in fields.delete_when)]
        self._in_key = [self._old, *zip(_in_key(fields.source), _in_key(fields.target), strict=True)]

    def events(self, key: bytes | None, value: bytes | None) -> list[Event]:
        """All that a record means, or else an InputError."""
        try:
            document = None if value is None else msgspec.json.decode(value)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the record is not JSON: {error}") from None
        record = _Record(key, document)
        if document is None:
            return self._tombstone(record)
        old = _ends(record, self._old) if self._old != self._new else None
        if any(record.field(path) in meanings for path, meanings in self._rules):
            links = [ends for ends in (old, _ends(record, self._new)) if ends]
            return [Unlink(*ends) for ends in links or [_required_ends(record, self._old)]]
        new = _required_ends(record, self._new)
        link = Link(*new, self._weight_in(record))
        return [Unlink(*old), link] if old and old != new else [link]

    def _tombstone(self, record: _Record) -> list[Event]:
        for paths in self._in_key:
            if ends := _ends(record, paths):
                return [Unlink(*ends)]
        if self._rules:  # the record before it said what was deleted, and this one is only for compaction
            return []
        raise InputError(f"the key of this tombstone names no link: see --old-source {KEY}FIELD and --old-target")

    def _weight_in(self, record: _Record) -> float:
        if self._weight is None:
            return 1.0
        weight = record.field(self._weight)
        if type(weight) in (int, float) and 0 <= weight <= MAX_WEIGHT:
            return float(weight)
        if weight is not None:
            return float(_checked(weight, Weight, self._weight, strict=False))  # databases send decimals as text
        if _walk(record.value, self._weight, absent=...) is ...:
            raise InputError(f"the record has no field `{self._weight}`")
        return 1.0


def _walk(document: Any, path: str, absent: Any = None) -> Any:
    """A dot leads into an object, unless the object has a field with that dot in its name."""
    if not isinstance(document, dict):
        return absent
    if path in document:
        return document[path]
    first, dot, rest = path.partition(".")
    return _walk(document.get(first), rest, absent) if dot else absent


def _ends(record: _Record, paths: Sequence[str]) -> tuple[Name, Name] | None:
    source, target = record.field(paths[0]), record.field(paths[1])
    if source in (None, "") or target in (None, ""):
        return None
    return _name(source, paths[0]), _name(target, paths[1])


def _required_ends(record: _Record, paths: Sequence[str]) -> tuple[Name, Name]:
    if ends := _ends(record, paths):
        return ends
    raise InputError(f"the record has no page in `{next(path for path in paths if record.field(path) in (None, ''))}`")


def _name(value: Any, path: str) -> Any:
    """`convert` analyses its type at each call, which costs more than all the rest of a record."""
    is_plain = type(value) is int or (type(value) is str and len(value) <= MAX_NAME_LENGTH)
    return value if is_plain else _checked(value, Name, path)


def _checked(value: Any, kind: Any, path: str, strict: bool = True) -> Any:
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}, in `{path}`") from None


def _before(path: str) -> str:
    """Where change data capture puts the row as it was."""
    *parents, name = path.split(".")
    return ".".join([*("before" if parent == "after" else parent for parent in parents), name])


def _in_key(path: str) -> list[str]:
    """A key may repeat a field at its place, by its last name alone, or in Kafka Connect's envelope."""
    name = path.rpartition(".")[2]
    return [path if path.startswith(KEY) else KEY + place for place in (path, name, f"payload.{name}")]


def _meanings(text: str) -> list[Any]:
    """`true` or `1` on a command line may stand for that text or for that JSON value."""
    with suppress(ValueError):
        if (value := msgspec.json.decode(text)) is not None:
            return [text, value]
    return [text]
