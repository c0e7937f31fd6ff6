"""What a link counts for, by where it stands on its page."""

import re
from collections.abc import Iterable, Mapping

from liverank.errors import InputError
from liverank.limits import MAX_WEIGHT

DEFAULT_WEIGHTS = {"content": 1.0, "aside": 0.5, "navigation": 0.25, "header": 0.25, "footer": 0.1}

_OTHER_NAMES = {"content": "contenu", "aside": "sidebar|barre latérale", "header": "en.?t.te", "footer": "pied de page"}


def position_named(name: str) -> str:
    """Screaming Frog translates its own positions, and lets users add theirs."""
    name = name.strip().casefold()
    return next((position for position, others in _OTHER_NAMES.items() if re.fullmatch(others, name)), name)


def position_weights(chosen: Mapping[str, float]) -> dict[str, float]:
    """The defaults, with the user's in their place."""
    for name, weight in chosen.items():
        if not 0 <= weight <= MAX_WEIGHT:
            raise InputError(f"the position {name!r} needs a weight from 0 to {MAX_WEIGHT:g}, not {weight}")
    return DEFAULT_WEIGHTS | {position_named(name): weight for name, weight in chosen.items()}


def parse_positions(settings: Iterable[str]) -> dict[str, float]:
    """From `footer=0.05`."""
    chosen = {}
    for setting in settings:
        name, _, weight = setting.partition("=")
        try:
            chosen[name] = float(weight)
        except ValueError:
            raise InputError(f"--position takes NAME=WEIGHT, as in footer=0.05, not {setting!r}") from None
    return chosen
