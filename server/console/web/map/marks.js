// Draws over the map the few things that matter now: losses, drains, problems, and what the view points out.

import { cableAt, portKey } from "../cabling.js";
import { svg } from "../dom.js";
import { drainsAt } from "../shown.js";
import { ownerName, shortName } from "../text.js";
import { severityTones } from "../widgets.js";
import { enclose } from "./plan.js";

/** @import {Cable, Cabling} from "../cabling.js" */
/** @import {Attributes} from "../dom.js" */
/** @import {Shown} from "../shown.js" */
/** @import {PortId} from "../types.js" */
/** @import {Box, Plan} from "./plan.js" */
/** @import {Viewport} from "./viewport.js" */

/** @typedef {{port: PortId, tone: string, selected?: boolean}} Mark Port 0 stands for a whole node. */

/** More marks of one kind than this would hide the map. */
const mostMarks = 300;
const mostCallouts = 16;

/** @type {(box: Box, attributes: Attributes, ...children: SVGElement[]) => SVGElement} */
export const rect = ({ x, y, w, h }, attributes, ...children) =>
  svg("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, rx: Math.min(6, w / 5, h / 5), ...attributes }, ...children);

/**
 * Where a node is drawn. A host is wherever its first cable leads, and an aggregation node is in its switch.
 * @type {(cabling: Cabling, plan: Plan, guid: string) => Box | undefined}
 */
export function locate(cabling, plan, guid) {
  const near = cabling.byGuid.get(guid)?.cables[0]?.a;
  return plan.switches.get(guid) ?? (near && (plan.hosts.get(portKey(near)) ?? plan.switches.get(near.nodeGuid)));
}

class Marks {
  /** @type {Map<Cable, {tone: string, thin: boolean, d: string}>} A later mark replaces an earlier one. */
  lines = new Map();
  /** @type {Map<Box, {tone: string, name: string, host: boolean}>} */
  rings = new Map();
  /** @type {Box[]} What each marked cable spans. */
  spans = [];
  /** @type {Map<Box | undefined, string>} The switches that are lost or drained whole. */
  idle = new Map();
  /** @type {Cable | undefined} */
  selected;

  /**
   * @param {Shown} shown
   * @param {Plan} plan
   */
  constructor(shown, plan) {
    this.shown = shown;
    this.plan = plan;
  }

  /** @type {(box: Box | undefined, tone: string, name: string, host: boolean) => void} */
  #ring(box, tone, name, host) {
    if (!box) return;
    this.rings.delete(box); // so that the latest are the first to be named
    this.rings.set(box, { tone, name, host });
  }

  /** @type {(guid: string, tone: string) => void} */
  node(guid, tone) {
    const { cabling } = this.shown;
    this.#ring(locate(cabling, this.plan, guid), tone, cabling.byGuid.get(guid)?.name ?? guid, !this.plan.switches.has(guid));
  }

  /** @type {(cable: Cable, tone: string, thin?: boolean) => void} */
  cable(cable, tone, thin = false) {
    const { a, b } = cable;
    const [from, peer, host] = [this.plan.switches.get(a.nodeGuid), this.plan.switches.get(b.nodeGuid), this.plan.hosts.get(portKey(a))];
    const d = from && (peer ? this.plan.route(from, peer) : host && `M${host.x},${from.y + (Math.sign(host.y - from.y) * from.h) / 2}V${host.y}`);
    if (!d || (thin && (!peer || this.lines.has(cable)))) return;
    this.lines.delete(cable);
    this.lines.set(cable, { tone, thin, d });
    if (thin) return;
    this.spans.push(enclose([from, peer ?? host ?? from], 0));
    if (peer || !this.plan.hostsDrawn) this.node(a.nodeGuid, tone);
    if (peer) this.node(b.nodeGuid, tone);
    else this.#ring(host, tone, ownerName(b), true);
  }

  /** @param {Mark} mark */
  add({ port, tone, selected }) {
    const { cabling } = this.shown;
    const cable = cableAt(cabling, port);
    if (cable && selected) this.selected = cable;
    if (cable) return this.cable(cable, (selected && this.lines.get(cable)?.tone) || tone); // a fault keeps its colour, within a halo
    const around = !port.number && (selected || (tone === "drained" && this.plan.hostsDrawn)); // on a crowded map, they would hide the faults
    for (const one of (around && cabling.byGuid.get(port.nodeGuid)?.cables) || []) this.cable(one, tone, cabling.switches.has(port.nodeGuid));
    this.node(port.nodeGuid, tone);
  }

  /** What is behind a lost switch is left to the map itself, which draws it hollow. */
  addLosses() {
    const { lostCables, lostNodes, cabling } = this.shown;
    const atTheEdge = [...lostCables].filter(({ a, b }) => !lostNodes.has(a.nodeGuid) || !lostNodes.has(b.nodeGuid));
    for (const cable of atTheEdge.slice(0, mostMarks)) {
      const toLostSwitch = [cable.a, cable.b].some(({ nodeGuid }) => lostNodes.has(nodeGuid) && cabling.switches.has(nodeGuid));
      this.cable(cable, drainsAt(this.shown, cable.a).length ? "drained" : "bad", toLostSwitch && cabling.switches.has(cable.b.nodeGuid));
    }
    for (const guid of [...lostNodes].filter((one) => cabling.switches.has(one)).slice(0, mostMarks)) {
      this.idle.set(this.plan.switches.get(guid), "lost");
      this.node(guid, drainsAt(this.shown, { nodeGuid: guid, number: 0 }).length ? "drained" : "bad");
    }
  }
}

