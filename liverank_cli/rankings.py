"""The options that choose one of the service's rankings."""

from typing import TYPE_CHECKING, Annotated, Literal

from liverank_cli.options import option

if TYPE_CHECKING:
    from serving.rankings import Which

Level = Annotated[Literal["page", "host", "domain"], option("level", "Take the graph of pages, hosts or domains.")]


def _which(
    level: Level = "page",
    seed_set: Annotated[str | None, option("seed-set", "Take this set's ranks: see `seeds`.", metavar="NAME")] = None,
) -> "Which":
    from serving.rankings import Which

    return Which(level, seed_set)


Ranking = Annotated["Which", _which]
