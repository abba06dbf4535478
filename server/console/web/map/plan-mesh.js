// Lays out a fabric that has no tiers: a dragonfly as a ring of groups, and anything else as a grid.

import { bundle, emptyPlan, enclose, placeHosts } from "./plan.js";
import { findGroups, findStrides } from "./shape.js";

/** @import {Cabling} from "../cabling.js" */
/** @import {Box, Plan} from "./plan.js" */
/** @import {Graph} from "./shape.js" */

const cell = { w: 124, h: 88 };
const size = { w: 84, h: 28 };
/** With more cables than this, those between two of a dragonfly's groups become one line. */
const mostLines = 600;

/**
 * Bends a long cable, so that it does not seem to end at the switches that it passes.
 * @type {Plan["route"]}
 */
function bent(a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const length = Math.hypot(dx, dy);
  if (length === 0) return `M${a.x - 8},${a.y}c-16,-44 32,-44 16,0`;
  const bend = length > cell.w * 1.3 && (dx === 0 || dy === 0) ? (dx === 0 ? 120 : 70) / length : 0;
  return `M${a.x},${a.y}Q${a.x + dx / 2 + dy * bend},${a.y + dy / 2 - dx * bend} ${b.x},${b.y}`;
}

/** @type {Plan["route"]} */
function betweenEdges(a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  /** @param {Box} box The share of the way that lies inside it. */
  const inside = (box) => Math.min(box.w / Math.abs(2 * dx), box.h / Math.abs(2 * dy));
  return `M${a.x + dx * inside(a)},${a.y + dy * inside(a)}L${b.x - dx * inside(b)},${b.y - dy * inside(b)}`;
}

/** @type {(cabling: Cabling, graph: Graph) => Plan} */
export function planMesh(cabling, graph) {
  const plan = emptyPlan(bent, graph.size <= 200);
  const strides = findStrides(graph);
  const cliques = findGroups(graph);
  const plane = strides.length > 1 ? strides[strides.length - 1] : graph.size;
  const all = [...graph.keys()];
  const groups = cliques ?? Array.from({ length: graph.size / plane }, (_, i) => all.slice(i * plane, (i + 1) * plane));
  const largest = Math.max(...groups.map((group) => group.length));
  const columns = (!cliques && strides[0]) || Math.ceil(Math.sqrt(largest));
  const span = { w: (columns + 0.7) * cell.w, h: (Math.ceil(largest / columns) + 0.7) * cell.h };

  /** @type {Map<string, Box>} */
  const areaOf = new Map();
  groups.forEach((group, g) => {
    const origin = cliques ? onRing(g, groups.length, span) : onGrid(g, groups.length, span);
    const boxes = group.map((guid, i) => {
      const box = { x: origin.x + (i % columns) * cell.w, y: origin.y + Math.floor(i / columns) * cell.h, ...size };
      plan.switches.set(guid, box);
      placeHosts(plan, cabling, guid, { pitch: 11, gap: 3 });
      return box;
    });
    const area = enclose(boxes, 26);
    for (const guid of group) areaOf.set(guid, area);
    if (groups.length > 1) plan.areas.push(area);
  });

  const cables = cabling.cables.filter(({ b }) => graph.has(b.nodeGuid));
  const far = new Set(!cliques || cables.length > mostLines ? cables.filter(({ a, b }) => areaOf.get(a.nodeGuid) !== areaOf.get(b.nodeGuid)) : []);
  bundle(plan, cables.filter((cable) => !far.has(cable)), (guid) => plan.switches.get(guid));
  bundle(plan, [...far], (guid) => areaOf.get(guid), betweenEdges);
  return plan;
}

/** @typedef {(i: number, n: number, span: {w: number, h: number}) => {x: number, y: number}} Arrangement */

/** @type {Arrangement} Every other row runs backwards, so that each group is beside the next. */
function onGrid(i, n, span) {
  const across = Math.ceil(Math.sqrt(n));
  const row = Math.floor(i / across);
  return { x: (row % 2 ? across - 1 - (i % across) : i % across) * span.w, y: row * span.h };
}

/** @type {Arrangement} */
function onRing(i, n, span) {
  if (n > 16) return onGrid(i, n, span); // a larger ring would be mostly its hole
  const [angle, radius] = [(2 * Math.PI * i) / n, Math.max(0.8, n / 5.2)];
  return { x: Math.sin(angle) * radius * span.w, y: -Math.cos(angle) * radius * span.h };
}
