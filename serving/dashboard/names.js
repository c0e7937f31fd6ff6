// Page names and queries, which are anyone's text.

import { el } from "./dom.js";
import { visible } from "./format.js";
import { hrefOf } from "./route.js";

const WEB_NAME = /^https?:\/\/([^/]+)(\/.*)$/s;

function decoded(path) {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}

/** A URL goes without its scheme, and its host is dimmed. */
function parts(name) {
  const [, host, path] = WEB_NAME.exec(name) ?? [];
  if (!host || path === "/") return el("bdi", {}, visible(host ? `${host}/` : name));
  return [el("bdi", { class: "muted" }, visible(host)), el("bdi", { dir: "ltr" }, visible(decoded(path)))];
}

export const nameText = (name) => el("span", { class: "name", title: visible(name) }, parts(name));
export const queryText = (query) => el("span", { class: "name" }, el("bdi", {}, visible(query)));

export function pageLink(name, level = "page") {
  const whole = visible(name);
  return el("a", { class: "name", href: hrefOf({ [level]: name }), title: whole, "aria-label": whole }, parts(name));
}

export const searchLink = (query) => el("a", { class: "name", href: hrefOf({ search: query }) }, el("bdi", {}, visible(query)));

/** Null unless the name is an http or https URL. It names the host that the browser would really go to. */
export function outwardLink(name) {
  if (!WEB_NAME.test(name) || !URL.canParse(name)) return null;
  const { href, host } = new URL(name);
  return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, `Open on ${host} ↗`);
}
