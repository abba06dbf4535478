// Draws over the map the few things that matter now: faults, drains, the selection, a path and untested cables.

import { svg } from "./dom.js";
import { portKey, vertex } from "./fabric.js";
import { enclose } from "./plan.js";
import { state } from "./state.js";
import { ownerName, shortName } from "./text.js";

/** @import {Cable, Fabric} from "./fabric.js" */
/** @import {Box, Plan} from "./plan.js" */
/** @import {PortRef, Trace} from "./types.js" */

/** More single cables of one kind than this would hide the map. */
const mostCables = 300;
const mostCallouts = 24;

/** @type {(box: Box, attributes: import("./dom.js").Attributes, ...children: SVGElement[]) => SVGElement} */
export const rect = ({ x, y, w, h }, attributes, ...children) =>
  svg("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, rx: Math.min(6, w / 5, h / 5), ...attributes }, ...children);

/**
 * Where a node is drawn. A host is wherever its first cable leads.
 * @type {(fabric: Fabric, plan: Plan, guid: string) => Box | undefined}
 */
export function locate(fabric, plan, guid) {
  const cable = fabric.hosts.get(guid)?.cables[0];
  return cable ? plan.hosts.get(portKey(cable.a)) : plan.switches.get(guid);
}

class Marks {
  /** @type {SVGElement[]} */
  lines = [];
  /** @type {Map<Box, {tone: string, name: string, host: boolean}>} */
  rings = new Map();
  /** @type {Map<string, Cable[]>} The marked cables that take each route. */
  routes = new Map();
  /** @type {Box[]} What each marked cable spans. */
  spans = [];
  /** @type {Set<Box | undefined>} The switches that are drained whole, and not just at the end of a drained cable. */
  idle = new Set();

  /**
   * @param {Fabric} fabric
   * @param {Plan} plan
   * @param {number} scale
   */
  constructor(fabric, plan, scale) {
    this.scale = scale;
    this.fabric = fabric;
    this.plan = plan;
  }

  /** @type {(guid: string, tone: string) => void} */
  node(guid, tone) {
    const box = locate(this.fabric, this.plan, guid);
    if (box) this.rings.set(box, { tone, name: vertex(this.fabric, guid)?.name ?? guid, host: !this.plan.switches.has(guid) });
  }

  /** @type {(cable: Cable, tone: string, thin?: boolean) => void} */
  cable(cable, tone, thin) {
    const { a, b, downSince } = cable;
    const [from, peer, host] = [this.plan.switches.get(a.nodeGuid), this.plan.switches.get(b.nodeGuid), this.plan.hosts.get(portKey(a))];
    if (!from || (thin && !peer)) return;
    const d = peer ? this.plan.route(from, peer) : host && `M${host.x},${from.y + (Math.sign(host.y - from.y) * from.h) / 2}V${host.y}`;
    const transform = !thin && d && this.#aside(cable, d);
    this.lines.push(svg("path", { d, transform, class: `cable ${tone}${thin ? " thin" : ""}${downSince ? " broken" : ""}` }, svg("title", {}, `${a.name} to ${b.name}`)));
    if (thin) return;
    this.spans.push(enclose([from, peer ?? host ?? from], 0));
    this.node(a.nodeGuid, tone);
    if (host) this.rings.set(host, { tone, name: ownerName(b), host: true });
    else this.node(b.nodeGuid, tone);
  }

  /**
   * Shifts a cable that a parallel one would hide.
   * @type {(cable: Cable, route: string) => string}
   */
  #aside(cable, route) {
    const parallel = [...new Set([...(this.routes.get(route) ?? []), cable])];
    this.routes.set(route, parallel);
    return `translate(${(6 * parallel.indexOf(cable)) / this.scale} 0)`;
  }

  /** @type {(port: Omit<PortRef, "name">, tone: string) => void} */
  port(port, tone) {
    const cable = this.fabric.byPort.get(portKey(port));
    if (cable) this.cable(cable, tone);
    else if (tone === "drained" && !port.number) this.drainedSwitch(port.nodeGuid);
    else this.node(port.nodeGuid, tone);
  }

  /** @param {string} guid */
  drainedSwitch(guid) {
    this.idle.add(this.plan.switches.get(guid));
    if (this.plan.hostsDrawn) this.nodeAndCables(guid, "drained");
    else this.node(guid, "drained"); // on a crowded map, its cables would hide the faults
  }

  /** @param {Trace} trace */
  path({ records, source, reachable }) {
    if (source) this.port(source, "chosen");
    for (const { nodeGuid, exitPort } of records) if (exitPort) this.port({ nodeGuid, number: exitPort }, "chosen");
    if (!reachable && records.length) this.node(records[records.length - 1].nodeGuid, "bad");
  }

  /** @type {(guid: string, tone: string) => void} */
  nodeAndCables(guid, tone) {
    for (const cable of vertex(this.fabric, guid)?.cables ?? []) if (!cable.downSince) this.cable(cable, tone, this.fabric.switches.has(guid));
    this.node(guid, tone);
  }
}

