// Gathers what needs attention: the manager's problems, and the drains.

import { portKey, vertex } from "./fabric.js";
import { keep, state, update, watch } from "./state.js";
import { clock, printable, words } from "./text.js";

/** @import {Cable} from "./fabric.js" */
/** @import {Drain, PortRef, Problem} from "./types.js" */

/**
 * @typedef {object} Finding
 * @property {"bad" | "warn" | "quiet" | "drained"} tone What is quiet is only listed, and what is drained is so on purpose.
 * @property {string} title
 * @property {string} message
 * @property {string} [detail] What to say beside the port, where its name is already shown.
 * @property {string} [time]
 * @property {PortRef[]} ports Port 0 stands for a whole switch.
 */

const worstFirst = ["bad", "warn", "quiet", "drained"];
/** @type {Record<string, Finding["tone"]>} */
const tones = { SEVERITY_CRITICAL: "bad", SEVERITY_WARNING: "warn", SEVERITY_INFO: "quiet" };
/** These are warnings, but what they name is out of use, or should be. */
const broken = new Set(["switch_lost", "link_lost", "loop_test_failed"]);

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
 * A node that is gone is shown at the ports that led to it.
 * @type {(problem: Problem, down: Cable[]) => Finding}
 */
function problemFinding({ kind, severity, message, port, startTime }, down) {
  const leadingToIt = down.filter(({ b }) => port?.number === 0 && b.nodeGuid === port.nodeGuid).map(({ a }) => a);
  const ports = leadingToIt.length ? leadingToIt : port ? [port] : [];
  return { tone: broken.has(kind) ? "bad" : tones[severity], title: words(kind), message, ports, time: startTime };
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
  const { status, fabric, drains } = state;
  const down = fabric?.cables.filter(({ downSince }) => downSince) ?? [];
  const findings = (status?.problems ?? []).map((problem) => problemFinding(problem, down));
  findings.push(...drains.map((drain) => drained(drain, down)));
  return findings.sort((a, b) => worstFirst.indexOf(a.tone) - worstFirst.indexOf(b.tone));
}

export function startFindings() {
  watch(["status", "fabric", "drains"], () => update({ findings: keep(state.findings, gather()) }));
}
