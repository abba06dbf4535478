// Traces a path, and traces it again whenever the fabric changes.

import { get } from "./api.js";
import { byId, fill, link, note, row, table, typed } from "./dom.js";
import { newestOnly, select, state, update, watch } from "./state.js";
import { count, number, reason } from "./text.js";

/** @import {Trace} from "./types.js" */

const inputs = { source: typed("trace-source", HTMLInputElement), destination: typed("trace-destination", HTMLInputElement) };
const begin = newestOnly();

/** @type {{source: string, destination: string} | undefined} */
let asked;

/**
 * Fills in one end, by name unless the name is escaped or another node has it too.
 * @type {(end: "source" | "destination", guid: string, name: string) => void}
 */
export function traceEnd(end, guid, name) {
  const nodes = [...(state.fabric?.hosts.values() ?? []), ...(state.fabric?.switches.values() ?? [])];
  inputs[end].value = name.includes("\\") || nodes.some((v) => v.name === name && v.guid !== guid) ? guid : name;
  update({ tab: "trace" });
  const blank = Object.values(inputs).find((input) => !input.value);
  (blank ?? inputs[end]).focus();
  if (!blank) ask();
}

function ask() {
  asked = { source: inputs.source.value.trim(), destination: inputs.destination.value.trim() };
  run();
}

/** @param {Trace} trace */
function describe({ reachable, reason: why, records, rate, mtu }) {
  const hops = records.map(({ nodeGuid, nodeName, entryPort, exitPort }, i) =>
    row([String(i), link(nodeName, () => select(nodeGuid, nodeName), String(i)), String(entryPort || ""), String(exitPort || "")]));
  return [
    reachable ? note("good", `Reachable over ${count(records.length - 1, "cable")}, at ${rate} Gb/s with MTU ${number(mtu)}`) : note("bad", `Not reachable: ${why}`),
    table(["Hop", "Node", "In", "Out"], hops),
  ];
}

async function run() {
  if (!asked) return;
  const newest = begin();
  try {
    /** @type {Trace} */
    const trace = await get("trace", asked);
    if (!newest()) return;
    update({ trace });
    fill(byId("trace-result"), ...describe(trace));
  } catch (error) {
    if (!newest()) return;
    update({ trace: undefined });
    fill(byId("trace-result"), note("bad", reason(error)));
  }
}

export function startTrace() {
  byId("trace-form").addEventListener("submit", (event) => {
    event.preventDefault();
    ask();
  });
  watch(["generation", "fabric"], run);
}
