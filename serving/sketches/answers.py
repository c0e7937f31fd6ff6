"""The shapes of the answers. `limits` says what bounded memory has cost one, and is empty if nothing."""

from msgspec import Struct

from liverank.sketches.registers import Count

SAMPLED = "there were too many to keep, so this is from a sample, and its standard error is larger"


class Group(Struct):
    group: str
    estimate: int
    standard_error: float


class Estimate(Struct):
    estimate: int
    standard_error: float  # as a share of the estimate
    limits: list[str]


class GroupedEstimate(Estimate):
    groups: list[Group]
    more_groups: bool


class Trending(Struct):
    """The true count is from `count - error` to `count`."""

    item: str
    count: int
    error: int


class Trends(Struct):
    items: list[Trending]
    unlisted_at_most: int  # no item that the summaries had no room for has a higher count
    limits: list[str]


class Seen(Struct):
    page: str
    seen: bool
    false_positive_rate: float


def estimate_of(count: Count, *limits: str) -> Estimate:
    return Estimate(round(count.estimate), round(count.relative_error, 6), [SAMPLED] * count.sampled + list(limits))
