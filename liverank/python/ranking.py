"""`liverank.rank`: tells what it was given, and sends that the quickest way to the solver."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import Any, NamedTuple, get_args

import polars as pl

from liverank.definition import gather_seeds
from liverank.errors import InputError
from liverank.files.edges import Columns
from liverank.files.formats import Format
from liverank.files.inputs import Inputs, Options
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING, Model
from liverank.levels import Level, seeds_at
from liverank.offline import rank_batches
from liverank.python import frames
from liverank.python.networks import Network, matrix_links
from liverank.python.numbered import Numbered, rank_numbered
from liverank.python.plain import plain_links
from liverank.python.ranks import Ranks
from liverank.python.seeds import Seeds, seed_weights
from liverank.python.series import is_arrow, is_instance
from liverank.web.profiles import Profile


class _Solving(NamedTuple):
    damping: float
    seeds: dict[Any, float]
    tolerance: float
    iterations: int | None

    def model(self) -> Model:
        return Model(self.damping, gather_seeds({str(page): weight for page, weight in self.seeds.items()}, None))

    def numbered(self, links: Numbered) -> Ranks:
        return Ranks(*rank_numbered(links, self.model(), self.tolerance, self.iterations))

    def read(self, inputs: Inputs) -> Ranks:
        model = Model(self.damping, seeds_at(inputs.options.level, self.model().seeds))
        return Ranks(*rank_batches(inputs.links(), model, self.tolerance, self.iterations), tuple(inputs.accounts))


def rank(
    links: str | PathLike[str] | Iterable[Any] | pl.DataFrame | pl.LazyFrame,
    targets: Iterable[Any] | None = None,
    /,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | Iterable[float] | EllipsisType | None = ...,
    seeds: Seeds | None = None,
    damping: float = DEFAULT_DAMPING,
    tolerance: float = BATCH_TOLERANCE,
    iterations: int | None = None,
    level: Level = "page",
    profile: Profile | None = None,
    position_weight: bool | Mapping[str, float] = False,
    format: Format | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> Ranks:
    """The PageRank of every page, with a bound on the total error that is at most `tolerance`.

    `links` is a path or a list of paths; a pandas or Polars frame; rows of `(source, target[, weight])`; an array of
    sources, with `targets`; a NetworkX graph; or a sparse matrix.

    `source`, `target` and `weight` name columns where those are not found by themselves. `weight` may also be an
    edge attribute, an array beside `targets`, or None to ignore weights. `seeds` are the only pages at which the surfer
    restarts: a list, a mapping to weights, or a file. The rest are the flags of `liverank rank`.

    Raises InputError, which is a ValueError, for what cannot be ranked.
    """
    if iterations is not None and iterations < 0:
        raise InputError(f"iterations must be 0 or more, not {iterations}")
    solving = _Solving(damping, seed_weights(seeds), tolerance, iterations)
    _check_choices(level=(level, Level), profile=(profile, Profile), format=(format, Format))
    positions = position_weight if isinstance(position_weight, Mapping) else {} if position_weight else None
    options = Options(profile=profile, format=format, level=level, positions=positions, sheet=sheet)
    chosen: dict[str, Any] = {role: name for role, name in (("source", source), ("target", target)) if name is not None}
    chosen |= {} if weight is ... else {"weight": weight}
    if targets is None and (paths := _paths(links)):
        return solving.read(Inputs(paths, replace(options, columns=_columns(chosen, header))))
    if targets is None and is_arrow(links) and not (frames.is_frame(links) or is_instance(links, "pandas", "Series")):
        links = frames.from_arrow_table(links)
    links = frames.with_index_as_columns(links)
    if is_instance(links, "networkx", "Graph") or hasattr(links, "tocsr"):
        if targets is not None or chosen.keys() - {"weight"} or options != Options():
            raise InputError("with a graph or a matrix, no option that reads links applies but `weight`")
        return _rank_graph(links, "weight" if weight is ... else weight, solving)
    if chosen and targets is None and frames.is_frame(links) and format != "edges" and frames.is_export(links):
        # An export is told by the names of its columns, so they must not be renamed for their roles.
        columns = _columns(frames.column_numbers(links, chosen), None)
        return solving.read(Inputs([frames.from_frame(links, {})], replace(options, columns=columns)))
    frame = _frame(links, targets, chosen)
    if options == Options() and (numbered := plain_links(frame)):
        return solving.numbered(numbered)
    return solving.read(Inputs([frame], options))


def _check_choices(**given: tuple[str | None, Any]) -> None:
    for name, (value, choices) in given.items():
        if value is not None and value not in get_args(choices):
            raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def _rank_graph(graph: Any, weight: Any, solving: _Solving) -> Ranks:
    if hasattr(graph, "tocsr"):
        return solving.numbered(matrix_links(graph, is_weighted=weight is not None))
    network = Network(graph)
    ranks = solving._replace(seeds=network.numbered_seeds(solving.seeds)).numbered(network.links(weight))
    return replace(ranks, table=network.with_nodes(ranks.table))


def _paths(links: Any) -> list[Path]:
    items = links if isinstance(links, list | tuple) else [links]
    if not all(isinstance(item, str | PathLike) for item in items):
        return []
    return [Path(item).expanduser() for item in items]


def _columns(chosen: Mapping[str, Any], header: bool | None) -> Columns:
    if not all(isinstance(name, str | int) for name in chosen.values()):
        raise InputError("with a file, `source`, `target` and `weight` take a column's name, or its number from 1")
    return Columns(**{role: str(name) for role, name in chosen.items()}, header=header)


def _frame(links: Any, targets: Any, chosen: Mapping[str, Any]) -> pl.DataFrame:
    if frames.is_frame(links) and targets is None:
        return frames.from_frame(links, chosen)
    if isinstance(links, Mapping) or not (isinstance(links, Iterable) or is_arrow(links)):
        raise InputError(f"links must be a path, a frame, rows, arrays or a graph, not {type(links).__name__}")
    if chosen.keys() - {"weight"}:
        raise InputError("`source` and `target` name columns, which only files and frames have")
    columns = frames.columns_of_rows(links) if targets is None else [links, targets]
    if "weight" in chosen:
        columns[2:] = [] if chosen["weight"] is None else [chosen["weight"]]
    return frames.from_columns(*columns)
