"""The index against a scan of all suggestions."""

import asyncio
import random

import polars as pl
import pytest

from liverank.codec import encode
from liverank.typeahead.keys import keys_of, typed_prefix
from liverank.typeahead.layout import IndexPointer
from liverank.typeahead.live import Trending
from liverank.typeahead.rules import Filter
from liverank.typeahead.sections import SUGGESTIONS, Section, file_suggestions
from liverank.typeahead.typos import halves, nearly_starts
from serving.suggest.fields import FieldReader
from serving.suggest.index import Index
from serving.suggest.snapshot import Snapshot
from serving.suggest.trending import Part, Trends

NOTHING = Filter((), ())


class HeldFields(FieldReader):
    def __init__(self, fields):
        super().__init__(None, [])
        self.fields = fields

    async def _read(self, asked):
        return [{field: self.fields[field] for field in wanted} for wanted in asked]


def indexed(weights, kind="queries", hidden=NOTHING, sections=3):
    table = pl.DataFrame([list(weights), list(map(float, weights.values()))], SUGGESTIONS, orient="col")
    filed = [file_suggestions(kind, table[part::2], NOTHING, sections) for part in range(2)]
    fields = dict(field for n in range(sections) for field in Section(n, [blocks[n] for blocks in filed]).fields())
    pointer = IndexPointer(0, 0, [], sections, len(fields), len(weights), 0, 0, 0)
    snapshot = Snapshot(
        Index(pointer, HeldFields(fields), [fields[str(n)] for n in range(sections)]), None, hidden, None
    )
    return lambda typed, limit=10: asyncio.run(snapshot.suggest(typed_prefix(kind, typed), limit))


