// What the sketches say: trends and visitors, each with its error.

import { get } from "./api.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { queryText } from "./names.js";
import { hint, limits, note, rows } from "./parts.js";

const SEGMENTS = 4;
const NOTHING = {
  visits: "no visits in this period. Choose a longer one, send `visit` events, or ingest an access log",
  links: "no new links in this period",
  searches: "no search that three visitors have made in this period. Choose a longer one, send `search` events, or ingest a query log",
};

export function drawTrends(answer, by, link) {
  if (!answer.items.length) return [hint(NOTHING[by]), limits(answer)];
  const item = ({ item: key, count: most, error }) => ({
    key, name: link(key), size: most, figure: error ? `${count(most - error)}–${count(most)}` : count(most),
  });
  const ranged = answer.items.some(({ error }) => error);
  return [
    rows(answer.items.map(item)),
    limits(answer),
    note(
      ranged ? "Each count lies in its range" : "Exact counts",
      by === "searches" && ", apart from any sampling",
      answer.unlisted_at_most > 0 && ` · an untracked one has at most ${count(answer.unlisted_at_most)}`,
    ),
  ];
}

export const askVisitors = (filters) => get("visitors", { ...filters, by: "segment", limit: SEGMENTS });

export function drawVisitors(answer) {
  if (!answer.estimate) return [hint(NOTHING.visits), limits(answer)];
  const segment = (each) => ({ key: each.group, name: queryText(each.group), figure: estimate(each), size: each.estimate });
  return [
    el("p", { class: "big" }, estimate(answer)),
    rows(answer.groups.map(segment)),
    limits(answer),
    note("Unique visitors, ± one standard error", answer.more_groups && " · the largest segments"),
  ];
}

function estimate({ estimate: value, standard_error }) {
  return [count(value), el("small", {}, ` ± ${count(Math.ceil(value * standard_error))}`)];
}
