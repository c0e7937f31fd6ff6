"""What the answers should be: a plain replay of events, and igraph to rank the result."""

import igraph

LOST = object()  # the page that nofollow links give their share to

# Each case: its flags, its links as (source, target[, weight]) or ("-", source, target) for an unlink, and its ranks.
HAND_CASES = {
    "fork": ((), ["ab", "ac"], {"a": 20 / 77, "b": 57 / 154, "c": 57 / 154}),
    "self-link": ((), ["aa", "ab", "ba"], {"a": 37 / 57, "b": 20 / 57}),
    "repeat": ((), ["ab", "ab", "ac", "ba", "ca"], {"a": 18 / 37, "b": 19 / 74, "c": 19 / 74}),
    "weight 0": ((), [("a", "b", 0), "ba"], {"a": 37 / 57, "b": 20 / 57}),
    "seed": (("--seed", "b"), ["ab", "bc"], {"a": 0, "b": 20 / 37, "c": 17 / 37}),
    "damping": (("--damping", "0.99"), ["ab", "ba", "ca"], {"a": 298 / 597, "b": 29701 / 59700, "c": 1 / 300}),
    "unlink": ((), ["ab", "ba", "bc", "ca", "-ca"], {"a": 57 / 188, "b": 37 / 94, "c": 57 / 188}),
    "cycle": ((), ["ab", "bc", "ca"], dict.fromkeys("abc", 1 / 3)),
    "nothing": ((), [], {}),
    "undone": ((), ["ab", "-ab"], {}),
}


def link(source, target, weight=1, **more):
    return {"type": "link", "source": source, "target": target, "weight": weight, **more}


def unlink(source, target):
    return {"type": "unlink", "source": source, "target": target}


def case_events(links):
    return [unlink(*row[1:]) if row[0] == "-" else link(*row) for row in links]


def random_events(random, count, pages):
    """All four kinds, with weights, nofollow and self-links. Few pages get many links, as on the web."""

    def page():
        return f"p{int(pages * random.random() ** 2)}"

    def detail():
        return {"weight": random.choice([1, 1, 1, 0, 0.5, 7]), "nofollow": random.random() < 0.1}

    made = []
    for _ in range(count):
        roll = random.random()
        if roll < 0.6 or not made:
            made.append((page(), page()))
            yield link(*made[-1], **detail())
        elif roll < 0.85:
            yield unlink(*random.choice(made))
        elif roll < 0.93:
            links = [random.choice([page(), {"target": page(), **detail()}]) for _ in range(random.randrange(5))]
            yield {"type": "page", "page": page(), "links": links}
        else:
            yield {"type": random.choice(["page", "remove", "remove"]), "page": page()}


class Replay:
    def __init__(self, events=(), damping=0.85, seeds=None):
        self.damping, self.seeds = damping, seeds or {}
        self.links, self.declared = {}, set()
        self.apply(events)

    def apply(self, events):
        for event in events:
            source = event.get("source", event.get("page"))
            out = self.links.setdefault(source, {})
            if event["type"] == "unlink":
                out.pop(event["target"], None)
            elif event["type"] == "remove":
                out.clear()
                self.declared.discard(source)
            elif event["type"] == "page":
                self.declared.add(source)
                if "links" in event:
                    out.clear()
            for added in [event] if event["type"] == "link" else event.get("links", ()):
                added = added if isinstance(added, dict) else {"target": added}
                out[added["target"]] = (added.get("weight", 1), added.get("nofollow", False))

    def ranks(self):
        edges = [(s, t, *detail) for s, out in self.links.items() for t, detail in out.items()]
        pages = list({*self.declared, *self.seeds, *(end for edge in edges for end in edge[:2])})
        if not pages:
            return {}
        # A page with no links and no restarts of its own hands on what it gets like any loss, so it is then left out.
        number = {page: place for place, page in enumerate([*pages, LOST])}
        edges = [(number[s], number[LOST if nofollow else t], weight) for s, t, weight, nofollow in edges if weight]
        restart = [self.seeds.get(page, 0) if self.seeds else 1 for page in pages]
        graph = igraph.Graph(len(number), [edge[:2] for edge in edges], directed=True)
        weights = [edge[2] for edge in edges] or None
        ranks = graph.personalized_pagerank(damping=self.damping, reset=[*restart, 0], weights=weights)[:-1]
        total = sum(ranks)
        return {page: rank / total for page, rank in zip(pages, ranks, strict=True)}


SOLVER_ERROR = 1e-9  # igraph's own


def distance(ranks, expected):
    return sum(abs(ranks.get(page, 0) - expected.get(page, 0)) for page in {*ranks, *expected})


def assert_ranks(ranks, bound, expected, tolerance, slack=SOLVER_ERROR):
    assert ranks.keys() == expected.keys()
    assert distance(ranks, expected) <= bound + slack
    assert bound <= tolerance
