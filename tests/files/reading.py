"""What the readers give, as names."""

from liverank.files.edges import Columns
from liverank.files.inputs import Inputs, Options
from liverank.graph.changes import LINK, LISTED


def read_rows(*paths, **flags) -> tuple[list[tuple], str]:
    """Each row that sets a link, as (source, target, weight), and the account. Nofollow weights are negative."""
    columns = Columns(**{flag: flags.pop(flag) for flag in ("source", "target", "weight", "header") if flag in flags})
    inputs, names, rows = Inputs(paths, Options(columns, **flags)), {}, []
    for changes, ids, batch_names in inputs.links():
        names.update(zip(ids.tolist(), map(bytes.decode, batch_names), strict=True))
        for action, source, target, weight, _ in zip(*(column.tolist() for column in changes), strict=True):
            if action in (LINK, LISTED):
                rows.append((names[source], names[target], weight))
    return rows, "\n".join(inputs.accounts)


def read_links(*paths, **flags) -> list[tuple]:
    """Without weights, if they are all 1."""
    rows, _ = read_rows(*paths, **flags)
    return rows if any(weight != 1 for *_, weight in rows) else [row[:2] for row in rows]
