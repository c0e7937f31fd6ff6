// The view of the pages that match a search.

import { get, post } from "./api.js";
import { $, update } from "./dom.js";
import { sentence } from "./format.js";
import { queryText } from "./names.js";
import { panel, settled, SLOW_MS } from "./panel.js";
import { hint, note } from "./parts.js";
import { drawRanks } from "./ranks.js";

const MATCHES = 25;

export function showResults(query, signal) {
  update($(".title h1"), queryText(query));
  panel(() => askMatches(query), { "#matches": drawMatches }, SLOW_MS, signal);
}

/** A page is found by its exact name even before, or without, a batch run. */
async function askMatches(query) {
  const { suggestions = [], message } = await settled(() => get("suggest", { q: query, kind: "pages", limit: MATCHES }));
  const answer = await post("rank", { pages: [query, ...suggestions.map(({ text }) => text)] });
  const known = new Map(answer.ranks.filter(({ rank }) => rank !== null).map((each) => [each.page, each]));
  return { ...answer, ranks: [...known.values()], lacking: message };
}

function drawMatches(answer) {
  return [
    answer.ranks.length ? drawRanks(answer) : hint("no page matches"),
    answer.lacking && note(sentence(`only an exact name can be found now: ${answer.lacking}`)),
  ];
}
