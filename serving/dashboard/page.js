// The view of one page, host or domain.

import { get, optional } from "./api.js";
import { drawFetch } from "./crawl.js";
import { $, el, update } from "./dom.js";
import { drawLinksIn, drawLinksOut } from "./flow.js";
import { bound, count, rank } from "./format.js";
import { drawHistory } from "./history.js";
import { nameText, outwardLink } from "./names.js";
import { LIVE_MS, panel, SLOW_MS } from "./panel.js";
import { tile } from "./parts.js";
import { askVisitors, drawVisitors } from "./traffic.js";

export function showPage(level, page, { links, window }, signal) {
  const outward = level === "page" && outwardLink(page);
  update($(".title"), $(".title a").cloneNode(true), el("h1", { tabindex: -1 }, nameText(page)), outward);
  let why = null;
  const askWhy = async () => (why = await get("why", { page, level, limit: links }));
  // The position and the links are the survey's, which a page can be newer than, so the rank does not wait for them.
  const first = askWhy().catch(optional);
  const askRank = async () => (await Promise.all([get("rank", { page, level }), first]))[0];
  panel(askRank, { "#standing": (answer) => drawStanding(answer, why, level) }, LIVE_MS, signal);
  const flows = { "#links-in": (answer) => drawLinksIn(answer, level), "#links-out": (answer) => drawLinksOut(answer, level) };
  panel(askWhy, flows, SLOW_MS, signal);
  panel(() => get("history", { page, level }), { "#history": drawHistory }, SLOW_MS, signal);
  $("#visitors").hidden = level === "domain"; // the sketches know pages and hosts
  if (level !== "domain") panel(() => askVisitors({ [level]: page, window }), { "#visitors": drawVisitors }, SLOW_MS, signal);
  if (outward) panel(() => get("page", { url: page }), { "#fetched": drawCrawled }, SLOW_MS, signal);
}

function drawCrawled(answer) {
  $("#fetched").hidden = false;
  return drawFetch(answer);
}

function drawStanding(answer, why, level) {
  const surveyed = why ? `in batch run ${why.generation}` : "after a batch run";
  return el("dl", { class: "tiles" },
    tile("Rank", rank(answer.rank), `± ${bound(answer.error_bound)}, ${answer.layer}`),
    tile("Score", answer.score.toFixed(1), "of 100, logarithmic"),
    tile("Position", count(why?.position), why ? `of ${count(why.pages)} ${level}s ${surveyed}` : surveyed),
    tile("Links in", count(why?.in_count), surveyed),
    tile("Links out", count(why?.out_count), surveyed));
}
