// Gathers what is wrong: the manager's problems, the cables that are down, and those that failed the loop test.

import { portKey, vertex } from "./fabric.js";
import { keep, state, update, watch } from "./state.js";
import { count, ownerName, words } from "./text.js";

/** @import {Cable, Fabric} from "./fabric.js" */
/** @import {PortRef} from "./types.js" */
/** @typedef {{tone: "bad" | "warn", title: string, message: string, time?: string, ports: PortRef[]}} Finding */

/** The problems that can stop traffic. The manager works round the rest. */
const grave = new Set(["routing_failed", "out_of_lids", "local_port_down", "device_lost", "manager_conflict", "partition_failed"]);

/**
 * A node that is gone is one finding, however many cables it had.
 * @type {(fabric: Fabric) => Finding[]}
 */
function outages(fabric) {
  const down = fabric.cables.filter(({ downSince }) => downSince);
  return [...Map.groupBy(down, ({ b }) => (vertex(fabric, b.nodeGuid) ? portKey(b) : b.nodeGuid)).values()].map((cables) => {
    const { a, b, downSince } = cables[0];
    const [title, message] = vertex(fabric, b.nodeGuid)
      ? ["Cable down", `${a.name} to ${b.name}`]
      : ["Node gone", `${ownerName(b)}, last seen on ${a.name}${cables.length > 1 ? ` and ${count(cables.length - 1, "other port")}` : ""}`];
    return { tone: "bad", title, message, time: downSince, ports: cables.map((cable) => cable.a) };
  });
}

/** @type {(cable: Cable | undefined) => Finding[]} */
export const findingsOn = (cable) => state.findings.filter(({ ports }) => cable && ports.some((port) => state.fabric?.byPort.get(portKey(port)) === cable));

/** @returns {Finding[]} */
function gather() {
  const { status, fabric, loopTest } = state;
  /** @type {Finding[]} */
  const findings = (status?.problems ?? []).map(({ kind, message, port, startTime }) =>
    ({ tone: grave.has(kind) ? "bad" : "warn", title: words(kind), message, ports: port ? [port] : [], time: startTime }));
  if (fabric) findings.push(...outages(fabric));
  for (const { a, b, verdict, reason } of loopTest?.cables ?? []) {
    if (verdict !== "VERDICT_FAILED" || fabric?.byPort.get(portKey(a))?.downSince) continue;
    findings.push({ tone: "bad", title: "Failed the loop test", message: `${a.name} to ${b.name}: ${reason}`, ports: [a], time: loopTest?.endTime });
  }
  return findings.sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
}

export function startFindings() {
  watch(["status", "fabric", "loopTest"], () => update({ findings: keep(state.findings, gather()) }));
}
