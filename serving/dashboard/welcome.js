// How to give an empty graph its first pages.

import { el } from "./dom.js";
import { token } from "./token.js";
import { isOff } from "./troubles.js";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function drawWelcome(status) {
  const flag = status.graph === "default" ? "" : ` --graph ${status.graph}`;
  const takesEvents = !isOff(status, "stream");
  const curl = [
    `curl ${quoted(new URL("v1/events", location.origin + location.pathname).href)}`,
    token() && '-H "Authorization: Bearer $LIVERANK_TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d '{"type": "link", "source": "a", "target": "b"}'`,
  ];
  return [
    ["Read a file of links, or a crawler's export", `liverank ingest links.csv${flag}`],
    takesEvents && ["Crawl a site", `liverank crawl https://example.org/${flag}`],
    takesEvents && ["Send an event", curl.filter(Boolean).join(" \\\n  ")],
    ["Or stop this service, and watch an example", "liverank demo"],
  ].filter(Boolean).map(([way, command]) => el("div", {}, el("h3", {}, way), el("pre", {}, command)));
}
