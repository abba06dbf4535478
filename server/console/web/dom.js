// Builds the page, and brings it up to date in place. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {(event: any) => unknown} Listener */
/**
 * A function is a listener. Across drawings, an element is the same as the one with its data-key, or else the one in its position.
 * @typedef {Record<string, string | number | boolean | undefined | Listener>} Attributes
 */

/** @type {WeakMap<EventTarget, Record<string, Listener>>} */
const listeners = new WeakMap();

/** @type {(this: EventTarget, event: Event) => void} */
function dispatch(event) {
  listeners.get(this)?.[event.type]?.(event);
}

/** @type {(element: Element, own: Record<string, Listener>) => void} */
function listen(element, own) {
  listeners.set(element, own);
  for (const type of Object.keys(own)) element.addEventListener(type, dispatch);
}

/**
 * What is absent still holds its position.
 * @type {(child: Child) => Node}
 */
const toNode = (child) => (child instanceof Node ? child : new Text(child || ""));

/** @type {<T extends Element>(element: T, attributes: Attributes, children: Child[]) => T} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") listen(element, { ...listeners.get(element), [name]: value });
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) element.append(toNode(child));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(node: Node, position: number) => string} */
const identity = (node, position) => `${node.nodeName} ${(node instanceof Element && node.getAttribute("data-key")) || position}`;

/**
 * Makes an element's children like these. Those that stay keep their focus, their scrolling, what was typed into them,
 * and a click that is under way.
 * @type {(parent: Element, ...children: Child[]) => void}
 */
export function patch(parent, ...children) {
  const old = new Map([...parent.childNodes].map((node, i) => [identity(node, i), node]));
  const wanted = children.map(toNode).map((fresh, i) => {
    const kept = old.get(identity(fresh, i));
    old.delete(identity(fresh, i));
    if (kept) renew(kept, fresh);
    return kept ?? fresh;
  });
  const staying = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!staying.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @type {(kept: Node, fresh: Node) => void} */
function renew(kept, fresh) {
  if (!(kept instanceof Element && fresh instanceof Element)) {
    if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
    return;
  }
  const revalued = kept.getAttribute("value") !== fresh.getAttribute("value");
  for (const name of kept.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") kept.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
  listen(kept, listeners.get(fresh) ?? {});
  patch(kept, ...fresh.childNodes);
  if (revalued && (kept instanceof HTMLInputElement || kept instanceof HTMLSelectElement)) {
    const value = kept.getAttribute("value") ?? "";
    if (kept.value !== value) kept.value = value;
  }
}

/** @type {<T extends Element>(id: string, type: new () => T) => T} */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/** @param {string} id */
export const byId = (id) => typed(id, HTMLElement);

/**
 * Shows a modal dialog with these children, or with none closes it.
 * @type {(id: string, dismiss: () => void, ...children: Child[]) => void}
 */
export function modal(id, dismiss, ...children) {
  const dialog = typed(id, HTMLDialogElement);
  listen(dialog, { cancel: dismiss, close: () => dialog.open || dismiss() });
  if (!children.length) dialog.close();
  patch(dialog, ...children);
  if (children.length && !dialog.open) dialog.showModal();
}

/** @type {(key: string, id: string) => void} */
export function focusOnKey(key, id) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
    if (event.key !== key || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    document.getElementById(id)?.focus();
  });
}
