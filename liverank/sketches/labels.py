"""The text behind fingerprints, for naming groups. A full field forgets those with the fewest visits."""

import numpy as np

from liverank.arrays import Ids, Longs
from liverank.codec import Decoder, encode
from liverank.sketches.layout import DAY_MS, LABEL_PARTS, Kind, field, fingerprint
from liverank.sketches.table import Table, groups
from liverank.traffic.columns import Texts

Labels = dict[str, tuple[int, int]]  # visits, and the day of the last

MAX_FIELD_LABELS = 256
_ENOUGH_VISITS = 100  # counting stops here, so that a common label does not rewrite its field with each visit

_decode = Decoder[Labels](Labels)


def read_labels(stored: bytes) -> Labels:
    return _decode(stored) if stored else {}


def label_field(kind: Kind, print_: int) -> int:
    return int(field(kind, print_ % LABEL_PARTS))


def add_labels(table: Table, kind: Kind, texts: Texts, value_ids: Ids, time_ms: Longs) -> None:
    visits, days = np.bincount(texts.codes, minlength=len(value_ids)), np.zeros(len(value_ids), np.int64)
    np.maximum.at(days, texts.codes, time_ms // DAY_MS)
    used = np.flatnonzero((visits > 0) & (value_ids != 0))
    for part, rows in groups(fingerprint(value_ids[used]) % LABEL_PARTS):
        labels, codes = read_labels(table.get(label_field(kind, part))), used[rows]
        for code, more, day in zip(codes.tolist(), visits[codes].tolist(), days[codes].tolist(), strict=True):
            before, last_day = labels.get(texts.values[code], (0, 0))
            labels[texts.values[code]] = min(before + more, _ENOUGH_VISITS), max(day, last_day)
        if len(labels) > MAX_FIELD_LABELS:
            labels = {text: labels[text] for text in sorted(labels, key=labels.__getitem__)[-MAX_FIELD_LABELS:]}
        table.put(label_field(kind, part), encode(labels))


def expire_labels(table: Table, kind: Kind, first_day: int) -> None:
    for part in range(LABEL_PARTS):
        labels = read_labels(table.get(label_field(kind, part)))
        kept = {text: use for text, use in labels.items() if use[1] >= first_day}
        table.put(label_field(kind, part), encode(kept) if kept else b"")
