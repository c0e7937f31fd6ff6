// Shows the view that the address names, or asks for the token.

import { $ } from "./dom.js";
import { visible } from "./format.js";
import { showOverview } from "./overview.js";
import { showPage } from "./page.js";
import { isPaused, togglePause } from "./poll.js";
import { showResults } from "./results.js";
import { readChoices, route, writeChoice } from "./route.js";
import { startSearch } from "./search.js";
import { followStatus, showStatus } from "./status.js";
import { forgetToken, needsToken, showSignIn, token } from "./token.js";

const LEVELS = ["page", "host", "domain"];

let session = new AbortController();
let polling = new AbortController();

function currentView() {
  if (needsToken()) return { template: "#sign-in", name: "Sign in", show: showSignIn };
  const level = LEVELS.find((each) => route().get(each));
  const name = route().get(level ?? "search");
  if (level) return { template: "#page", name, show: (choices, signal) => showPage(level, name, choices, signal) };
  if (name) return { template: "#results", name, show: (_, signal) => showResults(name, signal) };
  return { template: "#overview", show: showOverview };
}

function refresh() {
  polling.abort();
  polling = new AbortController();
  currentView().show(readChoices(), polling.signal);
}

function open() {
  const { template, name } = currentView();
  document.title = name ? `${visible(name).slice(0, 200)} · liverank` : "liverank";
  $("main").replaceChildren($(template).content.cloneNode(true));
  refresh();
}

function begin() {
  session.abort();
  session = new AbortController();
  $("#search").hidden = $("#controls").hidden = needsToken();
  $("#forget").hidden = !token();
  if (!needsToken()) followStatus(session.signal);
  open();
}

/** What had the focus is gone, and a screen reader should hear where it now is. */
function focusView() {
  if (!needsToken()) $("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", () => {
  open();
  focusView();
});
addEventListener("tokenchange", () => {
  begin();
  focusView();
});
$("main").addEventListener("change", ({ target }) => {
  if (!target.matches("select")) return;
  writeChoice(target);
  refresh();
});
$("#pause").addEventListener("click", () => {
  togglePause();
  $("#pause").textContent = isPaused() ? "Resume" : "Pause";
  showStatus();
});
$("#forget").addEventListener("click", forgetToken);
startSearch();
begin();
