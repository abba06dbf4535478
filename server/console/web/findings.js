// Gathers what needs attention: the manager's problems, the cables that are down or failed the loop test, and the drains.

import { portKey, vertex } from "./fabric.js";
import { keep, state, update, watch } from "./state.js";
import { clock, count, ownerName, printable, words } from "./text.js";

/** @import {Cable, Fabric} from "./fabric.js" */
/** @import {Drain, PortRef} from "./types.js" */

/**
 * @typedef {object} Finding
 * @property {"bad" | "warn" | "drained"} tone What is drained is so on purpose, and is not a problem.
 * @property {string} title
 * @property {string} message
 * @property {string} [detail] What to say beside the port, where its name is already shown.
 * @property {string} [time]
 * @property {PortRef[]} ports Port 0 stands for a whole switch.
 */

const worstFirst = ["bad", "warn", "drained"];
/** The problems that can stop traffic. The manager works round the rest. */
const grave = new Set(["routing_failed", "out_of_lids", "local_port_down", "device_lost", "manager_conflict", "no_master", "partition_failed"]);

/** @type {(drained: PortRef, port: Omit<PortRef, "name">) => boolean} */
const covers = (drained, port) => drained.nodeGuid === port.nodeGuid && (drained.number === 0 || drained.number === port.number);

/** @type {(drain: Drain, cable: Cable) => boolean} */
const takesOut = ({ port }, { a, b }) => covers(port, a) || covers(port, b);

/**
 * The findings about a port, either end of its cable, or a drained switch at either end.
 * @param {Omit<PortRef, "name">} port
 */
export function findingsAt(port) {
  const cable = state.fabric?.byPort.get(portKey(port));
  const ends = cable ? [cable.a, cable.b] : [port];
  return state.findings.filter(({ tone, ports }) =>
    ports.some((at) => ends.some((end) => covers(at, end) && (tone === "drained" || at.number === end.number))));
}

/**
 * A node that is gone is one finding, however many cables it had.
 * @type {(fabric: Fabric | undefined, down: Cable[]) => Finding[]}
 */
function outages(fabric, down) {
  return [...Map.groupBy(down, ({ b }) => (vertex(fabric, b.nodeGuid) ? portKey(b) : b.nodeGuid)).values()].map((cables) => {
    const { a, b, downSince } = cables[0];
    const [title, message] = vertex(fabric, b.nodeGuid)
      ? ["Cable down", `${a.name} to ${b.name}`]
      : ["Node gone", `${ownerName(b)}, last seen on ${a.name}${cables.length > 1 ? ` and ${count(cables.length - 1, "other port")}` : ""}`];
    return { tone: "bad", title, message, time: downSince, ports: cables.map((cable) => cable.a) };
  });
}

/** @type {(drain: Drain, down: Cable[]) => Finding} */
function drained(drain, down) {
  const { port, peer, reason, createTime, expireTime, disable } = drain;
  const out = down.filter((cable) => takesOut(drain, cable)).map(({ a }) => a);
  const detail = (printable(reason) || "no reason given") + (expireTime ? `, until ${clock(expireTime)}` : "");
  const shared = { detail, message: `${port.name}${peer ? ` to ${peer.name}` : ""}: ${detail}`, time: createTime };
  if (port.number) return { ...shared, tone: "drained", title: disable ? "Disabled" : out.length ? "Drained and down" : "Drained", ports: [port] };
  const gone = state.fabric && !vertex(state.fabric, port.nodeGuid);
  return { ...shared, tone: "drained", title: gone ? "Switch drained and gone" : "Switch drained", ports: [{ ...port, name: `${port.name}/0` }, ...out] };
}

/** @returns {Finding[]} */
function gather() {
  const { status, fabric, loopTest, drains } = state;
  const down = fabric?.cables.filter(({ downSince }) => downSince) ?? [];
  /** @type {Finding[]} */
  const findings = (status?.problems ?? []).map(({ kind, message, port, startTime }) =>
    ({ tone: grave.has(kind) ? "bad" : "warn", title: words(kind), message, ports: port ? [port] : [], time: startTime }));
  findings.push(...outages(fabric, down.filter((cable) => !drains.some((drain) => takesOut(drain, cable)))));
  for (const { a, b, verdict, reason } of loopTest?.cables ?? []) {
    if (verdict !== "VERDICT_FAILED" || fabric?.byPort.get(portKey(a))?.downSince) continue;
    findings.push({ tone: "bad", title: "Failed the loop test", message: `${a.name} to ${b.name}: ${reason}`, ports: [a], time: loopTest?.endTime });
  }
  findings.push(...drains.map((drain) => drained(drain, down)));
  return findings.sort((a, b) => worstFirst.indexOf(a.tone) - worstFirst.indexOf(b.tone));
}

export function startFindings() {
  watch(["status", "fabric", "loopTest", "drains"], () => update({ findings: keep(state.findings, gather()) }));
}
