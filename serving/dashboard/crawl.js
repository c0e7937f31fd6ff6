// The crawl's progress, and what it knows of one page.

import { el } from "./dom.js";
import { ago, capital, count, plural, visible } from "./format.js";
import { pageLink } from "./names.js";
import { facts, hint, note, state, width } from "./parts.js";
import { reachesKafka, reachesRedis } from "./troubles.js";

const MISHAPS = ["redirected", "failed", "gone", "refused"];

export function drawCrawl(status) {
  const { crawl } = status;
  if (!crawl && !(reachesKafka(status) && reachesRedis(status))) return hint("not known without both Kafka and Redis");
  if (!crawl) return hint("no crawl yet. Start one with `liverank crawl URL`");
  const visited = crawl.urls - crawl.new;
  return [
    el("p", { class: "big" }, count(visited), el("small", {}, ` of ${plural(crawl.urls, "URL")} visited`)),
    el("div", { class: "meter" }, el("div", { style: width(visited / crawl.urls) })),
    facts(
      ["State", state(crawl.state === "running" ? "good" : "muted", capital(crawl.state) + (crawl.caught_up ? ", caught up" : ""))],
      ["Fetched", count(crawl.fetched)],
      ["Waiting", count(crawl.waiting + crawl.leased)],
      ...MISHAPS.map((name) => crawl[name] > 0 && [capital(name), count(crawl[name])]),
    ),
    note(`${plural(crawl.visits, "visit")} to URLs in all`, crawl.full_domains.length > 0 && ` · at their quota: ${crawl.full_domains.join(", ")}`),
  ];
}

export function drawFetch(page) {
  return facts(
    page.title && ["Title", el("bdi", {}, visible(page.title))],
    ["Outcome", capital(page.outcome) + (page.status ? ` (${page.status})` : "")],
    page.reason && ["Reason", visible(page.reason)],
    page.alias && ["Stands for", pageLink(page.alias)],
    ["Last fetch", ago(page.last_fetch)],
    ["Depth", count(page.depth)],
  );
}
