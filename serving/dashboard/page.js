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
  let why;
  const flows = { "#links-in": (answer) => drawLinksIn(answer, level), "#links-out": (answer) => drawLinksOut(answer, level) };
  panel(() => (why = get("why", { page, level, limit: links })), flows, SLOW_MS, signal);
  // A page can be newer than the last survey, and then has a rank but no position or links.
  const askStanding = () => Promise.all([get("rank", { page, level }), why.catch(optional)]);
  panel(askStanding, { "#standing": (answers) => drawStanding(...answers) }, LIVE_MS, signal);
  panel(() => get("history", { page, level }), { "#history": drawHistory }, SLOW_MS, signal);
  $("#visitors").hidden = level === "domain"; // the sketches know pages and hosts
  if (level !== "domain") panel(() => askVisitors({ [level]: page, window }), { "#visitors": drawVisitors }, SLOW_MS, signal);
  if (outward) panel(() => get("page", { url: page }), { "#fetched": drawCrawled }, SLOW_MS, signal);
}

function drawCrawled(answer) {
  $("#fetched").hidden = false;
  return drawFetch(answer);
}

function drawStanding(answer, why) {
  const surveyed = why ? `in run ${why.generation}` : "after a batch run";
  const links = why ? [count(why.in_count), el("small", {}, " in "), count(why.out_count), el("small", {}, " out")] : count(null);
  return el("dl", { class: "tiles" },
    tile("Rank", rank(answer.rank), `± ${bound(answer.error_bound)}, ${answer.layer}`),
    tile("Score", answer.score.toFixed(1), "of 100, logarithmic"),
    tile("Position", count(why?.position), why ? `of ${count(why.pages)}, ${surveyed}` : surveyed),
    tile("Links", links, surveyed));
}
