// What is shown is all in the address's fragment: it can be shared, and no page's name reaches a proxy's log by it.

import { $ } from "./dom.js";

export const route = () => new URLSearchParams(location.hash.slice(1));

/** The period goes along from view to view. */
export function hrefOf(parameters) {
  const kept = route().has("window") && { window: route().get("window") };
  return `#${new URLSearchParams({ ...parameters, ...kept })}`;
}

/** Sets the view's menus from the address, and returns their values. One that no menu has falls back to the first. */
export function readChoices() {
  const choices = {};
  for (const menu of document.querySelectorAll("main select")) {
    if (!menu.length) menu.append($("#periods").content.cloneNode(true));
    menu.selectedIndex = Math.max(0, [...menu.options].findIndex(({ value }) => value === route().get(menu.name)));
    choices[menu.name] = menu.value || undefined;
  }
  return choices;
}

/** In place, so that the back button leaves the view. */
export function writeChoice(menu) {
  const parameters = route();
  parameters.set(menu.name, menu.value);
  history.replaceState(null, "", `#${parameters}`);
}
