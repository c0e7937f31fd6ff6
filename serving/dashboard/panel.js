// A card that keeps itself current. While its source is away it keeps what it last showed, and says so.

import { Problem } from "./api.js";
import { $, el, update } from "./dom.js";
import { sentence } from "./format.js";
import { hint } from "./parts.js";
import { poll } from "./poll.js";

export const LIVE_MS = 1500;
export const SLOW_MS = 4000;

/** `draws` maps each card's selector to the function that draws the one answer in it. */
export function panel(ask, draws, everyMs, signal) {
  const cards = Object.entries(draws).map(([selector, draw]) => card(selector, draw));
  poll(async () => {
    const outcome = await settled(ask);
    if (!signal.aborted) cards.forEach((show) => show(outcome));
  }, everyMs, signal);
}

/** The answer, or else the Problem. */
export async function settled(ask) {
  try {
    return await ask();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

/** Returns the function that shows an answer or a Problem. */
export function card(selector, draw) {
  const [body, trouble] = partsOf($(selector));
  let shownAt = null;
  return (outcome) => {
    const failed = outcome instanceof Problem;
    if (failed && outcome.status !== 404 && shownAt) {
      return update(trouble, `Not updated since ${shownAt.toLocaleTimeString()}. `, sentence(outcome.message));
    }
    shownAt = failed ? null : new Date();
    update(body, failed ? hint(outcome.message) : draw(outcome));
    update(trouble);
  };
}

function partsOf(section) {
  if (!section.querySelector(".body")) {
    const heading = section.children.length ? [el("div", { class: "heading" }, [...section.children])] : [];
    section.append(...heading, el("div", { class: "body" }, hint("loading...")), el("p", { class: "trouble" }));
  }
  return [...section.children].slice(-2);
}
