"""The forms in which `liverank.rank` takes seeds."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from liverank.definition import gather_seeds
from liverank.errors import InputError
from liverank.python import frames
from liverank.python.series import is_instance

Seeds = Iterable[Hashable] | Mapping[Any, float] | PathLike[str]


def seed_weights(seeds: Any) -> dict[Any, float]:
    if seeds is None:
        return {}
    if isinstance(seeds, PathLike):
        return gather_seeds((), Path(seeds))
    if isinstance(seeds, str) or frames.is_frame(seeds) or not isinstance(seeds, Iterable):
        raise InputError(f"seeds must be a list of pages, a mapping to weights or a Path, not {seeds!r:.60}")
    weights = dict(seeds) if isinstance(seeds, Mapping) or _is_series_of_weights(seeds) else dict.fromkeys(seeds, 1.0)
    for page, weight in weights.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise InputError(f"the seed {page!r} has the weight {weight!r}, which is not a number from 0 up")
    if not any(weights.values()):
        raise InputError("there is no seed with a weight above 0")
    return {page: float(weight) for page, weight in weights.items()}


def _is_series_of_weights(seeds: Any) -> bool:
    """Numbers by page, as `value_counts` and `groupby` give them, and not a column of pages by row."""
    if not is_instance(seeds, "pandas", "Series") or seeds.dtype.kind not in "iuf":
        return False
    return seeds.index.name is not None or seeds.index.dtype.kind not in "iu"
