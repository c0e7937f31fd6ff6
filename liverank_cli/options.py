"""Options that several commands share. Every one is a flag and a `LIVERANK_*` variable."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from msgspec.structs import replace

from liverank.kafka.security import KafkaSecurity
from liverank.settings import Settings
from liverank_cli.secret_flags import hide, may_be_secret, variable_of


def option(name: str, summary: str, **more: Any) -> Any:
    flag = f"--{name}"
    callback = hide if may_be_secret(flag) else None
    return typer.Option(flag, help=summary, envvar=variable_of(flag), show_envvar=False, callback=callback, **more)


Commands = dict[str, Callable[..., None]]  # by name, as in "batch run"


Json = Annotated[bool, option("json", "Print JSON instead of a table.")]
Limit = Annotated[int, option("limit", "How many to print.", min=1)]
OneLayer = Annotated[Literal["live", "batch"] | None, option("layer", "Read this layer's view alone.")]
Timeout = Annotated[float, option("timeout", "Give up waiting after this many seconds.", min=0)]
Host = Annotated[str, option("host", "The address that the API listens on.")]
AllowHost = Annotated[list[str] | None, option("allow-host", "A DNS name that the API answers to.", metavar="NAME")]
Port = Annotated[int, option("port", "The API's port.", min=1, max=65535)]
Damping = Annotated[float | None, option("damping", "The chance of following a link.", show_default="0.85")]
Seed = Annotated[list[str] | None, option("seed", "Restart only at this page. Repeat it for more.", metavar="PAGE")]
Seeds = Annotated[str | None, option("seeds", "A file of seeds: page,weight.", metavar="FILE")]
SampleRate = Annotated[float, option("search-sample-rate", "The share of search events to keep. Counts scale back.")]
Graph = Annotated[str | None, option("graph", "The graph's name.", show_default="default")]
Data = Annotated[str | None, option("data", "The local stack's data folder.", metavar="DIR")]


_PROTOCOL_HELP = (
    "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. With it go --kafka-sasl-{mechanism,plain-username,plain-password} "
    "and --kafka-ssl-{cafile,certfile,keyfile,password}."
)


def _kafka_security(
    protocol: Annotated[str, option("kafka-security-protocol", _PROTOCOL_HELP, metavar="NAME")] = "PLAINTEXT",
    mechanism: Annotated[str | None, option("kafka-sasl-mechanism", "", hidden=True)] = None,
    username: Annotated[str | None, option("kafka-sasl-plain-username", "", hidden=True)] = None,
    password: Annotated[str | None, option("kafka-sasl-plain-password", "", hidden=True)] = None,
    cafile: Annotated[str | None, option("kafka-ssl-cafile", "", hidden=True)] = None,
    certfile: Annotated[str | None, option("kafka-ssl-certfile", "", hidden=True)] = None,
    keyfile: Annotated[str | None, option("kafka-ssl-keyfile", "", hidden=True)] = None,
    key_password: Annotated[str | None, option("kafka-ssl-password", "", hidden=True)] = None,
) -> KafkaSecurity:
    return KafkaSecurity(
        security_protocol=protocol,
        sasl_mechanism=mechanism,
        sasl_plain_username=username,
        sasl_plain_password=password,
        ssl_cafile=cafile,
        ssl_certfile=certfile,
        ssl_keyfile=keyfile,
        ssl_password=key_password,
    )


def _servers(
    security: Annotated[KafkaSecurity, _kafka_security],
    graph: Graph = None,
    data: Data = None,
    kafka: Annotated[str | None, option("kafka", "host:port, separated by commas.", show_default="local")] = None,
    redis: Annotated[str | None, option("redis", "A redis:// or rediss:// URL.", show_default="local")] = None,
) -> Settings:
    return Settings(kafka=kafka, kafka_security=security, redis=redis, graph=graph, data=data)


Servers = Annotated[Settings, _servers]


def _graph_settings(
    servers: Servers,
    damping: Damping = None,
    seed: Seed = None,
    seeds: Seeds = None,
    partitions: Annotated[int | None, option("partitions", "Fixed when the graph is made.", show_default="8")] = None,
    event_partitions: Annotated[
        int | None, option("event-partitions", "Of the events topic.", show_default="1")
    ] = None,
) -> Settings:
    counts = {"partitions": partitions, "event_partitions": event_partitions}
    return replace(servers, damping=damping, seed=tuple(seed or ()), seeds=seeds, **counts)


GraphSettings = Annotated[Settings, _graph_settings]


def with_option_groups(function: Callable[..., Any]) -> Callable[..., Any]:
    """Shows Typer, in place of a parameter that is annotated with a factory, the parameters of that factory."""
    own, groups, parameters = inspect.signature(function).parameters, {}, []
    for name, parameter in own.items():
        if get_origin(parameter.annotation) is Annotated and callable(factory := get_args(parameter.annotation)[1]):
            groups[name] = with_option_groups(factory)
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()

    @wraps(function, updated=())
    def flat(**given: Any) -> Any:
        for name, group in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in inspect.signature(group).parameters})
        return function(**given)

    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat
