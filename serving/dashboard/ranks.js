// Lists of ranks, and of their changes.

import { el } from "./dom.js";
import { bound, provenance, rank } from "./format.js";
import { pageLink } from "./names.js";
import { hint, note, rows } from "./parts.js";

export function drawRanks(answer, level = "page") {
  if (!answer.ranks.length) return hint("nothing is ranked yet");
  const item = (each, index) => ({
    key: each.page, place: index + 1, name: pageLink(each.page, level), figure: rank(each.rank), size: each.rank,
  });
  return [rows(answer.ranks.map(item)), note(provenance(answer))];
}

export function drawMovers({ since, generation, gainers, losers, error_bound }) {
  if (since === null) return hint("gains and losses show after the second batch run");
  const moves = [...gainers, ...losers.toReversed()];
  return [
    moves.length ? rows(moves.map(move)) : hint("no rank has moved"),
    note(`Batch run ${since} to ${generation} · total error at most ${bound(error_bound)}`),
  ];
}

function move({ page, before, after, change }) {
  const remark = before === null ? "new " : after === null ? "gone " : "";
  const figure = [el("small", {}, remark), change > 0 ? "+" : "−", rank(Math.abs(change))];
  return { key: page, name: pageLink(page), figure, size: Math.abs(change), tone: change > 0 ? "good" : "bad" };
}
