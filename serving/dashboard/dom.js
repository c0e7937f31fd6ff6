// Builds and updates elements. Strings only ever become text nodes and attribute values, never markup.

const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export const $ = (selector) => document.querySelector(selector);
export const el = (tag, ...rest) => filled(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** Arrays are flattened, and what is false or missing is left out. */
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) setAttribute(node, name, value);
  node.append(...present(children));
  return node;
}

function setAttribute(node, name, value) {
  // The policy forbids the style attribute, but not the object model.
  if (name === "style") node.style.cssText = value;
  else node.setAttribute(name, value);
}

/** Gives `parent` these children by changing the ones it has, so that focus and selected text outlast an update. */
export function update(parent, ...children) {
  const focused = document.activeElement;
  const before = new Map([...parent.querySelectorAll("[data-key]")].map((row) => [row, row.offsetTop]));
  mergeChildren(parent, el("div", {}, children));
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (!stillness.matches) before.forEach((top, row) => glide(row, top));
}

function glide(row, from) {
  const distance = row.isConnected ? from - row.offsetTop : 0;
  if (distance) row.animate({ translate: [`0 ${distance}px`, "0 0"] }, { duration: 450, easing: "ease-in-out" });
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function mergeChildren(parent, model) {
  const spare = [...parent.childNodes];
  const wanted = [...model.childNodes].map((node) => {
    const index = spare.findIndex((old) => identity(old) === identity(node));
    return index < 0 ? node : merge(spare.splice(index, 1)[0], node);
  });
  spare.forEach((node) => node.remove());
  wanted.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function merge(node, model) {
  if (node.isEqualNode(model)) return node;
  if (node instanceof Text) return Object.assign(node, { data: model.data });
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name); // `open` is the reader's choice
  }
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) setAttribute(node, name, value);
  mergeChildren(node, model);
  return node;
}