/**
 * @param {Fabric} fabric
 * @param {Plan} plan
 * @param {number} scale Pixels for each unit of the plan.
 */
export function drawMarks(fabric, plan, scale) {
  const { tab, selection, trace, loopTest, findings } = state;
  const marks = new Marks(fabric, plan, scale);
  if (tab === "loop" && loopTest?.endTime) {
    const untested = loopTest.cables.filter(({ verdict }) => verdict === "VERDICT_UNTESTED");
    if (untested.length <= mostCables) for (const cable of untested) marks.cable(cable, "warn", true);
  }
  if (tab === "node" && selection?.port) marks.port({ nodeGuid: selection.guid, number: selection.port }, "chosen");
  else if (tab === "node" && selection) marks.nodeAndCables(selection.guid, "chosen");
  if (tab === "trace" && trace) marks.path(trace);
  for (const { port, tone } of findings.flatMap((f) => f.ports.map((port) => ({ port, tone: f.tone }))).slice(0, mostCables).reverse()) marks.port(port, tone);
  if (tab === "node" && selection) marks.node(selection.guid, "chosen");

  const rings = [...marks.rings].map(([box, { tone }]) => {
    const small = Math.min(box.w, box.h) * scale < 16;
    return rect({ ...box, w: Math.max(box.w, 7 / scale), h: Math.max(box.h, 7 / scale) }, { class: `ring ${tone}${small ? " solid" : marks.idle.has(box) ? " idle" : ""}` });
  });
  return { lines: marks.lines, rest: [...rings, ...callouts(marks)] };
}

/**
 * Names the drained switches, and the marked nodes that are too small to show their own names, wherever a label covers no
 * other label, mark or short cable.
 * @type {(marks: Marks) => SVGElement[]}
 */
function callouts({ rings, spans, idle, scale }) {
  const taken = [...rings.keys(), ...spans.filter(({ w, h }) => Math.max(w, h) * scale < 100)];
  /** @param {Box} box */
  const free = (box) => taken.every(({ x, y, w, h }) => Math.abs(x - box.x) > (w + box.w) / 2 || Math.abs(y - box.y) > (h + box.h) / 2);
  const wanted = [...rings].filter(([box, { host }]) => host || idle.has(box) || Math.max(box.w, box.h) * scale < 56);
  return wanted.slice(0, mostCallouts).flatMap(([box, { tone, name, host }]) => {
    const text = shortName(name).replace(/^(.{30}).{2,}/u, "$1…") + (idle.has(box) ? " (drained)" : "");
    const pixels = { x: 0, y: 0, w: text.length * 7.6 + 16, h: 19 };
    const [w, h] = [pixels.w / scale, pixels.h / scale];
    const [dx, dy] = [(box.w + w) / 2 + 5 / scale, ((box.h + h) / 2 + 5 / scale) * (host ? 1 : -1)];
    const label = [[0, dy], [dx, 0], [-dx, 0], [0, -dy], [dx, dy], [-dx, dy]].map(([x, y]) => ({ x: box.x + x, y: box.y + y, w, h })).find(free);
    if (!label) return [];
    taken.push(label);
    return svg("g", { class: `callout ${tone}`, transform: `translate(${label.x} ${label.y}) scale(${1 / scale})` }, rect(pixels, {}), svg("text", {}, text));
  });
}
