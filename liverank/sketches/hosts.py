"""The hosts of many pages at once."""

import numpy as np

from liverank.arrays import Bytes, Ids, Longs
from liverank.kernel import kernel
from liverank.names import Names, host_of
from liverank.traffic.columns import Texts

_SLASH, _H = b"/h"


def hosts_of(names: Names) -> Texts:
    """Names that agree up to their third slash share a host, so only one of them is parsed."""
    ends, origins = names.ends(), np.empty(len(names.ids), np.uint64)
    _hash_origins(names.text, ends, origins)
    _, examples, codes = np.unique(origins, return_index=True, return_inverse=True)
    starts = np.concatenate(([0], ends))[examples]
    spans = zip(starts.tolist(), ends[examples].tolist(), strict=True)
    hosts = Texts.of(host_of(str(names.text.data[start : end - 1], "utf-8")) for start, end in spans)
    return Texts(hosts.codes[codes], hosts.values)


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
        origins[row], start = origin if slashes == 3 else np.uint64(0), end
