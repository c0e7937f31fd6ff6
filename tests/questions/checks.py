"""Holds answers against igraph's ranks."""

from copy import deepcopy

import pytest

from tests.support.reference import SOLVER_ERROR, link, unlink


def edited(replay, added, removed):
    replay = deepcopy(replay)
    replay.apply([*(unlink(*pair) for pair in removed), *(link(*pair) for pair in added)])
    return replay.ranks()


def assert_moves(found, before, after, limit):
    changes = {page: after.get(page, 0) - before.get(page, 0) for page in {*before, *after}}
    for key, sign in (("gainers", 1), ("losers", -1)):
        expected = sorted((sign * change for change in changes.values() if sign * change > 1e-7), reverse=True)[:limit]
        listed = [sign * move["change"] for move in found[key]]
        assert listed[: len(expected)] == pytest.approx(expected, abs=1e-7), (found, expected)
    moves = found["gainers"] + found["losers"]
    for key, ranks in (("before", before), ("after", after)):
        assert [move[key] is None for move in moves] == [move["page"] not in ranks for move in moves]
        error = sum(abs((move[key] or 0) - ranks.get(move["page"], 0)) for move in moves)
        assert error <= found["error_bound"] + SOLVER_ERROR


def assert_why(found, replay, ranks, kept=1000):
    def carried(source, target):
        weight, nofollow = replay.links[source][target]
        total = sum(weight for weight, _ in replay.links[source].values())
        return 0 if nofollow or not weight else replay.damping * ranks[source] * weight / total

    page, rank = found["page"], ranks[found["page"]]
    into = {source: carried(source, page) for source, out in replay.links.items() if page in out}
    out = {target: carried(page, target) for target in replay.links.get(page, ())}
    assert (found["in_count"], found["out_count"], found["pages"]) == (len(into), len(out), len(ranks))
    assert (found["rank"], found["from_links"]) == pytest.approx((rank, sum(into.values())), abs=1e-7)
    higher = [sum(other > rank + slack for other in ranks.values()) for slack in (1e-10, -1e-10)]
    assert higher[0] < found["position"] <= higher[1]
    for listed, expected in ((found["in_links"], into), (found["out_links"], out)):
        strongest = sorted(expected.values(), reverse=True)[:kept]
        assert [each["carries"] for each in listed] == pytest.approx(strongest, abs=1e-8)
        assert [expected[each["page"]] for each in listed] == pytest.approx(strongest, abs=1e-8)
        assert [each["rank"] for each in listed] == pytest.approx([ranks[each["page"]] for each in listed], abs=1e-7)
    for each in found["out_links"]:
        weight, nofollow = replay.links[page][each["page"]]
        assert each["weight"] == weight
        assert each["nofollow"] == nofollow or not weight
