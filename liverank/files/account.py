"""The wording of the line with which every import ends."""

from collections import Counter

from liverank.wording import counted


def skipped_note(skipped: Counter[str]) -> str | None:
    reasons = [counted(count, reason) for reason, count in skipped.items() if count]
    return f"skipped {', '.join(reasons)}" if reasons else None
