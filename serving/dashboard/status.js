// Follows the service's status for the header, the notices and any view that wants it.

import { get, Problem } from "./api.js";
import { $, el, update } from "./dom.js";
import { sentence } from "./format.js";
import { settled } from "./panel.js";
import { isPaused, poll } from "./poll.js";
import { isOff, troubles } from "./troubles.js";

const EVERY_MS = 2000;
const changes = new EventTarget();
let latest = null;

export function followStatus(signal) {
  signal.addEventListener("abort", () => {
    latest = null;
    ["#graph", "#notices"].forEach((selector) => update($(selector)));
  });
  poll(async () => {
    const outcome = await settled(() => get("status"));
    if (signal.aborted) return;
    latest = outcome;
    showStatus();
    changes.dispatchEvent(new Event("change"));
  }, EVERY_MS, signal);
}

/** Calls `show` with each status or Problem, beginning with the one in hand. */
export function onStatus(show, signal) {
  if (latest) show(latest);
  changes.addEventListener("change", () => show(latest), { signal });
}

export function showStatus() {
  if (!latest) return;
  const failed = latest instanceof Problem;
  const found = failed ? [["bad", "No contact with liverank.", `Figures stay as last seen: ${latest.message}`]] : troubles(latest);
  const notice = ([tone, heading, text]) => el("p", { class: tone }, el("strong", {}, heading), " ", el("span", {}, sentence(text)));
  update($("#notices"), found.map(notice));
  const [tone, word] = isPaused() ? ["muted", "Paused"] : failed ? ["bad", "Offline"] : verdict(latest, found);
  Object.assign($("#state"), { className: `state ${tone}`, textContent: word });
  if (!failed) update($("#graph"), latest.graph);
}

function verdict(status, notices) {
  if (notices.some(([tone]) => tone !== "muted")) return ["warn", "Degraded"];
  return ["good", isOff(status, "stream") ? "Batch only" : "Live"];
}
