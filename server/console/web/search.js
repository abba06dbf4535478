// Finds a node by part of its name. LIDs, GIDs and port GUIDs are left to the server.

import { get } from "./api.js";
import { byId, fill, focusOnKey, html, typed } from "./dom.js";
import { newestOnly, select, state } from "./state.js";
import { compareNames, nodeName, number, ownerName, reason } from "./text.js";

/** @import {Vertex} from "./fabric.js" */
/** @import {FabricNode} from "./types.js" */

const mostListed = 10;
const input = typed("search", HTMLInputElement);
const begin = newestOnly();

/** @type {Vertex[]} */
let matches = [];
let active = 0;

/** @param {string} query */
function find(query) {
  if (!query || !state.fabric) return [];
  const terms = query.toLowerCase().split(/\s+/);
  /** @param {Vertex} v */
  const rank = (v) => (v.name.toLowerCase().startsWith(terms[0]) ? 0 : 1);
  return [...state.fabric.switches.values(), ...state.fabric.hosts.values()]
    .filter((v) => v.guid === terms[0] || terms.every((term) => v.name.toLowerCase().includes(term)))
    .sort((a, b) => rank(a) - rank(b) || compareNames(a.name, b.name));
}

/** @param {string} remark */
function show(remark = "") {
  const options = matches.slice(0, mostListed).map((v, i) =>
    html("li", { id: `match-${i}`, role: "option", "aria-selected": String(i === active), click: () => choose(v.guid, v.name) },
      html("span", {}, v.name), html("span", { class: "quiet" }, v.node ? "switch" : `on ${ownerName(v.cables[0].a)}`)));
  const footer = matches.length > mostListed ? `${number(matches.length - mostListed)} more: keep typing.` : remark;
  fill(byId("matches"), ...options, footer !== "" && html("li", { class: "quiet", role: "status" }, footer));
  byId("matches").hidden = !options.length && !footer;
  input.setAttribute("aria-expanded", String(options.length > 0));
  input.setAttribute("aria-activedescendant", options.length ? `match-${active}` : "");
}

function close() {
  begin();
  matches = [];
  show();
}

/** @type {(guid: string, name: string) => void} */
function choose(guid, name) {
  input.value = "";
  close();
  select(guid, name);
}

/** @param {string} query */
async function askServer(query) {
  const newest = begin();
  try {
    /** @type {FabricNode} */
    const node = await get(`nodes/${encodeURIComponent(query)}`);
    if (newest()) choose(node.guid, nodeName(node));
  } catch (error) {
    if (newest()) show(reason(error));
  }
}

function search() {
  const query = input.value.trim();
  begin();
  [matches, active] = [find(query), 0];
  show(query && !matches.length ? "No name has that. Enter looks for a GUID, a GID or lid:N." : "");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const listed = Math.min(matches.length, mostListed);
  if (listed && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    event.preventDefault();
    active = (active + (event.key === "ArrowDown" ? 1 : listed - 1)) % listed;
    show();
  } else if (event.key === "Enter" && listed) {
    choose(matches[active].guid, matches[active].name);
  } else if (event.key === "Enter" && input.value.trim()) {
    askServer(input.value.trim());
  }
}

export function startSearch() {
  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", onKey);
  byId("matches").addEventListener("mousedown", (event) => event.preventDefault()); // or the list would close before the click
  focusOnKey("/", input);
}
