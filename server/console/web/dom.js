// Builds the page. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => unknown)>} Attributes A function is a listener. */

/** @param {Child[]} children */
const present = (children) => children.filter((child) => child !== false && child !== undefined);

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/** @param {string} id */
export const byId = (id) => typed(id, HTMLElement);

/**
 * Replaces an element's contents. The focus passes to the new element with the same data-key, or else to the
 * panel, so that a live update does not throw a keyboard user back to the top.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...present(children));
  const heir = key && (parent.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? parent.closest("[tabindex]"));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Hides or shows an element. Any focus that it holds passes to the panel around it.
 * @type {(element: HTMLElement, hidden: boolean) => void}
 */
export function setHidden(element, hidden) {
  const panel = element.parentElement?.closest("[tabindex]");
  if (hidden && element.contains(document.activeElement) && panel instanceof HTMLElement) panel.focus({ preventScroll: true });
  element.hidden = hidden;
}

/** @type {(key: string, element: HTMLElement | SVGElement) => void} */
export function focusOnKey(key, element) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (event.key !== key || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    element.focus();
  });
}

/** @type {(label: string, click: () => unknown, attributes?: Attributes) => HTMLElement} */
export const button = (label, click, attributes) => html("button", { type: "button", "data-key": label, click, ...attributes }, label);

/** @type {(label: string, click: () => unknown, key?: string) => HTMLElement} */
export const link = (label, click, key = label) => button(label, click, { class: "link", "data-key": key });

/** @type {(tone: string, text: string) => HTMLElement} */
export const note = (tone, text) => html("p", { class: tone === "quiet" ? tone : `toned ${tone}` }, text);

/** @param {Record<string, Child>} entries Those without a value are left out. */
export const facts = (entries) =>
  html("dl", {}, ...Object.entries(entries).flatMap(([name, value]) => (value ? [html("dt", {}, name), html("dd", {}, value)] : [])));

/** @type {(cells: (Child | Child[])[], attributes?: Attributes) => HTMLElement} */
export const row = (cells, attributes) => html("tr", attributes, ...cells.map((cell) => html("td", {}, ...[cell].flat())));

/** @type {(headings: string[], rows: HTMLElement[]) => HTMLElement} */
export const table = (headings, rows) =>
  html("table", {}, html("thead", {}, html("tr", {}, ...headings.map((text) => html("th", {}, text)))), html("tbody", {}, ...rows));
