"""Top counts, against exact ones."""

from collections import Counter

import numpy as np
import pytest

from liverank.sketches.layout import DAY_MS, HOUR_MS, MINUTE_MS, Span
from serving.sketches import trending as module
from serving.sketches.periods import ALWAYS
from serving.sketches.trending import trending

START_MS = 16_000 * DAY_MS


def listed(bench, by, span=ALWAYS, limit=10):
    return [(found.item, found.count, found.error) for found in bench.ask(trending, by, span, limit).items]


def assert_true_within_errors(answer, truth, limit):
    assert all(found.count - found.error <= truth[found.item] <= found.count for found in answer.items)
    lowest = answer.items[-1].count if len(answer.items) == limit else 0
    unlisted = truth.keys() - {found.item for found in answer.items}
    assert all(truth[item] <= max(answer.unlisted_at_most, lowest) for item in unlisted)


def random_spans(rng, times):
    newest = int(times.max())
    yield from (Span(newest - length_ms, 2**62) for length_ms in (90_000, HOUR_MS, DAY_MS, 9 * DAY_MS))
    for end_ms in rng.choice(times, 12).tolist():
        yield Span(end_ms - int(10 ** rng.uniform(3, 8.5)), end_ms)


@pytest.mark.parametrize("shuffled", [False, True])
def test_counts_contain_the_truth_of_any_window(new_bench, shuffled):
    rng, bench, size = np.random.default_rng(1), new_bench(8), 60_000
    times = START_MS + (4 * DAY_MS * rng.random(size) ** 0.02).astype(np.int64)
    times[::3] = START_MS + rng.integers(0, 4 * DAY_MS, size // 3)
    times = times if shuffled else np.sort(times)
    columns = {by: np.char.add(by, rng.zipf(1.1, size).astype(str)) for by in ("visits", "visitors")}
    rows = [
        (*row, "", "") for row in zip(times.tolist(), *(column.tolist() for column in columns.values()), strict=True)
    ]
    for start, end in zip(cuts := [0, 30_000, 59_000, 59_900, 59_990], [*cuts[1:], size], strict=True):
        bench.visit(rows[start:end])
        bench.restart()
    for by, column in columns.items():
        for span in random_spans(rng, times):
            truth = Counter(column[(times >= span.start_ms) & (times < span.end_ms)].tolist())
            assert_true_within_errors(bench.ask(trending, by, span, 50), truth, 50)
        answer = bench.ask(trending, by, ALWAYS, 3)
        assert [found.item for found in answer.items] == [f"{by}{number}" for number in (1, 2, 3)]
        assert answer.limits and answer.items[0].error <= 0.01 * answer.items[0].count


def test_light_traffic_is_counted_exactly(new_bench):
    bench = new_bench()
    for minute in range(70):  # more publications than there are pieces
        bench.visit([(START_MS + minute * MINUTE_MS + 5, page, "v", "", "") for page in ("a", "a", "b")])
    assert listed(bench, "visits") == [("a", 140, 0), ("b", 70, 0)]
    assert listed(bench, "visitors", Span(START_MS + 60 * MINUTE_MS + 6, 2**62)) == [("v", 27, 0)]
    assert listed(bench, "visits", Span(0, START_MS)) == listed(bench, "searches") == listed(bench, "links") == []
    assert bench.ask(trending, "visits", ALWAYS, 1).limits == []


def test_a_query_is_listed_only_once_three_visitors_have_made_it_or_it_is_public(new_bench):
    bench = new_bench()
    bench.search([(START_MS, "my secret", who, 1.0, False) for who in ("a", "b", "") * 200])
    bench.search([(START_MS, "Crème  brûlée", "a", 1 / 0.3, False), (START_MS, "imported", "", 7.0, True)])
    assert listed(bench, "searches") == [("imported", 7, 0)]
    bench.restart()
    bench.search([(START_MS + DAY_MS, "creme brulee", who, 1 / 0.3, False) for who in "bc"])
    assert listed(bench, "searches") == [("Crème brûlée", 10, 0), ("imported", 7, 0)]


def test_gains_of_links_from_all_partitions_add_up(new_bench, monkeypatch):
    async def known_names(store, ids, partitions):
        return [b"%d" % number for number in ids.tolist()]

    monkeypatch.setattr(module, "known_names", known_names)
    rng, bench = np.random.default_rng(1), new_bench()
    targets, times = rng.zipf(1.1, 90_000).astype(np.uint64), START_MS + np.arange(90_000) * 7
    for number, rows in enumerate(np.split(np.arange(90_000), [30_000, 60_000, 89_000, 89_900])):
        bench.links[number % 3].add_gains(targets[rows], times[rows])
        bench.publish()
    bench.restart()
    for span in random_spans(rng, times):
        truth = Counter(map(str, targets[(times >= span.start_ms) & (times < span.end_ms)].tolist()))
        assert_true_within_errors(bench.ask(trending, "links", span, 20), truth, 20)
    assert listed(bench, "links", limit=1) == [("1", (targets == 1).sum(), 0)]
