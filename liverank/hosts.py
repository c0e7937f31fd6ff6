"""The hosts of many pages at once."""

import numpy as np

from liverank.arrays import Bytes, Ids, Longs
from liverank.kernel import kernel
from liverank.names import Names, host_of
from liverank.traffic.columns import Texts

_SLASH, _H = b"/h"


def hosts_of(names: Names) -> Texts:
    codes, examples = origins_of(names)
    hosts = Texts.of(map(host_of, examples))
    return Texts(hosts.codes[codes], hosts.values)


def origins_of(names: Names) -> tuple[Longs, list[str]]:
    """Numbers the names so that those which agree up to their third slash share a number, and gives one of each."""
    ends, origins = names.ends(), np.empty(len(names.ids), np.uint64)
    _hash_origins(names.text, ends, origins)
    _, examples, codes = np.unique(origins, return_index=True, return_inverse=True)
    spans = zip(np.concatenate(([0], ends))[examples].tolist(), ends[examples].tolist(), strict=True)
    return codes, [str(names.text.data[start : end - 1], "utf-8") for start, end in spans]


def ids_or_none(texts: Texts) -> Ids:
    """The id of each distinct value, but 0 for the empty one."""
    ids = texts.value_ids()
    if "" in texts.values:
        ids[texts.values.index("")] = 0
    return ids


@kernel
def _hash_origins(text: Bytes, ends: Longs, origins: Ids) -> None:
    """FNV-1a of each name up to its third slash, or 0 if it cannot be a URL."""
    start = 0
    for row, end in enumerate(ends):
        origin, slashes, place = np.uint64(0xCBF29CE484222325), 0, start
        while text[start] == _H and place < end and slashes < 3:
            origin = (origin ^ np.uint64(text[place])) * np.uint64(0x100000001B3)
            slashes += text[place] == _SLASH
            place += 1
        origins[row], start = origin if slashes >= 2 else np.uint64(0), end
