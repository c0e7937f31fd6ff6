// The pieces that panels are made of.

import { el } from "./dom.js";
import { sentence } from "./format.js";

export const note = (...text) => el("p", { class: "note" }, text);
export const hint = (text) => el("p", { class: "hint" }, sentence(text));
export const muted = (text) => el("span", { class: "muted" }, text);
export const state = (tone, text) => el("span", { class: `state ${tone}` }, text);
export const width = (share) => `width: ${(100 * (share || 0)).toFixed(1)}%`;

/** What bounded memory has cost an estimate. */
export const limits = (answer) => answer.limits.map((limit) => el("p", { class: "trouble" }, sentence(limit)));

export function tile(label, value, detail, tone = "") {
  return el("div", {}, el("dt", {}, label), el("dd", { class: `big ${tone}` }, value), el("dd", {}, el("small", {}, detail)));
}

/** From [label, value] pairs. */
export function facts(...pairs) {
  const fact = ([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
  return el("dl", { class: "facts" }, pairs.filter(Boolean).map(fact));
}

/** Each item has a `key`, a `name` and a `figure`, and perhaps a `place`, a `size` for its bar and a `tone`. */
export function rows(items) {
  const most = Math.max(...items.map(({ size }) => size ?? 0));
  const row = ({ key, name, figure, place, size, tone = "" }) =>
    el("li", { "data-key": key },
      size > 0 && el("div", { class: `bar ${tone}`, style: width(size / most) }),
      place && el("small", { class: "place" }, place),
      name,
      el("span", { class: `figure ${tone}` }, figure));
  return el("ol", { class: "rows" }, items.map(row));
}
