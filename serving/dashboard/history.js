// Draws a page's rank in each batch run that is kept.

import { el, svg } from "./dom.js";
import { bound, clock, rank } from "./format.js";
import { facts, note } from "./parts.js";

const HEADROOM = 1.1;

export function drawHistory({ history }) {
  const top = HEADROOM * Math.max(...history.map((past) => past.rank ?? 0));
  const axis = (...labels) => el("small", { class: "axis" }, [...new Set(labels)].map((label) => el("span", {}, label)));
  const runs = [history[0], history.at(-1)].map((past) => `Run ${past.generation}`);
  const chart = [axis(rank(top), rank(top / 2), "0"), el("div", { class: "plot" }, plot(history, top || 1)), axis(...runs)];
  return [
    el("div", { class: "chart", "aria-hidden": true }, chart),
    el("details", {}, el("summary", {}, "The figures"), facts(...history.map((past) => [`Run ${past.generation}`, figure(past)]))),
    note(`Rank by batch run · error at most ${bound(Math.max(...history.map((past) => past.error_bound)))}`),
  ];
}

const figure = (past) => (past.rank === null ? "not in the graph" : `${rank(past.rank)} ± ${bound(past.error_bound)}`);

function plot(history, top) {
  const x = (index) => (history.length > 1 ? (100 * index) / (history.length - 1) : 0);
  const y = (value) => 100 * (1 - Math.min(1, Math.max(0, value / top)));
  const marks = history.map((past, index) => {
    if (past.rank === null) return null;
    const before = history[index - 1]?.rank ?? null;
    const line = before !== null && `M${x(index - 1)} ${y(before)} L${x(index)} ${y(past.rank)}`;
    return [
      line && [svg("path", { class: "area", d: `${line} V100 H${x(index - 1)} Z`, "shape-rendering": "crispEdges" }), svg("path", { d: line })],
      svg("path", { class: "bound", d: `M${x(index)} ${y(past.rank - past.error_bound)} V${y(past.rank + past.error_bound)}` }),
      svg("path", { class: "dot", d: `M${x(index)} ${y(past.rank)} h0` }, svg("title", {}, `${clock(past.as_of)}: ${figure(past)}`)),
    ];
  });
  return svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, marks);
}
