"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from liverank.moves import Move
    from serving.answers import PageRank


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Spells out control characters, so that a page's name cannot drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
    sys.stdout.buffer.flush()


def print_answer(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        print(text, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Never cuts or folds a cell, so put the one that may be long last."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, [*widths[:-1], 0])) for line in lines)


def ranks_table(ranks: Iterable[tuple[str, float, float]], first: int = 1) -> str:
    rows = ((str(place), f"{rank:.6g}", f"{score:.1f}", page) for place, (page, rank, score) in enumerate(ranks, first))
    return table(("#", "rank", "score", "page"), rows)


def served_table(ranks: "list[PageRank]", first: int = 1) -> str:
    return ranks_table(((each.page, each.rank or 0, each.score or 0) for each in ranks), first)


def rank_text(rank: float | None) -> str:
    return "-" if rank is None else f"{rank:.6g}"


def moves_table(level: str, gainers: "list[Move]", losers: "list[Move]") -> str:
    def row(move: "Move") -> tuple[str, ...]:
        share = f"{100 * move.change / move.before:+.4g}%" if move.before else "new" if move.before is None else "-"
        return f"{move.change:+.3g}", share, rank_text(move.before), rank_text(move.after), move.page

    return table(("change", "by", "before", "after", level), map(row, gainers + losers))
