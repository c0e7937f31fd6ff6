import random

import pytest

from liverank.errors import InputError
from liverank.graph.model import Model
from liverank.levels import batches_at, name_at, seeds_at
from liverank.offline import rank_batches
from tests.questions.sites import replay_at, web_events
from tests.support.in_memory import rows_of
from tests.support.reference import assert_ranks, link


def ranked(level, events):
    batches = [rows_of(events[start : start + 50]).batch() for start in range(0, len(events), 50)]
    ranking = rank_batches(batches_at(level, batches), Model())
    return dict(ranking.table.select("page", "rank").iter_rows()), ranking.error_bound


@pytest.mark.parametrize("level", ["host", "domain"])
@pytest.mark.parametrize("seed", range(4))
def test_site_ranks_match_igraph(level, seed, monkeypatch):
    monkeypatch.setattr("liverank.graph.shard._ROWS_AT_ONCE", 7)
    events = web_events(random.Random(seed), 400, 150)
    assert_ranks(*ranked(level, events), replay_at(level, events).ranks(), 1e-6)


@pytest.mark.parametrize("pattern", ["https://farm.com/{}", "https://s{}.farm.com/"])
def test_a_farm_gains_nothing_at_domain_level(pattern):
    web = [link("https://a.com/", "https://b.com/"), link("https://b.com/", "https://farm.com/")]
    web += [link("https://farm.com/", "https://a.com/"), link("https://farm.com/", "https://c.com/")]
    pages = ["https://farm.com/", *map(pattern.format, range(50))]
    farm = [link(source, target) for source in pages for target in [*pages, "https://c.com/"]]
    assert ranked("domain", web + farm)[0] == pytest.approx(ranked("domain", web)[0], abs=1e-9)
    assert ranked("page", web + farm)[0]["https://c.com/"] != pytest.approx(ranked("page", web)[0]["https://c.com/"])


def test_names_that_are_not_urls_are_left_out_and_counted():
    accounts = []
    (batch,) = batches_at("host", [rows_of([link("https://a.com/", "mailto:me@b.com")]).batch()], accounts)
    assert accounts == ["hosts: 1, from 1 page; left out 1 whose names are not URLs"]
    assert len(batch.ids) == 1
    with pytest.raises(InputError, match="--level domain needs pages that are named by http"):
        ranked("domain", [link("a", "b")])


def test_a_site_is_named_by_a_url_or_a_bare_host():
    assert name_at("host", "HTTP://WWW.Example.co.uk:8080/a#b") == "www.example.co.uk"
    assert name_at("host", "Bücher.de") == "xn--bcher-kva.de"
    assert name_at("domain", "www.example.co.uk") == "example.co.uk"
    assert name_at("domain", "[::1]") == "[::1]"
    assert seeds_at("domain", {"https://a.x.org/": 1.0, "https://b.x.org/": 0.5}) == {"x.org": 1.0}
