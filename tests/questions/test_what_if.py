import json
import random

import pytest
from msgspec import to_builtins

from liverank.edits import Edits
from liverank.errors import InputError
from liverank.graph.model import Model
from liverank.what_if import what_if
from tests.questions.checks import assert_moves, edited
from tests.questions.sites import replay_at
from tests.support.cluster import liverank
from tests.support.in_memory import rows_of
from tests.support.reference import Replay, link, random_events


def tried(events, added, removed, model=None, limit=10):
    edits = Edits.at("page", added, removed)
    return to_builtins(what_if([rows_of(events).batch()], model or Model(), 1e-6, edits, limit))


@pytest.mark.parametrize("seed", range(12))
def test_pushes_match_a_recomputation(seed):
    choose = random.Random(seed)
    events = list(random_events(choose, [30, 600][seed % 2], 200))
    damping, links = [0.85, 0.5, 0.99][seed % 3], [(s, t) for s, out in Replay(events).links.items() for t in out]
    seeds = {links[0][0]: 1.0} if seed % 4 == 0 else {}
    replay = Replay(events, damping, seeds)
    removed, added = choose.sample(links, 3), [(links[0][0], "new"), ("newer", links[1][0]), choose.choice(links)]
    found = tried(events, added, removed, Model(damping, seeds), 1000)
    assert_moves(found, replay.ranks(), edited(replay, added, removed), 1000)
    assert found["error_bound"] <= 1e-6
    assert found["new_pages"] == ["new", "newer"]


def test_a_change_far_below_the_tolerance_comes_out_right():
    choose = random.Random(1).randrange
    events = [link(f"p{choose(30_000)}", f"p{choose(30_000)}") for _ in range(90_000)]
    replay, added = Replay(events), [(events[0]["source"], events[1]["source"])]
    before, after = replay.ranks(), edited(replay, added, [])
    moves = tried(events, added, [], limit=100)["losers"]
    assert abs(moves[-1]["change"]) < 1e-7
    assert [m["change"] for m in moves] == pytest.approx(
        [after[m["page"]] - before[m["page"]] for m in moves], rel=1e-3
    )


def test_the_last_link_can_go_and_the_first_can_come():
    assert [(move["page"], move["after"]) for move in tried([link("a", "b")], [], [("a", "b")])["losers"]] == [
        ("b", None),
        ("a", None),
    ]
    assert tried([link("a", "b")], [("c", "c")], [("a", "b")])["gainers"][0]["after"] == pytest.approx(1)


def test_a_link_that_is_not_there_cannot_be_removed():
    with pytest.raises(InputError, match="no link from 'b' to 'a' to remove"):
        tried([link("a", "b")], [], [("b", "a")])


def test_the_command_reads_files_as_rank_does(tmp_path):
    pairs = [
        ("https://www.a.com/", "https://b.com/"),
        ("https://b.com/x", "https://c.com/"),
        ("https://c.com/", "https://a.com/"),
    ]
    (path := tmp_path / "links.csv").write_text("source,target\n" + "".join(f"{s},{t}\n" for s, t in pairs))
    edits = ["--link", "b.com", "https://shop.a.com/", "--unlink", "c.com", "a.com"]
    found = json.loads(liverank("what-if", path, *edits, "--level", "domain", "--json").stdout)
    replay = replay_at("domain", [link(*pair) for pair in pairs])
    assert_moves(found, replay.ranks(), edited(replay, [("b.com", "a.com")], [("c.com", "a.com")]), 10)
    assert "takes a source and a target" in liverank("what-if", path, "--link", "a", "--json", check=False).stderr
