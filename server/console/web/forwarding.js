// Shows the selected switch's forwarding table. Naming its destinations is the one thing that needs every host.

import { get, list } from "./api.js";
import { byId, fill, note, row, table, typed } from "./dom.js";
import { newestOnly, state, watch } from "./state.js";
import { nodeName, number, reason } from "./text.js";

/** @import {FabricNode} from "./types.js" */

const noRoute = 255;
const mostListed = 200;
const addressEvents = new Set(["fabric_discovered", "node_appeared", "node_vanished", "lid_changed", "description_changed"]);
const section = typed("table", HTMLDetailsElement);
const filter = typed("table-filter", HTMLInputElement);
const begin = newestOnly();

/** @type {{asOf?: string, names: Map<number, string>} | undefined} */
let owners;
/** @type {{lid: number, port: number, name: string}[]} */
let entries = [];
/** @type {string | undefined} The switch that the entries belong to. */
let shown;

async function lidOwners() {
  const asOf = state.events.findLast(({ kind }) => addressEvents.has(kind))?.createTime;
  if (owners && owners.asOf === asOf) return owners.names;
  /** @type {FabricNode[]} */
  const nodes = await list("nodes", "nodes");
  /** @type {Map<number, string>} */
  const names = new Map();
  for (const node of nodes) {
    for (const { lid, lmc } of node.ports) for (let i = 0; lid && i < 2 ** lmc; i++) names.set(lid + i, nodeName(node));
  }
  owners = { asOf, names };
  return names;
}

function show() {
  const query = filter.value.trim().toLowerCase();
  const exit = /^port[: ]*(\d+)$/.exec(query)?.[1];
  const wanted = Number(query.replace(/^lid[: ]*/, "") || NaN);
  const found = entries.filter(({ lid, port, name }) => (exit ? port === Number(exit) : wanted ? lid === wanted : name.toLowerCase().includes(query)));
  fill(byId("table-rows"),
    table(["LID", "Exit port", "Destination"], found.slice(0, mostListed).map(({ lid, port, name }) =>
      row([String(lid), port === noRoute ? note("bad", "no route") : String(port), name]))),
    note("quiet", `${number(Math.min(found.length, mostListed))} of ${number(entries.length)} entries.`));
}

async function load() {
  const guid = state.selection?.guid ?? "";
  const newest = begin();
  section.hidden = !state.fabric?.switches.has(guid);
  if (section.hidden || !section.open) return;
  if (shown !== guid) {
    entries = [];
    fill(byId("table-rows"), note("quiet", "Reading…"));
  }
  try {
    /** @type {[{ports: number[]}, Map<number, string>]} */
    const [{ ports }, names] = await Promise.all([get(`switches/${guid}/lft`), lidOwners()]);
    if (!newest()) return;
    entries = ports.map((port, lid) => ({ lid, port, name: names.get(lid) ?? "" })).filter(({ port, name }) => port !== noRoute || name);
    shown = guid;
    show();
  } catch (error) {
    if (newest()) fill(byId("table-rows"), note("bad", reason(error)));
  }
}

export function startForwarding() {
  section.addEventListener("toggle", load);
  filter.addEventListener("input", show);
  watch(["selection", "generation", "fabric"], load);
}