/**
 * @param {Shown} shown
 * @param {Plan} plan
 * @param {Mark[]} pointedOut
 * @param {Viewport} viewport
 */
export function drawMarks(shown, plan, pointedOut, { scale, view }) {
  const marks = new Marks(shown, plan);
  for (const { port } of shown.drains.slice(0, mostMarks)) {
    marks.add({ port, tone: "drained" });
    if (!port.number) marks.idle.set(plan.switches.get(port.nodeGuid), "drained");
  }
  for (const { port, severity } of shown.status.problems.slice(0, mostMarks).reverse()) if (port) marks.add({ port, tone: severityTones[severity] });
  marks.addLosses();
  for (const mark of pointedOut.slice(-mostMarks)) marks.add(mark);

  const rings = [...marks.rings].map(([box, { tone }]) => {
    const small = Math.min(box.w, box.h) * scale < 12;
    return rect({ ...box, w: Math.max(box.w, 7 / scale), h: Math.max(box.h, 7 / scale) }, { class: `ring ${tone}${small ? " solid" : marks.idle.has(box) ? " idle" : ""}` });
  });
  return { lines: lines(marks, scale), rest: [...rings, ...callouts(marks, scale, view)] };
}

/**
 * Shifts a cable that a parallel one would hide.
 * @type {(marks: Marks, scale: number) => SVGElement[]}
 */
function lines({ lines: all, shown, selected }, scale) {
  /** @type {Map<string, number>} */
  const taken = new Map();
  return [...all].flatMap(([cable, { tone, thin, d }]) => {
    const before = thin ? 0 : (taken.get(d) ?? 0);
    if (!thin) taken.set(d, before + 1);
    const transform = `translate(${(6 * before) / scale} 0)`;
    const line = svg("path", { d, transform, class: `cable ${tone}${thin ? " thin" : ""}${shown.lostCables.has(cable) ? " broken" : ""}` },
      svg("title", {}, `${cable.a.name} to ${cable.b.name}`));
    return cable === selected ? [svg("path", { d, transform, class: "halo" }), line] : line;
  });
}

/**
 * Names the idle switches, and the marked nodes that are too small to show their own names, wherever a label is in sight and covers no
 * other label, mark or short cable.
 * @type {(marks: Marks, scale: number, view: DOMRect) => SVGElement[]}
 */
function callouts({ rings, spans, idle }, scale, view) {
  const taken = [...rings.keys(), ...spans.filter(({ w, h }) => Math.max(w, h) * scale < 100)];
  /** @param {Box} box */
  const free = (box) => box.x - box.w / 2 > view.x && box.x + box.w / 2 < view.x + view.width &&
    taken.every(({ x, y, w, h }) => Math.abs(x - box.x) > (w + box.w) / 2 || Math.abs(y - box.y) > (h + box.h) / 2);
  const wanted = [...rings].reverse().filter(([box, { host }]) => host || idle.get(box) === "drained" || Math.max(box.w, box.h) * scale < 48);
  return wanted.slice(0, mostCallouts).flatMap(([box, { tone, name, host }]) => {
    const text = shortName(name).replace(/^(.{30}).{2,}/u, "$1…") + (idle.has(box) ? ` (${idle.get(box)})` : "");
    const pixels = { x: 0, y: 0, w: text.length * 7 + 14, h: 18 };
    const [w, h] = [pixels.w / scale, pixels.h / scale];
    const [dx, dy] = [(box.w + w) / 2 + 5 / scale, ((box.h + h) / 2 + 5 / scale) * (host ? 1 : -1)];
    const label = [[0, dy], [dx, 0], [-dx, 0], [0, -dy], [dx, dy], [-dx, dy]].map(([x, y]) => ({ x: box.x + x, y: box.y + y, w, h })).find(free);
    if (!label) return [];
    taken.push(label);
    return svg("g", { class: `callout ${tone}`, transform: `translate(${label.x} ${label.y}) scale(${1 / scale})` }, rect(pixels, {}), svg("text", {}, text));
  });
}
