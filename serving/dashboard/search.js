// The search box: an ARIA combobox whose list has pages, then what others have searched for.

import { get, optional } from "./api.js";
import { $, el } from "./dom.js";
import { plural } from "./format.js";
import { nameText, queryText } from "./names.js";
import { hrefOf } from "./route.js";

const QUIET_MS = 80;
const GROUPS = [
  { label: "Pages", kind: "pages", limit: 6, view: "page", draw: nameText },
  { label: "Searches", kind: "queries", limit: 4, view: "search", draw: queryText },
];

const [form, input, list] = ["#search", "#search input", "#suggestions"].map($);
let turn = 0; // an answer to anything but the last keystroke is dropped

const options = () => [...list.querySelectorAll("[role=option]")];
const active = () => list.querySelector("[aria-selected=true]");

export function startSearch() {
  input.addEventListener("input", suggest);
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  list.addEventListener("click", ({ target }) => go(target.closest("[role=option]")?.dataset.href));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go(active()?.dataset.href ?? (input.value.trim() && hrefOf({ search: input.value.trim() })));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
  });
}

function onKey(event) {
  if (event.isComposing) return;
  if (event.key === "Escape") {
    if (list.hidden) input.value = "";
    close();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    if (list.hidden) return void suggest();
    const stops = [null, ...options()];
    activate(stops.at((stops.indexOf(active()) + (event.key === "ArrowDown" ? 1 : -1)) % stops.length));
  }
}

async function suggest() {
  const mine = ++turn;
  activate(null);
  await new Promise((wake) => setTimeout(wake, QUIET_MS));
  if (mine !== turn) return;
  const ask = ({ kind, limit }) => get("suggest", { q: input.value, kind, limit }).catch(optional);
  const answers = await Promise.all(GROUPS.map(ask));
  if (mine !== turn) return;
  show(GROUPS.flatMap((group, index) => drawGroup(group, answers[index]?.suggestions ?? [])));
  form.querySelector("[role=status]").textContent = plural(options().length, "suggestion");
}

function drawGroup({ label, kind, view, draw }, suggestions) {
  const option = ({ text, typo }, index) =>
    el("div", { role: "option", id: `${kind}-${index}`, "aria-selected": false, "data-href": hrefOf({ [view]: text }) },
      draw(text), typo && el("small", {}, "similar"));
  const heading = el("small", { "aria-hidden": true }, label);
  return suggestions.length ? [el("div", { role: "group", "aria-label": label }, heading, suggestions.map(option))] : [];
}

function show(groups) {
  activate(null);
  list.replaceChildren(...groups);
  list.hidden = !groups.length;
  input.setAttribute("aria-expanded", !list.hidden);
}

function close() {
  turn++;
  show([]);
}

function activate(option) {
  active()?.setAttribute("aria-selected", false);
  if (!option) return input.removeAttribute("aria-activedescendant");
  option.setAttribute("aria-selected", true);
  option.scrollIntoView({ block: "nearest" });
  input.setAttribute("aria-activedescendant", option.id);
}

function go(href) {
  if (!href) return;
  close();
  input.value = "";
  location.hash = href;
}