def made_up(seed, count):
    choose = random.Random(seed)
    words = ["".join(choose.choices("abcdeж", k=choose.randint(1, 6))) for _ in range(count // 10)]
    odds = [1 / place for place in range(1, len(words) + 1)]
    return {" ".join(choose.choices(words, odds, k=choose.randint(1, 4))): choose.randint(1, 99) for _ in range(count)}


def one_edit_away(typed):
    """Written apart from the product's own repairs. A space at the end stays."""
    body, end = (typed[:-1], " ") if typed.endswith(" ") else (typed, "")
    cuts, letters = [(body[:at], body[at:]) for at in range(len(body) + 1)], "abcdeж "
    edits = {a + b[1:] for a, b in cuts} | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}
    edits |= {a + letter + b[skip:] for a, b in cuts for letter in letters for skip in (0, 1)}
    return tuple(edit + end for edit in edits)


def scan(weights, prefixes):
    found = (text for text in weights if any(f" {prefix}" in f" {text}" for prefix in prefixes))
    return sorted(found, key=lambda text: (-weights[text], text))


def typed_texts(weights, count):
    choose = random.Random(0)
    for text in choose.choices(list(weights), k=count):
        typed = choose.choice(keys_of("queries", text))[: choose.randint(0, 14)]
        yield " ".join(
            (choose.choice(sorted(one_edit_away(typed))) if choose.random() < 0.5 else typed).split()
        ) + " " * (len(typed) > 3 and choose.random() < 0.2)


@pytest.mark.parametrize(("count", "is_small"), [(1200, True), (6000, False)])
def test_answers_equal_a_scan(count, is_small):
    weights = made_up(count, count)
    suggest, corrected = indexed(weights), 0
    for number, typed in enumerate(typed_texts(weights, 120)):
        limit = (1, 10, 100)[number % 3]
        found, exact = suggest(typed, limit), scan(weights, [typed.lstrip()])[:limit]
        assert [(each.text, each.weight, each.typo) for each in found[: len(exact)]] == [
            (text, weights[text], False) for text in exact
        ], typed
        near = [each.text for each in found[len(exact) :] if each.typo]
        assert len(exact) + len(near) == len(found)
        if len(typed.strip()) < 4 or len(exact) == limit:
            assert not near
            continue
        possible = [text for text in scan(weights, one_edit_away(typed)) if text not in exact]
        if is_small or not exact:
            assert near == possible[: limit - len(exact)], typed
        else:
            assert near == [text for text in possible if text in near], typed
        corrected += bool(near)
    assert corrected > 15


def test_a_popular_correction_follows_a_misspelling_that_was_searched_for():
    suggest = indexed({f"coronavirus {number}": number for number in range(5000)} | {"cornavirus": 1})
    assert [each.text for each in suggest("cornav", 3)] == ["cornavirus", "coronavirus 4999", "coronavirus 4998"]


def test_a_weight_is_not_taken_for_a_part_of_its_key():
    assert indexed({f"abc{number:x}f": 1 for number in range(200)} | {"abcxy": 120})("abcxy12") == []


def test_trending_queries_are_matched_as_the_index_would():
    weights = made_up(1, 80)
    suggest, trends = indexed(weights), Trends([Part(encode(Trending(0, weights)))])
    for typed in typed_texts(weights, 200):
        live = Snapshot(None, trends, NOTHING, None).suggest(typed_prefix("queries", typed), 10)
        assert asyncio.run(live) == suggest(typed), typed


def test_halves_pass_every_key_that_is_one_typo_away():
    for typed in ("abcd", "abcde", "aabbc de"):
        for key in one_edit_away(typed):
            for place in range(len(typed)):
                head, tail = halves(typed, place)
                if key.startswith(typed[:place]) and nearly_starts(key, typed):
                    assert key.startswith(head) or tail in key, (typed, key, place)


@pytest.mark.parametrize(
    ("typed", "found", "not_found"),
    [
        ("CREME B", "Crème brûlée", "cream"),
        ("ö", "Österreich", "zoo"),
        ("strass", "Straße", "street"),
        ("lodz", "Łódź", "lady"),
        ("ista", "İstanbul", "iran"),
        ("what's", "what\u2019s new", "who"),
        ("java ", "java island", "javascript"),
        ("new\u3000", "new york", "newton"),
        ("19", "covid-19", "2019"),
        ("c# tut", "c# tutorial", "c++ tutorial"),
        ("learn c#", "learn c#", "learn c++"),
        ("北", "北京", "东北"),
        ("ㅎ", "한국", "가하"),
        ("한", "하나", "학교"),
        ("고", "과일", "구두"),
        ("닭", "달걀", "달리기"),
        ("か", "かばん", "き"),
        ("कि", "किताब", "कुत्ता"),
        ("مح", "مُحَمَّد", "مصر"),
        ("oage", "page", "pace"),
        ("newyork", "new york", "newark"),
        ("pag", "page", "bag"),
    ],
)
def test_what_typed_text_finds(typed, found, not_found):
    assert [each.text for each in indexed({found: 1, not_found: 2})(typed)] == [found]


@pytest.mark.parametrize("typed", ["münchen", "munchen.de/b", "HTTPS://www.xn--mnchen-3ya.de", "bier garten", "größe"])
def test_a_page_is_found_by_its_host_and_words(typed):
    page = "https://www.xn--mnchen-3ya.de/bier-garten.html?Gr%C3%B6%C3%9Fe=2"
    assert [each.text for each in indexed({page: 1, "https://other.test/": 2}, "pages")(typed)] == [page]


def test_a_name_that_is_no_url_is_found_through_its_escapes():
    assert [each.text for each in indexed({"S%C3%A3o_Paulo": 1}, "pages")("sao p")] == ["S%C3%A3o_Paulo"]


def test_rules_hide_whole_words_and_leave_the_list_full():
    shown = ["class", "c# jobs", "bad day", "gone home", "天气"] + [f"a {number}" for number in range(200)]
    hidden = ["ASS", "kick-ass movie", "c++ jobs", "a Bad Wörd", "Gone", "北京赌博网", "https://x.test/a%20bad_word"]
    rules = Filter(["gone"], ["ass", "c++", "bad word", "赌博"])
    assert [text for text in shown + hidden if rules.hides(text)] == hidden
    found = indexed(dict.fromkeys(shown, 1) | dict.fromkeys(hidden, 2), hidden=rules)("a")
    assert [each.text for each in found] == sorted(shown[5:])[:10]


def test_an_empty_index_and_weights_of_any_size():
    assert indexed({})("") == indexed({})("anything") == []
    weights = {"a huge": 1e290, "a tiny": 1e-300, "a zero": 0.0}
    assert {each.text: each.weight for each in indexed(weights)("a")} == pytest.approx(weights, rel=1e-5, abs=0)
