// The first view: the whole graph at a glance.

import { get, Problem } from "./api.js";
import { drawCrawl } from "./crawl.js";
import { $, update } from "./dom.js";
import { drawPipeline, drawVitals } from "./health.js";
import { pageLink, searchLink } from "./names.js";
import { card, LIVE_MS, panel, SLOW_MS } from "./panel.js";
import { drawMovers, drawRanks } from "./ranks.js";
import { onStatus } from "./status.js";
import { askVisitors, drawTrends, drawVisitors } from "./traffic.js";
import { isEmpty } from "./troubles.js";
import { drawWelcome } from "./welcome.js";

const TRENDS = 6;

export function showOverview({ top, sites, by, window }, signal) {
  const trends = (selector, subject, link) =>
    panel(() => get("trending", { by: subject, window, limit: TRENDS }), { [selector]: (answer) => drawTrends(answer, subject, link) }, SLOW_MS, signal);
  panel(() => get("top", { limit: top }), { "#top-pages": drawRanks }, LIVE_MS, signal);
  panel(() => get("top", { limit: top, level: sites }), { "#top-sites": (answer) => drawRanks(answer, sites) }, SLOW_MS, signal);
  trends("#trending-pages", by, pageLink);
  trends("#trending-searches", "searches", searchLink);
  panel(() => get("movers", { limit: TRENDS / 2 }), { "#movers": drawMovers }, SLOW_MS, signal);
  panel(() => askVisitors({ window }), { "#visitors": drawVisitors }, SLOW_MS, signal);
  showHealth(signal);
}

function showHealth(signal) {
  const cards = [card("#crawl", drawCrawl), card("#pipeline", drawPipeline)];
  onStatus((status) => {
    cards.forEach((show) => show(status));
    if (status instanceof Problem) return;
    update($("#vitals"), drawVitals(status));
    update($("#welcome > div"), isEmpty(status) && drawWelcome(status));
    $("#welcome").hidden = !isEmpty(status);
  }, signal);
}
