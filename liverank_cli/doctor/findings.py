"""What a check finds."""

from typing import Literal

import msgspec

from liverank_cli.output import table


class Finding(msgspec.Struct):
    """A fault stops the service or can lose data. A warning leaves it working."""

    check: str
    state: Literal["ok", "warning", "fault"]
    found: str
    mend: str | None = None


def ok(check: str, found: str) -> Finding:
    return Finding(check, "ok", found)


def warning(check: str, found: str, mend: str) -> Finding:
    return Finding(check, "warning", found, mend)


def fault(check: str, found: str, mend: str | None = None) -> Finding:
    """Needs no `mend` if what was found is an error that gives its own advice."""
    return Finding(check, "fault", found, mend)


def findings_text(findings: list[Finding]) -> str:
    rows: list[tuple[str, str, str]] = []
    for each in findings:
        rows.append((each.state, each.check, each.found))
        if each.mend:
            rows.append(("", "", f"-> {each.mend}"))
    return table((), rows)


def size_text(size_bytes: int) -> str:
    return f"{size_bytes / 2**30:,.1f} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:,.0f} MiB"
