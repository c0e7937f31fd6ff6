"""The wording of the line with which every import ends."""

from collections import Counter


def counted(number: int, noun: str) -> str:
    """`noun` takes an s, unless it gives its plural after a bar."""
    one, _, many = noun.partition("|")
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def skipped_note(skipped: Counter[str]) -> str | None:
    reasons = [counted(count, reason) for reason, count in skipped.items() if count]
    return f"skipped {', '.join(reasons)}" if reasons else None
