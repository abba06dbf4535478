// A plan says where everything on the map goes. Its units are about a pixel when the whole map is shown.

import { portKey } from "../cabling.js";

/** @import {Cable, Cabling} from "../cabling.js" */

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Box x and y are its centre.
 * @typedef {{path: string, width: number, opacity: number, cables: Cable[]}} Bundle
 * @typedef {object} Plan
 * @property {Map<string, Box>} switches
 * @property {Map<string, Box>} hosts By the switch port that leads to each.
 * @property {boolean} hostsDrawn If not, a host shows only when it is marked.
 * @property {Box[]} areas
 * @property {{x: number, y: number, text: string, size: number, anchor: string}[]} captions
 * @property {Bundle[]} bundles
 * @property {(a: Box, b: Box) => string} route The path of a cable between two switches.
 */

/** That of a tree. */
export const width = 960;

/** @type {(level: number, levels: number) => string} */
export const tierName = (level, levels) => (level === 0 ? "Leaves" : level === 1 ? "Spines" : level === levels - 1 ? "Cores" : `Tier ${level + 1}`);

/**
 * A managed director's chips are called like "MF0;ib-core-1:MCS8500/L01/U1".
 * @type {(cabling: Cabling, chips: string[][], index: number) => string}
 */
export const chassisName = (cabling, chips, index) =>
  /^MF0;([^:]+):/.exec(cabling.switches.get(chips.flat()[0])?.name ?? "")?.[1] ?? `Chassis ${index + 1}`;

/** @type {(route: Plan["route"], hostsDrawn: boolean) => Plan} */
export const emptyPlan = (route, hostsDrawn) => ({ switches: new Map(), hosts: new Map(), hostsDrawn, areas: [], captions: [], bundles: [], route });

/** @type {(left: number, top: number, w: number, h: number) => Box} */
export const boxAt = (left, top, w, h) => ({ x: left + w / 2, y: top + h / 2, w, h });

/** @type {(boxes: Box[], margin: number) => Box} */
export function enclose(boxes, margin) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, w, h } of boxes) {
    [left, right] = [Math.min(left, x - w / 2), Math.max(right, x + w / 2)];
    [top, bottom] = [Math.min(top, y - h / 2), Math.max(bottom, y + h / 2)];
  }
  return boxAt(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
}

/**
 * Runs from the foot of the upper box to the head of the lower, or arches over two that are level.
 * @type {Plan["route"]}
 */
export function betweenTiers(a, b) {
  const [upper, lower] = a.y < b.y ? [a, b] : [b, a];
  const head = lower.y - lower.h / 2;
  if (a.y !== b.y) return `M${upper.x},${upper.y + upper.h / 2}L${lower.x},${head}`;
  return `M${a.x - 3},${head}C${a.x - 3},${head - 36} ${b.x + 3},${head - 36} ${b.x + 3},${head}`;
}

/**
 * The cables of a switch that lead to a host, and not to its own aggregation node.
 * @type {(cabling: Cabling, guid: string) => Cable[]}
 */
export const hostCables = (cabling, guid) =>
  (cabling.switches.get(guid)?.cables ?? [])
    .filter(({ b }) => !cabling.switches.has(b.nodeGuid) && !cabling.byGuid.get(b.nodeGuid)?.aggregationNode).sort((c, d) => c.a.number - d.a.number);

/**
 * Puts a switch's hosts in rows of small squares, below it or above it.
 * @type {(plan: Plan, cabling: Cabling, guid: string, room: {pitch: number, gap: number, above?: boolean}) => void}
 */
export function placeHosts(plan, cabling, guid, { pitch, gap, above }) {
  const box = plan.switches.get(guid);
  if (!box) return;
  const cables = hostCables(cabling, guid);
  const columns = Math.max(1, Math.min(cables.length, Math.floor(box.w / pitch + 0.25)));
  cables.forEach(({ a }, i) => {
    const drop = box.h / 2 + gap + (Math.floor(i / columns) + 0.5) * pitch;
    const x = box.x + ((i % columns) - (columns - 1) / 2) * pitch;
    plan.hosts.set(portKey(a), { x, y: box.y + (above ? -drop : drop), w: pitch * 0.72, h: pitch * 0.72 });
  });
}

/**
 * Makes one line of all the cables between the same two boxes. The more lines there are, the fainter each is.
 * @type {(plan: Plan, cables: Cable[], boxOf: (guid: string) => Box | undefined, route?: Plan["route"]) => void}
 */
export function bundle(plan, cables, boxOf, route = plan.route) {
  /** @type {Map<string, Cable[]>} */
  const lines = new Map();
  for (const cable of cables) {
    const [a, b] = [boxOf(cable.a.nodeGuid), boxOf(cable.b.nodeGuid)];
    if (!a || !b) continue;
    const path = route(a, b);
    lines.set(path, lines.get(path) ?? []).get(path)?.push(cable);
  }
  const opacity = Math.max(0.12, Math.min(0.8, 6 / Math.sqrt(lines.size)));
  for (const [path, members] of lines) plan.bundles.push({ path, cables: members, opacity, width: Math.min(3, 1 + Math.log2(members.length) / 2) });
}
