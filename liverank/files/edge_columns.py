"""Which column of an edge list is which."""

import re
from collections.abc import Mapping

from liverank.files.dialect import SPACES
from liverank.files.edge_header import KNOWN_NAMES, NUMBER, key, known_columns, named_columns
from liverank.files.header import Row
from liverank.files.query_layout import is_query_header
from liverank.files.source import FileError
from liverank.files.table import Table

ENDS = ("source", "target")
CHOOSE = "choose the columns with --source and --target"


def pick_columns(table: Table, flags: Mapping[str, str]) -> dict[str, int]:
    """The place of `source` and `target`, and of `weight` and `type` where the table has them."""
    picks = flagged_columns(table, flags)
    for role in KNOWN_NAMES:
        found = [index for index in known_columns(table.names or [], role) if index not in picks.values()]
        if role not in picks and found:
            picks[role] = found[0] if role == "type" else _only(found, table, role)
    missing = [role for role in ENDS if role not in picks]
    if missing:
        picks.update(zip(missing, _spare_columns(table, picks, len(missing)), strict=False))
    return picks


def flagged_columns(table: Table, flags: Mapping[str, str]) -> dict[str, int]:
    picks = {role: _flagged(table, role, flag) for role, flag in flags.items()}
    if len(set(picks.values())) < len(picks):
        raise FileError("--source, --target and --weight must be different columns")
    return picks


def check_ids(table: Table, picks: Mapping[str, int]) -> None:
    """Pandas writes `7.0`, another page than `7`, in a column that had a gap."""
    rows = [row for row in table.sample if len(row.fields) > max(picks[role] for role in ENDS)]
    ends = [[row.fields[picks[role]] for row in rows] for role in ENDS]
    for whole, pointed in (ends, ends[::-1]) if len(rows) > 1 and table.separator else ():
        if all(map(str.isdecimal, whole)) and all(re.fullmatch(r"\d+\.0", name) for name in pointed):
            raise FileError(
                f"line {rows[0].line} has {ends[0][0]!r} and {ends[1][0]!r}, but 7 and 7.0 would be two pages; "
                "write both columns as whole numbers"
            )


def unused_columns_note(table: Table, picks: Mapping[str, int]) -> str | None:
    """Says how to use a column that could have been meant as the weight."""
    if "weight" in picks:
        return None
    unused = [index for index in range(table.width) if index not in picks.values()]
    if table.names is None:
        if not any(any(row.fields[index : index + 1]) for row in table.sample for index in unused):
            return None
        which = "third column" if unused[0] == 2 else f"column {unused[0] + 1}"
        return f"the unnamed {which} was not used as a weight; pass --weight {unused[0] + 1} if it is one"
    names = [repr(table.names[index]) for index in unused if table.names[index]]
    return f"did not use {', '.join(names)}; pass --weight NAME if one is a weight" if names else None


def _flagged(table: Table, role: str, flag: str) -> int:
    if flag.isdecimal():
        if not 1 <= int(flag) <= table.width:
            raise FileError(f"--{role} {flag}: the columns are numbered from 1 to {table.width}")
        return int(flag) - 1
    if table.names is None:
        raise FileError(f"--{role} {flag}: no header has that name; give the column's number")
    found = named_columns(table.names, flag)
    if not found:
        raise FileError(f"--{role} {flag}: there is no such column among {_listed(table)}")
    return _only(found, table, role)


def _only(found: list[int], table: Table, role: str) -> int:
    if len(found) > 1:
        numbers = " and ".join(str(index + 1) for index in found)
        raise FileError(f"columns {numbers} of {_listed(table)} could each be the {role}; pass --{role} NUMBER")
    return found[0]


def _spare_columns(table: Table, picks: Mapping[str, int], needed: int) -> list[int]:
    spare = [index for index in range(max(table.width, 2)) if index not in picks.values()]
    if table.names is None:
        _check_unnamed(table)
    else:
        spare = [index for index in spare if index < table.width and table.names[index]]
        if "type" in picks:  # Gephi's own columns
            spare = [index for index in spare if key(table.names[index]) not in ("id", "label")]
        if table.separator is None and is_query_header(table.names):
            raise FileError(f"this looks like a query log, which is read only as text; save it as CSV, or {CHOOSE}")
    if len(spare) < needed or (table.names is not None and len(spare) > needed):
        raise FileError(f"cannot tell the source and the target among {_listed(table)}; {CHOOSE}")
    return spare


def _check_unnamed(table: Table) -> None:
    """Refuses a table without a header whose first two columns may well not be its links."""
    wide = [row for row in table.sample if any(row.fields[2:])]
    if not wide:
        return
    optional_weights = all(NUMBER.fullmatch(row.fields[2]) and not any(row.fields[3:]) for row in wide)
    other = next((row for row in table.sample if len(row.fields) != len(wide[0].fields) and row.filled > 1), None)
    if other and not optional_weights:
        raise FileError(
            f"line {wide[0].line} has {len(wide[0].fields)} fields but line {other.line} has {len(other.fields)}; "
            f"give one link a line, with quotes around a name that holds the separator, or {CHOOSE}"
        )
    worded = [row for row in wide if not re.search(r"\d|^\{\}$|^$", row.fields[2])]
    if table.separator == SPACES and worded:
        raise FileError(f"line {worded[0].line} has more than two words; put quotes around names, or {CHOOSE}")
    if _has_verb_in_the_middle(wide):
        raise FileError(
            f"the second field of line {wide[0].line}, {wide[0].fields[1]!r}, seems not to be a page; {CHOOSE}"
        )


def _has_verb_in_the_middle(rows: list[Row]) -> bool:
    """As in `a -> b` or `a cites b`."""
    first, second, third = ({row.fields[index] for row in rows} for index in range(3))
    if not any(re.search(r"\w", field) for field in second):
        return True
    return not first & second and any(not NUMBER.fullmatch(field) for field in first & third)


def _listed(table: Table) -> str:
    return ", ".join(map(repr, table.names)) if table.names else f"{table.width} unnamed columns"
