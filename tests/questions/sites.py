"""A small web, and its graph of sites worked out the plain way."""

from tests.support.reference import Replay, link, random_events

DOMAINS = {
    "a.com": "a.com",
    "www.a.com": "a.com",
    "x.b.co.uk": "b.co.uk",
    "y.b.co.uk": "b.co.uk",
    "c.co.uk": "c.co.uk",
    "me.github.io": "me.github.io",
    "you.github.io": "you.github.io",
    "192.0.2.7": "192.0.2.7",
    **{f"{sub}.s{number}.org": f"s{number}.org" for number in range(12) for sub in ("www", "blog")},
}
HOSTS = list(DOMAINS)


def _url(name):
    number = int(name[1:])
    port = ":8080" * (number % 7 == 0)
    return name if number % 19 == 5 else f"https://{HOSTS[number % len(HOSTS)]}{port}/{name}"


def web_events(random, count, pages):
    """A few pages keep names that are not URLs."""

    def renamed(value, key=None):
        if isinstance(value, dict):
            return {key: renamed(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [renamed(item) for item in value]
        return _url(value) if isinstance(value, str) and key != "type" else value

    return renamed(list(random_events(random, count, pages)))


def site_of(page, level):
    if not page.startswith("https://"):
        return None
    host = page.split("/")[2].partition(":")[0]
    return host if level == "host" else DOMAINS.get(host, host)


def replay_at(level, events, seeds=None):
    pages = Replay(events)
    if level == "page":
        return Replay(events, seeds=seeds)
    between = {}
    for source, out in pages.links.items():
        for target, (weight, nofollow) in out.items():
            pair = site_of(source, level), site_of(target, level)
            if None not in pair and pair[0] != pair[1]:
                between.setdefault(pair, []).append((weight > 0 and not nofollow, weight))
    declared = [{"type": "page", "page": site} for page in pages.ranks() if (site := site_of(page, level))]
    links = [link(*pair, max(found)[1], nofollow=not max(found)[0]) for pair, found in between.items()]
    return Replay(declared + links, seeds=seeds)
