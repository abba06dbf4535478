// The pieces that views are made of.

import { html } from "./dom.js";
import { placeOf, there } from "./place.js";
import { state } from "./state.js";
import { clock, number, ownerName, reason, sentence, shortName } from "./text.js";

/** @import {Attributes, Child} from "./dom.js" */
/** @import {Reply} from "./reads.js" */
/** @import {PortRef} from "./types.js" */

/** @type {Record<string, string>} */
export const severityTones = { SEVERITY_CRITICAL: "bad", SEVERITY_WARNING: "warn", SEVERITY_INFO: "plain" };

/** @type {(...title: Child[]) => HTMLElement} */
export const heading = (...title) => html("h2", { id: "title" }, ...title);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const section = (title, ...children) => html("section", { "data-key": title }, html("h3", {}, title), ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => html("div", { class: "row" }, ...children);

/** @type {(tone: string, ...text: Child[]) => HTMLElement} */
export const note = (tone, ...text) => html("p", { class: tone === "quiet" ? tone : `toned ${tone}` }, ...text);

/** @param {string} advice The API's, which puts commands between backticks. */
export const withCommands = (advice) => advice.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

/** @type {(tone: string, text: string) => HTMLElement} */
export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/** @type {(tone: string, title: string, ...detail: Child[]) => HTMLElement} */
export const verdict = (tone, title, ...detail) => html("div", { class: `verdict ${tone}` }, html("b", {}, title), html("p", {}, ...detail));

/** @type {(label: string, click: () => unknown, attributes?: Attributes) => HTMLElement} */
export const button = (label, click, attributes) => html("button", { type: "button", click, ...attributes }, label);

/** @type {(label: Child, href: string, attributes?: Attributes) => HTMLElement} */
export const link = (label, href, attributes) => html("a", { href, ...attributes }, label);

/** @param {PortRef} port Port 0 leads to its node. */
export const portLink = (port) => link(shortName(port.number ? port.name : ownerName(port)), there(placeOf(port)), { title: port.name });

/** @param {PortRef} port */
export const nodeLink = (port) => link(shortName(ownerName(port)), there({ node: port.nodeGuid }), { title: ownerName(port) });

/** @param {string} at */
export const time = (at) => html("time", { datetime: at, title: at }, clock(at));

/** @type {(label: string, choices: [label: string, href: string, current: boolean][], style?: string) => HTMLElement} */
export const tabs = (label, choices, style = "tabs") =>
  html("nav", { class: style, "aria-label": label }, ...choices.map(([text, href, current]) => link(text, href, { "aria-current": current && "true" })));

/** @param {Record<string, Child>} entries Those without a value are left out. */
export const facts = (entries) =>
  html("dl", {}, ...Object.entries(entries).flatMap(([name, value]) => (value ? [html("dt", {}, name), html("dd", {}, value)] : [])));

/** @type {(cells: (Child | Child[])[], attributes?: Attributes) => HTMLElement} */
export const cells = (cells, attributes) => html("tr", attributes, ...cells.map((cell) => html("td", {}, ...[cell].flat())));

/** @type {(id: string, headings: string[], rows: HTMLElement[]) => HTMLElement} */
export const table = (id, headings, rows) =>
  html("table", { id }, html("thead", {}, html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text)))), html("tbody", {}, ...rows));

/**
 * One thing that needs attention. With an href, its title leads there.
 * @type {(item: {tone: string, title: string, href?: string, key?: string, aside?: Child}, ...body: Child[]) => HTMLElement}
 */
export const item = ({ tone, title, href, key, aside }, ...body) =>
  html("li", { class: `item ${tone}`, "data-key": key },
    html("div", { class: "item-head" }, href ? link(title, href) : html("b", {}, title), aside), ...body);

/** @type {<T>(id: string, all: T[], draw: (one: T) => HTMLElement, most?: number) => HTMLElement} */
export const list = (id, all, draw, most = 100) =>
  html("ul", { id: id || undefined, class: "items" }, ...all.slice(0, most).map((one) => draw(one)),
    all.length > most && html("li", { class: "quiet" }, `And ${number(all.length - most)} more.`));

/** @type {(label: string, attributes: Attributes) => HTMLElement} */
export const field = (label, attributes) =>
  html("label", {}, label, html("input", { spellcheck: "false", autocomplete: "off", autocapitalize: "off", maxlength: 256, ...attributes }));

/** @type {(label: string, attributes: Attributes) => HTMLElement} */
export const checkbox = (label, attributes) => html("label", { class: "check" }, html("input", { type: "checkbox", ...attributes }), label);

/** @type {(label: string, options: [value: string, text: string][], attributes: Attributes) => HTMLElement} */
export const choice = (label, options, attributes) =>
  html("label", {}, label, html("select", attributes, ...options.map(([value, text]) => html("option", { value, selected: value === attributes.value }, text))));

/** @typedef {Record<string, string>} Values A form's, trimmed. A box that is not ticked is absent. */

/** @type {(form: HTMLFormElement) => Values} */
export const valuesOf = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));

/** @type {(attributes: Attributes, submit: (values: Values, form: HTMLFormElement) => unknown, ...children: Child[]) => HTMLElement} */
export const form = (attributes, submit, ...children) => html("form", {
  "data-key": attributes.id,
  ...attributes,
  submit: (event) => {
    event.preventDefault();
    submit(valuesOf(event.target), event.target);
  },
}, ...children);

/** @type {(label: string, attributes?: Attributes) => HTMLElement} */
export const submitButton = (label, attributes) => html("button", { class: "primary", ...attributes }, label);

/**
 * Draws a reply, or says why there is none.
 * @type {<T>(reply: Reply<T>, draw: (data: T) => Child[], waiting?: string) => HTMLElement}
 */
export function awaited({ data, error, pending }, draw, waiting = "Reading…") {
  const children = data ? draw(data) : [error ? note("bad", sentence(reason(error))) : note("quiet", waiting)];
  return html("div", { class: "stack", "aria-busy": String(pending) }, ...children);
}

/** What came of the last command. */
export const remark = () => html("div", { id: "remark", role: "status" }, state.remark && note(state.remark.tone, state.remark.text));
