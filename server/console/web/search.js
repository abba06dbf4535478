// Finds a node or a port. The server decides what matches.

import { byId, html, patch, typed } from "./dom.js";
import { go, placeOf, there } from "./place.js";
import { read } from "./reads.js";
import { state, update } from "./state.js";
import { number, reason, sentence } from "./text.js";

/** @import {Reply} from "./reads.js" */
/** @import {Match} from "./types.js" */

/** @typedef {Reply<{matches: Match[], totalSize: number}>} Found */

/** Empties the box, so that the next search starts afresh. */
function close() {
  typed("search", HTMLInputElement).value = "";
  update({ search: undefined });
}

/** @param {Match} match */
function choose({ guid, port }) {
  go(there(placeOf({ nodeGuid: guid, number: port })));
  close();
  byId("panel").focus({ preventScroll: true });
}

/** @param {HTMLInputElement} input */
function onInput(input) {
  if (input.value.startsWith("/")) input.value = input.value.slice(1); // the shortcut, pressed with the box already chosen
  const query = input.value.trim();
  update({ search: query ? { query, active: 0 } : undefined });
}

/** @type {(event: KeyboardEvent, listed: number) => void} */
function onKey(event, listed) {
  const { search } = state;
  if (!search) return;
  if (event.key === "Enter") update({ search: { ...search, submitted: true } }); // the reply may not have come
  if (event.key === "Escape") close();
  if (listed && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    event.preventDefault();
    update({ search: { ...search, active: (search.active + (event.key === "ArrowDown" ? 1 : listed - 1)) % listed } });
    document.getElementById(`match-${state.search?.active}`)?.scrollIntoView({ block: "nearest" });
  }
}

/** @param {Found} found */
function footer({ data, error }) {
  if (!data) return error ? sentence(reason(error)) : "Searching…";
  if (!data.totalSize) return "Nothing has that name, GUID, GID or LID.";
  return data.totalSize > data.matches.length ? `${number(data.totalSize - data.matches.length)} more: keep typing.` : "";
}

/** @type {(match: Match, i: number) => HTMLElement} */
const option = (match, i) =>
  html("li", { id: `match-${i}`, role: "option", "aria-selected": String(i === state.search?.active), click: () => choose(match) },
    html("b", {}, match.name), html("span", { class: match.lost ? "toned bad" : "quiet" }, match.detail));

export function drawSearch() {
  const { search, place } = state;
  /** @type {Found | undefined} */
  const found = search && read("search", { query: search.query, at: place.at });
  const matches = found?.data?.matches ?? [];
  const active = search && matches[search.active];
  patch(byId("finder"),
    html("input", {
      id: "search", type: "search", role: "combobox", placeholder: "Find a name, LID or GUID  ( / )", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
      maxlength: 200, "aria-label": "Find a node or a port", "aria-autocomplete": "list", "aria-controls": "matches",
      "aria-expanded": String(matches.length > 0), "aria-activedescendant": active && `match-${search.active}`,
      input: ({ target }) => onInput(target),
      keydown: (event) => onKey(event, matches.length),
      blur: close,
    }),
    html("div", { id: "found", hidden: !found, mousedown: (event) => event.preventDefault() }, // or it would close before the click
      html("ul", { id: "matches", role: "listbox", "aria-label": "Matches", tabindex: -1, hidden: !matches.length }, ...matches.map(option)),
      html("p", { class: "quiet", role: "status" }, found && footer(found))));
  if (active && search.submitted) choose(active);
}
