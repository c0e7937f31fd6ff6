// Numbers, times and the API's sentences, as they are shown.

import { el } from "./dom.js";

const UNKNOWN = "–";
const UNITS_S = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export const count = (number) => number?.toLocaleString("en") ?? UNKNOWN;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const rank = (value) => (!value ? "0" : value < 1e-4 ? value.toExponential(2) : value.toPrecision(3));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Rounded up, so that it is still a bound. */
export function bound(value) {
  if (!value) return value === 0 ? "0" : UNKNOWN;
  const nearest = Number(value.toExponential(1));
  const above = nearest >= value ? nearest : nearest + 10 ** (Math.floor(Math.log10(value)) - 1);
  return above < 0.01 ? above.toExponential(1) : above.toPrecision(2);
}

export function ago(time) {
  if (!time) return UNKNOWN;
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  const [unit, length] = UNITS_S.find(([, each]) => Math.abs(seconds) >= each);
  return relative.format(-Math.trunc(seconds / length), unit);
}

export const clock = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" }) : UNKNOWN);

/** Where an answer about ranks is from, and how far to trust it. */
export function provenance({ layer, generation, error_bound }) {
  return `${layer === "live" ? "Live" : `Batch run ${generation}`} · total error at most ${bound(error_bound)}`;
}

/** Spells out the characters that would be unseen, or would turn the text around them. */
export function visible(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A sentence of the API's. Commands stand between backticks, except within quotes, where a name does. */
export function sentence(text) {
  const parts = visible(capital(text.replace(/\.?$/, "."))).split(/('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`)/);
  return parts.map((part) => (/^`.*`$/.test(part) ? el("code", {}, part.slice(1, -1)) : part));
}
