// The API's token. It stays in this tab, and leaves it only in the Authorization header.

import { $ } from "./dom.js";

const KEY = `liverank token ${location.pathname}`;

let current = stored((storage) => storage.getItem(KEY)) ?? "";
let refused = null;

export const token = () => current;
export const needsToken = () => refused !== null;

/** A late refusal of an earlier token says nothing about this one. */
export function askForToken(sent) {
  if (sent === current && !needsToken()) change("", sent);
}

export function forgetToken() {
  change("", "");
}

export function showSignIn() {
  $("#refusal").textContent = refused ? "That token is wrong." : "";
  $(".sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    change($("#token").value.trim(), null);
  });
  $("#token").focus();
}

function change(newToken, refusedToken) {
  [current, refused] = [newToken, refusedToken];
  stored((storage) => (current ? storage.setItem(KEY, current) : storage.removeItem(KEY)));
  dispatchEvent(new Event("tokenchange"));
}

/** A browser that blocks cookies refuses storage too. The token then lasts until a reload. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}
