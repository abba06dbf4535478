// Gathers what is wrong: the manager's problems, the cables that are down, and those that failed the loop test.

import { portKey } from "./fabric.js";
import { keep, state, update, watch } from "./state.js";
import { words } from "./text.js";

/** @import {PortRef} from "./types.js" */
/** @typedef {{tone: "bad" | "warn", title: string, message: string, time?: string, port?: PortRef}} Finding */

/** The problems that can stop traffic. The manager works round the rest. */
const grave = new Set(["routing_failed", "out_of_lids", "local_port_down", "device_lost", "manager_conflict", "partition_failed"]);

/** @returns {Finding[]} */
function gather() {
  const { status, fabric, loopTest } = state;
  /** @type {Finding[]} */
  const findings = (status?.problems ?? []).map(({ kind, message, port, startTime }) =>
    ({ tone: grave.has(kind) ? "bad" : "warn", title: words(kind), message, port, time: startTime }));
  for (const { a, b, downSince } of fabric?.cables ?? []) {
    if (downSince) findings.push({ tone: "bad", title: "Cable down", message: `${a.name} to ${b.name}`, port: a, time: downSince });
  }
  for (const { a, b, verdict, reason } of loopTest?.cables ?? []) {
    if (verdict !== "VERDICT_FAILED" || fabric?.byPort.get(portKey(a))?.downSince) continue;
    findings.push({ tone: "bad", title: "Failed the loop test", message: `${a.name} to ${b.name}: ${reason}`, port: a, time: loopTest?.endTime });
  }
  return findings.sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
}

export function startFindings() {
  watch(["status", "fabric", "loopTest"], () => update({ findings: keep(state.findings, gather()) }));
}
