// Describes the selected cable, and on the simulator stages faults in it.

import { post } from "./api.js";
import { button, byId, fill, html, note } from "./dom.js";
import { portKey } from "./fabric.js";
import { findingsAt } from "./findings.js";
import { hurry } from "./follow.js";
import { state, watch } from "./state.js";
import { clock, reason } from "./text.js";

/** @import {PortRef} from "./types.js" */

/** @type {HTMLElement | undefined} */
let outcome;

/** @type {(port: Omit<PortRef, "name">, action: string, done: string) => Promise<void>} */
async function change(port, action, done) {
  const { selection } = state;
  let result = note("quiet", done);
  try {
    await post("simulator:changeCable", { port: portKey(port), action: `CABLE_ACTION_${action}` });
    hurry();
  } catch (error) {
    result = note("bad", reason(error));
  }
  if (state.selection === selection) outcome = result;
  show();
}

/** @type {(port: Omit<PortRef, "name">, down: boolean) => HTMLElement} */
const faults = (port, down) => html("div", { class: "row" },
  down
    ? button("Replug", () => change(port, "REPLUG", "Replugged."), { "data-key": "plug" })
    : button("Unplug", () => change(port, "UNPLUG", "Unplugged."), { "data-key": "plug" }),
  button("Corrupt", () => change(port, "CORRUPT", "Corrupted. A loop test will find it.")),
  button("Mend", () => change(port, "MEND", "Mended.")));

function show() {
  const { selection, fabric, status } = state;
  const port = { nodeGuid: selection?.guid ?? "", number: selection?.port ?? 0 };
  const cable = fabric?.byPort.get(portKey(port));
  if (!cable) return fill(byId("cable"));
  fill(byId("cable"), html("b", {}, `${cable.a.name} to ${cable.b.name}`),
    ...findingsAt(port).map(({ tone, title, time, detail }) => note(tone, title + (time ? `, ${clock(time)}` : "") + (detail ? `: ${detail}` : ""))),
    status?.simulated ? faults(port, Boolean(cable.downSince)) : undefined,
    outcome);
}

export function startCable() {
  watch(["selection"], () => (outcome = undefined));
  watch(["selection", "fabric", "findings"], show);
}
