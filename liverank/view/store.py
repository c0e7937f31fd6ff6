"""A graph's keys in Redis, and the one way in which a table is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from ssl import SSLCertVerificationError
from typing import Any, NamedTuple, Self
from uuid import uuid4

from redis.asyncio.client import Pipeline
from redis.exceptions import AuthenticationError, RedisError

from liverank.codec import encode
from liverank.definition import Definition
from liverank.errors import InputError, RefusedError, UnavailableError
from liverank.settings import Service
from liverank.view.client import Client, checked
from liverank.view.connections import Command
from liverank.view.layout import HEADER, Field, Keys, Registration, decode_registration

_STAGED_TTL_S = 600
_UNUSED_TTL_S = 3600
_FIELDS_PER_COMMAND = 2048
_BYTES_PER_COMMAND = 2**18
_COMMANDS_PER_CALL = 64  # a call is copied whole, and has one deadline however large it is

# KEYS: the table, and a staged table to replace it with, if any. ARGV: the expected header, the new one, the number of
# staged fields, then fields and values. Returns the header that the table has afterwards.
_WRITE = """
local header = redis.call('HGET', KEYS[1], 'header')
if (header or '') ~= ARGV[1] or (KEYS[2] and redis.call('HLEN', KEYS[2]) ~= tonumber(ARGV[3])) then
  if KEYS[2] then redis.call('UNLINK', KEYS[2]) end
  return header
end
if KEYS[2] then redis.call('UNLINK', KEYS[1]) end
if KEYS[2] and ARGV[3] ~= '0' then
  redis.call('RENAME', KEYS[2], KEYS[1])
  redis.call('PERSIST', KEYS[1])
end
for place = 4, #ARGV, 2 do
  if ARGV[place + 1] == '' then
    redis.call('HDEL', KEYS[1], ARGV[place])
  else
    redis.call('HSET', KEYS[1], ARGV[place], ARGV[place + 1])
  end
end
redis.call('HSET', KEYS[1], 'header', ARGV[2])
return ARGV[2]
"""


class Write(NamedTuple):
    """Takes effect whole, and only if the table still has the expected header."""

    key: str
    expected: bytes | None
    header: bytes
    fields: dict[Field, bytes]  # an empty value deletes the field
    replaces_all: bool


class Store:
    def __init__(self, service: Service) -> None:
        self.graph = service.graph
        self.keys = Keys(service.graph)
        self.redis: Any = Client(service.redis)

    @property
    def instance(self) -> str:
        """Changes when Redis may have lost writes: it has restarted, perhaps from an older dump, or failed over."""
        instance: str = self.redis.instance
        return instance

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.redis.aclose()

    def pipeline(self, transaction: bool = False) -> Pipeline:
        """Give it to `execute`. Its own method of that name knows nothing of a cluster."""
        pipeline: Pipeline = self.redis.pipeline(transaction=transaction)
        return pipeline

    async def execute(self, pipeline: Pipeline) -> list[Any]:
        commands, pipeline.command_stack = pipeline.command_stack, []
        with reaching_redis():
            return checked(await self.redis.execute_staged(commands, pipeline.is_transaction)) if commands else []

    async def call(self, commands: Sequence[Command]) -> list[Any]:
        """Quicker than a pipeline. Each command is a tuple of words, and its reply is left as Redis gave it."""
        with reaching_redis():
            return checked(await self.redis.call(commands))

    async def delete_matching(self, pattern: str, chosen: Callable[[str], bool] = bool) -> None:
        with reaching_redis():
            for server in await self.redis.primaries():
                cursor = None
                while cursor != 0:
                    cursor, found = await server.redis.scan(cursor or 0, match=pattern, count=5000)
                    await self.call([("UNLINK", key) for key in found if chosen(key.decode())])

    async def get(self, key: str) -> bytes | None:
        value: bytes | None = (await self.call([("GET", key)]))[0]
        return value

    async def register(self, definition: Definition) -> None:
        """Tells readers of the graph, unless this Redis serves another of the same name."""
        own = Registration(definition.identity, definition.partitions, definition.model.damping)
        (stored,) = await self.call([("SET", self.keys.registration, encode(own), "NX", "GET")])
        self.check_registration(stored, definition)

    def check_registration(self, stored: bytes | None, definition: Definition) -> None:
        if stored and decode_registration(stored).identity != definition.identity:
            raise InputError(
                f"Redis holds a graph {self.graph!r} that came from another Kafka, or from topics since deleted: "
                f"use another --graph, or delete the keys liverank:{self.graph}:*"
            )

    async def headers(self, keys: Sequence[str]) -> list[bytes | None]:
        return await self.call([("HGET", key, HEADER) for key in keys])

    async def write(self, writes: Sequence[Write]) -> list[bytes | None]:
        """Makes the writes in order. Returns each table's header afterwards, which tells whether it took."""
        commands: list[Command] = []
        places = []
        for key, expected, header, fields, replaces_all in writes:
            arguments = [expected or b"", header, len(fields)]
            if replaces_all:
                staged = f"{key}:staged:{uuid4().hex}"
                commands += *_filling(staged, fields, _STAGED_TTL_S), ("EVAL", _WRITE, 2, key, staged, *arguments)
            else:
                commands.append(("EVAL", _WRITE, 1, key, *arguments, *chain.from_iterable(fields.items())))
            places.append(len(commands) - 1)
        replies = await self._call_in_parts(commands)
        return [replies[place] for place in places]

    async def fill(self, tables: Mapping[str, dict[Field, bytes]]) -> None:
        """Adds to hashes that go by themselves if their writer dies. Count their fields before putting them to use."""
        await self._call_in_parts([each for key in tables for each in _filling(key, tables[key], _UNUSED_TTL_S)])

    async def discard(self, tables: Sequence[str]) -> None:
        """Frees those that were filled and never put to use. Only they have a time to live."""
        await self.call([("EXPIRE", table, 0, "XX") for table in tables])

    async def _call_in_parts(self, commands: Sequence[Command]) -> list[Any]:
        replies = []
        for first in range(0, len(commands), _COMMANDS_PER_CALL):
            replies += await self.call(commands[first : first + _COMMANDS_PER_CALL])
        return replies


def _filling(key: str, fields: dict[Field, bytes], ttl_s: int) -> Iterator[Command]:
    words = chain.from_iterable(fields.items())
    fitting = _BYTES_PER_COMMAND * len(fields) // (1 + sum(map(len, fields.values())))
    while part := list(islice(words, 2 * min(1 + fitting, _FIELDS_PER_COMMAND))):
        yield "HSET", key, *part
        yield "EXPIRE", key, ttl_s


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        if isinstance(error, AuthenticationError):
            raise RefusedError("Redis refused the user name or the password in its URL, or wants one") from None
        if isinstance(untrusted := error.__cause__, SSLCertVerificationError):
            raise RefusedError(
                f"Redis has a certificate that cannot be trusted ({untrusted.verify_message.rstrip('.')}). It must "
                "bear its host's name, and come from the authority in the URL's ssl_ca_certs or one of the system's"
            ) from None
        raise UnavailableError(f"Redis is not usable: {error!s:.400}") from error
