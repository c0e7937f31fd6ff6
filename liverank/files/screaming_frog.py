"""Screaming Frog's link exports: old and new, in English or French."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from math import inf

import numpy as np
import polars as pl

from liverank.arrays import Floats, Longs, Mask
from liverank.files.cells import Cells, looked_up, one_of
from liverank.files.edge_columns import flagged_columns
from liverank.files.edge_header import key
from liverank.files.links import Links, LinkTable
from liverank.files.pages import NO_PAGE
from liverank.files.positions import DEFAULT_WEIGHTS, position_named
from liverank.files.source import FileError
from liverank.files.table import Table
from liverank.graph.changes import Changes
from liverank.wording import counted

# `Target` is the attribute of that name, as in `_blank`.
_COLUMNS = {
    "source": "source|from|de",
    "target": "destination|to|à|vers",
    "type": "type",
    "follow": "follow|suivre",
    "status": "statuscode|codedestatut|codehttp",
    "position": "linkposition|positiondulien",
}
_OTHER, _HYPERLINK, _REDIRECT, _CANONICAL = range(4)
_TYPES = {_HYPERLINK: "a?href|hyperlink|hyperlien", _REDIRECT: ".*(redirect|meta.?refresh).*", _CANONICAL: ".*canoni.*"}
_FOLLOW = dict.fromkeys(["", "true", "vrai", "wahr", "verdadero", "yes", "oui", "1", "follow", "dofollow"], 1)
_FOLLOW |= dict.fromkeys(["false", "faux", "falsch", "falso", "no", "non", "0", "nofollow"], -1)


def export_columns(names: list[str]) -> dict[str, int]:
    places = list(enumerate(map(key, names)))[::-1]
    return {role: at for role, pattern in _COLUMNS.items() for at, name in places if re.fullmatch(pattern, name)}


def _kind(name: str) -> int:
    return next((kind for kind, pattern in _TYPES.items() if re.fullmatch(pattern, name)), _OTHER)


def is_export(table: Table) -> bool:
    """Also with most of its columns deleted."""
    picks = export_columns(table.names or [])
    if not {"source", "target"} <= set(picks):
        return False

    def values(role: str) -> list[str]:
        return [row.fields[picks[role]].casefold() for row in table.sample if picks.get(role, inf) < len(row.fields)]

    has_urls = not table.sample or any(source.startswith("http") for source in values("source"))
    return (has_urls and len(set(picks) - {"type"}) > 2) or _HYPERLINK in map(_kind, values("type"))


class Export(LinkTable):
    noun = "hyperlink"

    def __init__(self, table: Table, flags: Mapping[str, str], positions: Mapping[str, float] | None) -> None:
        picks = export_columns(table.names or []) | flagged_columns(table, flags)
        if not {"source", "target"} <= set(picks):
            raise FileError("this export has no Source and Destination columns; name them with --source and --target")
        if positions is None:
            picks.pop("position", None)
        elif "position" not in picks:
            raise FileError("this export has no Link Position column, which --position-weight needs")
        super().__init__(table, picks)
        self._positions, self._positions_seen = positions or {}, set(DEFAULT_WEIGHTS)
        self._types_seen: list[str] = []
        self._kinds = looked_up(self._kind, np.uint8)
        self._signs = one_of(_FOLLOW, table.unit, "under Follow, which takes true or false")
        self._is_broken = looked_up(lambda status: bool(re.fullmatch(r"[45]\d\d(\.0)?", status)), np.bool_)
        self._position_weights = looked_up(self._position_weight, np.float64)
        self._nofollow = self._broken = self._redirects = self._canonicals = 0

    def read(self) -> Iterator[Links]:
        yield from super().read()
        if self.rows and not (self.links or self._redirects or self._canonicals):
            types = f" among the types {', '.join(map(repr, self._types_seen[:10]))}" if self._types_seen else ""
            raise FileError(f"this export has no hyperlink{types}; pass --format edges to take every row as a link")
        if unseen := sorted(set(self._positions) - self._positions_seen):
            raise FileError(f"no link has the position {unseen[0]!r}; it has {', '.join(sorted(self._positions_seen))}")

    def links_in(self, cells: Cells) -> Links:
        kinds = self._kinds(cells, "type") if "type" in self.picks else np.full(cells.height, _HYPERLINK)
        rows = np.flatnonzero(kinds)
        source, target = self.pages.ends(cells, rows)
        whole = (source != NO_PAGE) & (target != NO_PAGE)
        skipped = self.table.skipped
        skipped["image, script or the like|images, scripts and the like"] += cells.height - len(rows)
        skipped["row without a web address|rows without a web address"] += len(rows) - int(whole.sum())
        links, redirects, canonicals = map(partial(np.equal, kinds[rows] * whole), _TYPES)
        self._redirects += int(redirects.sum())
        self._canonicals += int(canonicals.sum())

        def pairs(chosen: Mask) -> tuple[np.ndarray, np.ndarray]:
            return source[chosen], target[chosen]

        changes = Changes.links(*pairs(links), self._signed_weights(cells, rows[links]))
        return Links(self.pages.batch(changes), pairs(redirects), pairs(canonicals))

    def names_in(self, rows: pl.DataFrame, role: str) -> pl.Series:
        """A blank, or an address such as `mailto:`, is no page."""
        name = pl.col(role)
        is_page = name.str.contains("(?i)^https?:") | ~name.str.contains(r"^$|^[a-zA-Z][a-zA-Z0-9+-]*:")
        super().names_in(rows.filter(is_page), role)
        return rows.select(pl.when(is_page).then(name)).to_series()

    def remarks(self) -> Iterator[str]:
        found = {"redirect": self._redirects, "canonical": self._canonicals, "nofollow link": self._nofollow}
        found["link to a broken URL|links to broken URLs"] = self._broken
        counts = ", ".join(counted(count, noun) for noun, count in found.items() if count)
        yield "a Screaming Frog export" + (counts and f" with {counts}")

    def _signed_weights(self, cells: Cells, rows: Longs) -> Floats:
        weight = self.weights_in(cells, rows)
        if "position" in self.picks:
            weight *= self._position_weights(cells, "position", rows)
        if "follow" in self.picks:
            signs = self._signs(cells, "follow", rows)
            self._nofollow += int((signs < 0).sum())
            weight *= signs
        if "status" in self.picks:
            self._broken += int(self._is_broken(cells, "status", rows).sum())
        return weight

    def _kind(self, name: str) -> int:
        self._types_seen.append(name)
        return _kind(name)

    def _position_weight(self, name: str) -> float:
        self._positions_seen.add(position := position_named(name))
        return self._positions.get(position, self._positions["content"])
