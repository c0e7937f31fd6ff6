// How to give an empty graph its first pages.

import { el } from "./dom.js";
import { token } from "./token.js";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function drawWelcome({ graph }) {
  const flag = graph === "default" ? "" : ` --graph ${graph}`;
  const curl = [
    `curl ${quoted(new URL("v1/events", location.origin + location.pathname).href)}`,
    token() && '-H "Authorization: Bearer $LIVERANK_TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d '{"type": "link", "source": "a", "target": "b"}'`,
  ];
  return [
    ["Read a file of links, or a crawler's export", `liverank ingest links.csv${flag}`],
    ["Crawl a site", `liverank crawl https://example.org/${flag}`],
    ["Send an event", curl.filter(Boolean).join(" \\\n  ")],
    ["Or stop this service, and watch an example", "liverank demo"],
  ].map(([way, command]) => el("div", {}, el("h3", {}, way), el("pre", {}, command)));
}
