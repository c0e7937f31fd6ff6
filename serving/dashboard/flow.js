// Draws links as ribbons between a page and its neighbours, each as thick as the rank that it carries.

import { el, svg } from "./dom.js";
import { plural, provenance, rank } from "./format.js";
import { pageLink } from "./names.js";
import { hint, muted, note, rows } from "./parts.js";

// In the drawing's own units, which are stretched to fit the rows.
const ROW = 32;
const THICKEST = 28;
const THINNEST = 0.6;

const remainder = (key, label, carries) => ({ key, name: el("span", { class: "name" }, muted(label)), carries, tone: "muted" });

export function drawLinksIn(why, level) {
  const strands = why.in_links.map((link) => strand(link, level));
  const others = why.in_count - strands.length;
  const listed = sum(strands);
  if (others) strands.push(remainder("others", plural(others, "other link"), Math.max(0, why.from_links - listed)));
  strands.push(remainder("restarts", "The surfer's restarts", why.from_restarts));
  return [flow(strands, "inward"), note(`These add up to its rank of ${rank(why.rank)} · ${provenance(why)}`)];
}

export function drawLinksOut(why, level) {
  if (!why.out_count) return hint("it links to nothing");
  const strands = why.out_links.map((link) => strand(link, level));
  const shown = strands.length < why.out_count ? `The strongest ${strands.length} of ` : "";
  return [flow(strands, "outward"), note(`${shown}${plural(why.out_count, "link")} · ${provenance(why)}`)];
}

function strand({ page, carries, nofollow }, level) {
  return { key: `link ${page}`, name: [pageLink(page, level), nofollow && el("small", { class: "figure" }, "nofollow")], carries };
}

const sum = (strands) => strands.reduce((total, { carries }) => total + carries, 0);

function flow(strands, direction) {
  const list = rows(strands.map((each) => ({ ...each, figure: rank(each.carries) })));
  return el("div", { class: `flow ${direction}` }, list, el("div", { class: "ribbons" }, ribbons(strands)));
}

function ribbons(strands) {
  const height = ROW * strands.length;
  const scale = sum(strands) && Math.min(THICKEST / Math.max(...strands.map(({ carries }) => carries)), (0.45 * height) / sum(strands));
  const trunk = scale * sum(strands);
  let joint = (height - trunk) / 2;
  const paths = strands.map(({ carries, tone }, index) => {
    const thickness = carries && Math.max(THINNEST, carries * scale);
    const d = ribbon(ROW * (index + 0.5) - thickness / 2, joint, thickness);
    joint += carries * scale;
    return svg("path", { d, class: tone });
  });
  const page = svg("rect", { x: 97, y: (height - trunk) / 2, width: 3, height: trunk });
  return svg("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, paths, page);
}

function ribbon(from, to, thickness) {
  const [fromBelow, toBelow] = [from + thickness, to + thickness];
  return `M0 ${from} C50 ${from} 50 ${to} 97 ${to} V${toBelow} C50 ${toBelow} 50 ${fromBelow} 0 ${fromBelow} Z`;
}
