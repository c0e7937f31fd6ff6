"""The four public sketches."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from datasketch import HyperLogLogPlusPlus

from liverank.errors import InputError
from liverank.names import page_id
from liverank.sketches import BloomFilter, HyperLogLog, SlidingHyperLogLog, SpaceSaving, ids_of


def sketch_of(items):
    sketch = HyperLogLog()
    sketch.add(items)
    return sketch


def test_a_string_of_any_length_has_the_id_of_its_page():
    choose = random.Random(1).choices
    texts = ["".join(choose(letters, k=length)) for length in (0, 1, 20, 300) for letters in ("abc\0", "aé한😀")]
    expected = [page_id(text) for text in texts]
    assert (
        ids_of(texts).tolist() == ids_of(tuple(texts)).tolist() == ids_of(np.array(texts, object)).tolist() == expected
    )


def test_integers_are_their_own_ids():
    assert ids_of(["a", 7]).tolist() == [page_id("a"), 7]
    assert ids_of([0, 7, -1]).tolist() == ids_of(np.array([0, 7, -1], np.int32)).tolist() == [0, 7, 2**64 - 1]


@pytest.mark.parametrize(
    "items", ["abc", ["a", None], [1.5], [2**64], [10**5000], [b"a"], ["\ud800"], np.zeros((2, 2), int)]
)
def test_other_items_are_refused(items):
    with pytest.raises(InputError):
        ids_of(items)


def test_hyperloglog_has_no_bias_and_keeps_its_error_from_one_item_to_ten_million():
    seeds_by_size = dict.fromkeys([1, 10, 100, 1000, 12_000, 40_000, 100_000], 200) | {10**6: 60, 10**7: 20}
    for size, seeds in seeds_by_size.items():
        counts = [sketch_of(np.arange(size, dtype=np.uint64) + (seed << 40)).count() for seed in range(seeds)]
        errors = np.array(counts) / size - 1
        # Each allowance is three standard errors of the figure that so many seeds measure.
        table_bias = 0.003 if 11_500 < size < 82_000 else 0  # what datasketch's table of corrections leaves
        assert abs(errors.mean()) < table_bias + 3 * 0.0082 / seeds**0.5, size
        assert np.sqrt((errors**2).mean()) < 0.0082 * (1 + 3 / (2 * seeds) ** 0.5), size
    assert HyperLogLog.standard_error <= 0.0082


@pytest.mark.parametrize("size", [0, 3, 3000, 4700, 50_000])
def test_merged_hyperloglogs_equal_one_of_all_items(size):
    items = [f"visitor {number}" for number in range(size)]
    union, whole = sketch_of(items[: size * 2 // 3]), sketch_of(items)
    union.merge(sketch_of(items[size // 3 :]))
    assert union == whole == HyperLogLog.from_bytes(whole.to_bytes())
    assert union.count() == HyperLogLogPlusPlus(reg=whole.registers).count() == pytest.approx(size, rel=0.03)
    assert len(union.to_bytes()) <= min(4 * size, 16_384)


@pytest.mark.parametrize("seed", range(5))
def test_a_sliding_window_equals_a_fresh_sketch_in_any_order(seed):
    rng = np.random.default_rng(seed)
    items, times = rng.integers(0, 80_000, 200_000), 10**12 + rng.integers(0, 20_000, 200_000)
    sliding, other = SlidingHyperLogLog(10_000), SlidingHyperLogLog(10_000)
    for rows in np.array_split(np.arange(len(items)), 20):
        (sliding if rng.random() < 0.5 else other).add(items[rows], times[rows])
    sliding.merge(other)
    for window_ms in 1, 17, 900, 10_000:
        for now_ms in times.max(), times.max() + 500:
            assert sliding.window(window_ms, now_ms) == sketch_of(items[times > now_ms - window_ms])
    assert sliding.nbytes < 400_000


def test_a_sliding_sketch_refuses_windows_that_it_cannot_answer():
    sliding = SlidingHyperLogLog(1000)
    sliding.add(["a", "b"], 5000)
    assert round(sliding.count()) == 2
    with pytest.raises(InputError, match="retention"):
        sliding.count(1001)
    with pytest.raises(InputError, match="before the newest"):
        sliding.count(10, 4999)


@pytest.mark.parametrize(("capacity", "error_rate"), [(1, 0.01), (1000, 0.01), (10_000, 0.001), (1000, 0.00001)])
def test_a_bloom_filter_keeps_its_rate_at_a_hundred_times_its_first_capacity(capacity, error_rate):
    bloom, items = BloomFilter(capacity, error_rate), np.arange(100 * capacity)
    for part in np.array_split(items, 7):
        bloom.add(part)
    assert bloom.contains(items).all()
    assert bloom.contains(np.arange(10**9, 10**9 + int(100 / error_rate))).mean() <= bloom.error_rate == error_rate


def test_a_bloom_filter_tells_which_items_are_new():
    bloom = BloomFilter(2)
    assert bloom.add(["a", "b", "a", "c", "b", "c"]).tolist() == [True, True, False, True, False, False]
    assert (len(bloom), "c" in bloom, "d" in bloom, bloom.add([]).tolist()) == (3, True, False, [])


def test_merged_bloom_filters_miss_nothing_and_state_their_rate():
    bloom, start = BloomFilter(1000, 0.01), 0
    for size in 300, 400, 21_000, 5000, 21_000:
        other = BloomFilter(1000, 0.01)
        other.add(np.arange(start, start := start + size))
        bloom.merge(other)
    bloom.add(np.arange(start, 100_000))
    assert bloom.contains(np.arange(100_000)).all()
    assert 0.01 < bloom.contains(np.arange(10**6, 2 * 10**6)).mean() <= bloom.error_rate


@pytest.mark.parametrize("seed", range(10))
def test_space_saving_counts_contain_the_truth_also_when_merged(seed):
    rng, capacity, truth = np.random.default_rng(seed), 50, Counter()
    sketches = [SpaceSaving(capacity) for _ in range(3)]
    for shift in range(6):
        items, weights = [f"p{n + shift}" for n in rng.zipf(1.1, 20_000).tolist()], rng.integers(1, 4, 20_000)
        sketches[shift % 3].add(items, weights)
        for item, weight in zip(items, weights.tolist(), strict=True):
            truth[item] += weight
    sketches[0].merge(sketches[1])
    sketches[0].merge(sketches[2])
    top, bound = sketches[0].top(1000), truth.total() / capacity
    assert len(top) == capacity and top[0].item == truth.most_common(1)[0][0]
    assert all(count - error <= truth[item] <= count and error <= bound for item, count, error in top)
    assert {item for item, count in truth.items() if count > bound} <= {counted.item for counted in top}


def test_space_saving_is_exact_while_it_has_room():
    top = SpaceSaving(3)
    top.add([5, 6, 5])
    top.add([])
    top.add(np.array([7, 5, 7]))
    assert top.top() == [(5, 3, 0), (7, 2, 0), (6, 1, 0)]
    with pytest.raises(InputError, match="weight"):
        top.add([1], [-1])


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[2] / "docs" / "sketches.md").read_text()
    exec(manual.partition("```python\n")[2].partition("```")[0], names := {})
    assert names["top"].top(1) == [("/a", 2, 0)]
