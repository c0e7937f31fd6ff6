"""The commands that join the service to other systems through Kafka."""

import os
from dataclasses import dataclass
from typing import Annotated

import typer

from liverank.errors import InputError
from liverank_cli.operating import Watched, begin
from liverank_cli.options import Commands, GraphSettings, option

_NICENESS = 10


@dataclass(frozen=True)
class FieldFlags:
    source: Annotated[str, option("source", "The field of the linking page, such as from or after.src.")]
    target: Annotated[str, option("target", "The field of the linked page.")]
    weight: Annotated[str | None, option("weight", "The field of the link's weight.")] = None
    delete_when: Annotated[
        list[str] | None, option("delete-when", "Marks a deletion, as op=d. Repeat it for more.", metavar="FIELD=VALUE")
    ] = None
    old_source: Annotated[
        str | None, option("old-source", "The source before a change or deletion.", show_default="before for after")
    ] = None
    old_target: Annotated[str | None, option("old-target", "The target before a change or deletion.")] = None


def follow(
    topic: Annotated[str, typer.Argument(help="A topic of JSON records, a link in each.", envvar="LIVERANK_TOPIC")],
    flags: Annotated[FieldFlags, FieldFlags],
    settings: GraphSettings,
    monitoring: Watched,
) -> None:
    """Keep the graph in step with a Kafka topic of your own, which is only read."""
    begin("follow", settings, monitoring)
    from liverank.follow.fields import Fields
    from liverank.follow.worker import run_follower
    from liverank_cli.running import until_stopped

    rules = tuple(sorted(flags.delete_when or ()))
    fields = Fields(flags.source, flags.target, flags.weight, flags.old_source, flags.old_target, rules)
    until_stopped(run_follower(settings, topic, fields))


def feed(
    settings: GraphSettings,
    monitoring: Watched,
    threshold: Annotated[float, option("feed-threshold", "Write a page once it has moved by this fraction.")] = 0.01,
    interval: Annotated[float, option("feed-interval", "The least seconds between two comparisons.")] = 1.0,
) -> None:
    """Keep the compacted topic liverank.<graph>.ranks equal to the served ranks."""
    if not 0 <= threshold < 1:
        raise InputError(f"--feed-threshold must be at least 0 and below 1, not {threshold}")
    if not 0 < interval <= 86_400:
        raise InputError(f"--feed-interval must be above 0 and at most a day, not {interval}")
    os.nice(_NICENESS)  # on a shared machine, both layers come first
    begin("feed", settings, monitoring)
    from liverank_cli.running import until_stopped
    from serving.feed.worker import run_feed

    until_stopped(run_feed(settings, threshold, interval))


COMMANDS: Commands = {"follow": follow, "feed": feed}
