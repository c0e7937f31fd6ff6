"""Where the servers are and which graph to use, from flags or `LIVERANK_*` variables."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import msgspec
from platformdirs import user_data_path

from liverank.errors import InputError, UnavailableError
from liverank.kafka.security import KafkaSecurity
from liverank.limits import MAX_PARTITIONS

PREFIX = "LIVERANK_"
DEFAULT_GRAPH = "default"
STACK_FILE = "stack.json"
STACK_LOCK = "stack.lock"
_KAFKA_PREFIX = PREFIX + "KAFKA_"
_OPEN = KafkaSecurity()

LayerName = Literal["stream", "batch"]
Struct = TypeVar("Struct", bound=msgspec.Struct)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    kafka: str | None = None
    kafka_security: KafkaSecurity = _OPEN
    redis: str | None = None
    graph: str | None = None
    data: str | None = None
    search_sample_rate: float = 1.0
    layer_off: LayerName | None = None
    # These are stored with the graph. None accepts what it has, or the default for a new one.
    damping: float | None = None
    partitions: int | None = None
    event_partitions: int | None = None
    seed: tuple[str, ...] = ()
    seeds: str | None = None

    def __post_init__(self) -> None:
        # A dot would let one graph's topics be mistaken for another's.
        if self.graph is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", self.graph):
            raise InputError(f"--graph takes up to 100 letters, digits, - and _, not {self.graph!r}")
        if self.damping is not None and not 0 <= self.damping < 1:
            raise InputError(f"--damping must be at least 0 and below 1, not {self.damping}")
        if not 0 < self.search_sample_rate <= 1:
            raise InputError(f"--search-sample-rate must be above 0 and at most 1, not {self.search_sample_rate}")
        for flag, count in (("--partitions", self.partitions), ("--event-partitions", self.event_partitions)):
            if count is not None and not 1 <= count <= MAX_PARTITIONS:
                raise InputError(f"{flag} must be from 1 to {MAX_PARTITIONS}, not {count}")
        self._check_servers()

    def _check_servers(self) -> None:
        """A value that may hold a password is never quoted."""
        url = r"rediss?://([^/?#\[\]]*@)?(\[[^@]*\]|[^:/?#@]+)(:\d{1,5})?(/\d*)?(\?[^#]*)?"
        if self.redis is not None and not re.fullmatch(url, self.redis):
            raise InputError(
                "--redis (LIVERANK_REDIS) must be a URL such as redis://host:6379/0 or rediss://user:password@host, "
                "with any / ? # [ ] or % in the password percent-encoded"
            )
        if self.kafka is not None and not re.fullmatch(r"[^,/@\s]+:\d+(\s*,\s*[^,/@\s]+:\d+)*", self.kafka):
            given = "no user name or password" if "@" in self.kafka else f"not {self.kafka!r}"
            raise InputError(f"--kafka (LIVERANK_KAFKA) takes host:port, separated by commas, {given}")
        if self.kafka is None and not self.kafka_security.is_open:
            raise InputError("Kafka's security settings need --kafka (LIVERANK_KAFKA): the local stack has none")

    def __repr__(self) -> str:
        """Leaves out the Redis URL, which may hold a password."""
        return f"Settings(kafka={self.kafka!r}, graph={self.graph!r})"

    def __rich_repr__(self) -> Any:
        yield from (("kafka", self.kafka), ("graph", self.graph))

    @classmethod
    def from_environment(cls) -> Self:
        """For processes that another program starts: Faust's command, or the API's server."""
        security = KafkaSecurity(**_variables(KafkaSecurity, _KAFKA_PREFIX))
        return from_variables(cls, kafka_security=security, seed=os.environ.get(PREFIX + "SEED", "").split())

    @property
    def folder(self) -> Path:
        return Path(self.data) if self.data else user_data_path("liverank")

    def service(self) -> "Service":
        """The servers that were named, or else those of the local stack."""
        if self.kafka and self.redis:
            return Service(self.kafka, self.redis, self.graph or DEFAULT_GRAPH, self.kafka_security)
        if self.kafka or self.redis:
            raise InputError("set both of --kafka and --redis (LIVERANK_KAFKA, LIVERANK_REDIS), or neither")
        if not _has_running_stack(self.folder):
            raise UnavailableError(
                f"no liverank is running on {self.folder}: start one with `liverank up`, name its folder with --data, "
                "or set LIVERANK_KAFKA and LIVERANK_REDIS"
            )
        local = msgspec.json.decode((self.folder / STACK_FILE).read_bytes(), type=Service)
        return msgspec.structs.replace(local, graph=self.graph or local.graph)


def from_variables(struct: type[Struct], **parsed: Any) -> Struct:
    try:
        return msgspec.convert(_variables(struct, PREFIX) | parsed, struct, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"a {PREFIX}* variable is wrong: {error}") from None


def _variables(struct: type[msgspec.Struct], prefix: str) -> dict[str, Any]:
    return {name: value for name in struct.__struct_fields__ if (value := os.environ.get(prefix + name.upper()))}


def _has_running_stack(folder: Path) -> bool:
    """A stack that was killed leaves its addresses behind, but not its lock."""
    from filelock import FileLock, Timeout

    if not (folder / STACK_FILE).exists():
        return False
    try:
        with FileLock(folder / STACK_LOCK, blocking=False):
            return False
    except Timeout:
        return True


class Service(msgspec.Struct, frozen=True):
    """One graph on one Kafka and one Redis."""

    kafka: str
    redis: str
    graph: str = DEFAULT_GRAPH
    kafka_security: KafkaSecurity = _OPEN

    def __repr__(self) -> str:
        return f"Service(kafka={self.kafka!r}, graph={self.graph!r})"

    def __rich_repr__(self) -> Any:
        yield from (("kafka", self.kafka), ("graph", self.graph))

    @property
    def brokers(self) -> list[str]:
        return [broker.strip() for broker in self.kafka.split(",")]

    def settings(self) -> Settings:
        return Settings(kafka=self.kafka, kafka_security=self.kafka_security, redis=self.redis, graph=self.graph)

    def environment(self) -> dict[str, str]:
        """The variables that lead a child process here."""
        own = {PREFIX + "KAFKA": self.kafka, PREFIX + "REDIS": self.redis, PREFIX + "GRAPH": self.graph}
        security = msgspec.structs.asdict(self.kafka_security)
        return own | {_KAFKA_PREFIX + name.upper(): value or "" for name, value in security.items()}
