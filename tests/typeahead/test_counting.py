"""Both layers pass the same checks of what they count and what they keep private."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from liverank.codec import Decoder, encode
from liverank.traffic.columns import Searches, Texts
from liverank.typeahead import counts, live
from liverank.typeahead.counts import Counts, SavedCounts
from liverank.typeahead.live import FIELD, LiveQueries, SavedQueries, decode_trending
from liverank.typeahead.searches import DAY_MS
from liverank.typeahead.sections import unpack_table

NOW_MS = 20_000 * DAY_MS


def searches(*rows, public=False):
    """Each row is a query and its visitor, and perhaps its age in days and its weight."""
    queries, visitors, ages, weights = zip(*(row + (0, 1)[len(row) - 2 :] for row in rows), strict=True)
    times = NOW_MS - (np.array(ages) * DAY_MS).astype(np.int64)
    return Searches(times, Texts.of(queries), Texts.of(visitors), np.array(weights, float), np.full(len(rows), public))


class Speed:
    """Each step starts from what the one before has saved."""

    saved = None

    def step(self, *blocks, day=0):
        saved = self.saved and Decoder(SavedQueries)(self.saved)
        queries = LiveQueries(0, 1, saved, lambda: (NOW_MS + day * DAY_MS) / 1000)
        for block in blocks:
            queries.add_searches(block)
        self.saved = encode(queries.save())
        return decode_trending(queries.pack(True).fields[FIELD]).weights

    def kept(self):
        return self.saved.decode(errors="replace")


class Batch:
    saved = None

    def step(self, *blocks, day=0):
        now_ms = NOW_MS + day * DAY_MS
        counted = Counts(1, now_ms, self.saved and Decoder(SavedCounts)(self.saved))
        for block in blocks:
            counted.add(block, now_ms)
        self.saved = encode(counted.save())
        return dict(counted.suggestions().iter_rows())

    def kept(self):
        saved = Decoder(SavedCounts)(self.saved)
        return str([unpack_table(table).rows() for table in (saved.spellings, saved.witnesses)])


@pytest.fixture(params=[Speed, Batch])
def layer(request):
    return request.param()


def test_a_query_is_private_until_three_visitors_have_made_it(layer):
    assert layer.step(searches(*[("secret", "alice")] * 50, ("secret", "bob", 0, 100), ("secret", ""))) == {}
    assert layer.step(searches(("SECRET", "alice"), ("secret ", "bob"), ("secrets", "carol"))) == {}
    assert "alice" not in layer.kept()
    assert layer.step(searches(("Sécret", "carol"))) == {"secret": 154}


def test_an_imported_list_is_public_and_stays(layer):
    assert layer.step(searches(("listed", "", 0, 7), ("x" * 121, ""), ("\u200b", ""), public=True)) == {"listed": 7}
    assert layer.step(searches(("Listed", "alice")), day=400) == {"listed": 8}


def test_private_queries_and_their_visitors_are_forgotten_after_a_week(layer):
    layer.step(searches(("secret", "alice"), ("slow", "alice")))
    layer.step(searches(("slow", "bob")), day=6)
    assert "secret" in layer.kept()
    assert layer.step(searches(("slow", "carol")), day=8) == {}
    assert "secret" not in layer.kept()
    assert layer.step(searches(("slow", "dave")), day=9) == {"slow": 4}


def test_control_characters_never_reach_a_suggestion(layer):
    assert layer.step(searches(("a\tb\n\x1b[2J \u202ec", ""), public=True)) == {"a b [2J c": 1}


@pytest.mark.parametrize("seed", range(3))
def test_weights_halve_each_week_whatever_the_order_of_arrival(layer, seed):
    choose = random.Random(seed)
    rows = [(f"q{choose.randrange(20)}", "", choose.uniform(0, 60), choose.choice([1, 10])) for _ in range(300)]
    newest, expected = min(row[2] for row in rows), Counter()
    for query, _, age, weight in rows:
        expected[query] += weight * 0.5 ** ((age - newest) / 7)
    blocks = [searches(*rows[start : start + 30], public=True) for start in range(0, len(rows), 30)]
    layer.step(*blocks[:4])
    assert layer.step(*blocks[4:]) == pytest.approx(dict(expected))


def test_a_flood_of_new_queries_is_bounded_and_leaves_the_popular_one(layer, monkeypatch):
    monkeypatch.setattr(live, "FOLLOWED", 100)
    monkeypatch.setattr(counts, "MAX_QUERIES", 100)
    layer.step(searches(("popular", "", 0, 50), public=True))
    floods = [searches(*((f"flood {n} {m}", "v") for m in range(500)), public=n % 2 == 0) for n in range(10)]
    assert layer.step(*floods)["popular"] == 50
    assert 0 < len(set(re.findall(r"flood \d+ \d+", layer.kept()))) <= 200


def test_a_query_that_was_just_searched_shows_beside_many_hotter_ones():
    listed = searches(*((f"listed {number}", "", 0, 100) for number in range(5000)), public=True)
    shown = Speed().step(listed, searches(*(("news", visitor) for visitor in "abc")))
    assert shown["news"] == 3
    assert len(shown) <= live.SHOWN
