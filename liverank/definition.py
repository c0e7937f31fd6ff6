"""What is fixed when a graph is created, and whether a command's settings agree with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from liverank.codec import Decoder, Record
from liverank.errors import InputError
from liverank.graph.model import DEFAULT_DAMPING, Model
from liverank.names import canonical
from liverank.settings import Settings

DEFAULT_PARTITIONS = 8
MAX_DAMPING = 0.9999  # a run can take 7 / (1 - damping) rounds, and nearer to 1 its bound is out of reach


class Definition(Record):
    identity: str  # tells this graph from another of the same name
    model: Model
    partitions: int
    event_partitions: int


decode_definition = Decoder[Definition](Definition)


def gather_seeds(names: Sequence[str] | Mapping[str, float], file: str | Path | None) -> dict[str, float]:
    """The seeds as `Model` has them."""
    weights = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, 1.0)
    if any(not name or name.encode(errors="replace").decode() != name for name in names):
        raise InputError("--seed needs the name of a page, in UTF-8")
    if file:
        from liverank.files.seeds import read_seeds  # polars is slow to import, and most processes have no use for it

        weights |= read_seeds(Path(file))
    seeds = {canonical(name): weight for name, weight in weights.items()}
    largest = max(seeds.values(), default=0) or 1
    return {name: weight / largest for name, weight in sorted(seeds.items())}


def propose(settings: Settings) -> Definition:
    damping = DEFAULT_DAMPING if settings.damping is None else settings.damping
    if damping > MAX_DAMPING:
        raise InputError(f"a service takes a --damping of up to {MAX_DAMPING}, not {damping}: its runs would not end")
    model = Model(damping, gather_seeds(settings.seed, settings.seeds))
    return Definition(uuid4().hex, model, settings.partitions or DEFAULT_PARTITIONS, settings.event_partitions or 1)


def check_agreement(settings: Settings, stored: Definition, graph: str) -> None:
    advice = "That is fixed when a graph is created: leave the setting out, or name a new graph with --graph."
    for flag, asked, kept in (
        ("--damping", settings.damping, stored.model.damping),
        ("--partitions", settings.partitions, stored.partitions),
        ("--event-partitions", settings.event_partitions, stored.event_partitions),
    ):
        if asked not in (None, kept):
            raise InputError(f"graph {graph!r} has {flag} {kept}, not {asked}. {advice}")
    if (seeds := gather_seeds(settings.seed, settings.seeds)) and seeds != stored.model.seeds:
        raise InputError(f"graph {graph!r} has {'other' if stored.model.seeds else 'no'} seeds. {advice}")
