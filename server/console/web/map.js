// Draws the fabric, and lets the mouse and the keyboard choose from it.

import { byId, focusOnKey, svg, typed } from "./dom.js";
import { portKey } from "./fabric.js";
import { drawMarks, locate, rect } from "./marks.js";
import { planMesh } from "./plan-mesh.js";
import { planTree } from "./plan-tree.js";
import { enclose } from "./plan.js";
import { findTree, switchGraph } from "./shape.js";
import { select, state, update, watch } from "./state.js";
import { ownerName, shortName } from "./text.js";
import { Viewport } from "./viewport.js";

/** @import {Fabric} from "./fabric.js" */
/** @import {Box, Bundle, Plan} from "./plan.js" */
/** @import {CableVerdict} from "./types.js" */

const map = typed("map", SVGSVGElement);
const viewport = new Viewport(map, showMarks);
/** Single cables pass behind the switches, unless those are packed close or too small to show a name. */
const cableLayer = svg("g");
const captionLayer = svg("g");
/** In pixels, however close the view. */
const largestText = 13;

/** @type {Plan | undefined} */
let plan;
/** @type {CableVerdict[] | undefined} Those that the bundles are coloured by. */
let verdictsShown;
let largestName = 0;

function layOut() {
  const { fabric } = state;
  plan = undefined;
  if (fabric?.switches.size) {
    const graph = switchGraph(fabric);
    const tree = findTree(fabric, graph);
    plan = tree ? planTree(fabric, tree) : planMesh(fabric, graph);
  }
  draw();
}

function draw() {
  const { fabric } = state;
  const base = typed("map-base", SVGGElement);
  if (!fabric || !plan) {
    base.replaceChildren(svg("text", { class: "caption", "text-anchor": "middle" }, fabric ? "This fabric has no switches." : "Waiting for the first sweep."));
    return viewport.frame({ x: 0, y: 0, w: 1000, h: 500 });
  }
  const verdicts = new Map(verdictsShown?.flatMap(({ a, b, verdict }) => [[portKey(a), verdict], [portKey(b), verdict]]));
  /** @param {Bundle} bundle Failed cables have marks of their own. */
  const tone = ({ cables }) => {
    const seen = new Set(cables.map(({ a }) => verdicts.get(portKey(a))));
    return seen.has("VERDICT_UNTESTED") ? (state.loopTest?.endTime ? "warn" : "") : seen.has("VERDICT_PASSED") && !seen.has("VERDICT_FAILED") ? "good" : "";
  };
  const namesakes = new Set([...fabric.switches.values()].map(({ name }) => name).filter((name, i, sorted) => name === sorted[i - 1]));
  largestName = 0;
  base.replaceChildren(
    layer(plan.areas.map((area) => rect(area, { class: "area" }))),
    layer(plan.bundles.map((b) => svg("path", { d: b.path, class: `bundle ${verdicts.size ? tone(b) : ""}`, "stroke-width": b.width, "stroke-opacity": b.opacity }))),
    cableLayer,
    captionLayer,
    layer([...plan.switches].flatMap(([guid, box]) => drawSwitch(guid, fabric.switches.get(guid)?.name ?? guid, box, namesakes))),
    layer(plan.hostsDrawn ? [...plan.hosts].flatMap(([port, box]) => drawHost(fabric, port, box)) : []),
  );
  const captions = plan.captions.filter(({ anchor }) => anchor === "end").map(({ x, y }) => ({ x: x - 28, y, w: 56, h: 0 }));
  viewport.frame(enclose([...plan.switches.values(), ...plan.hosts.values(), ...plan.areas, ...captions], plan.areas.length ? 20 : 44));
}

/** @param {SVGElement[]} children Too many, on a large fabric, to pass as arguments. */
function layer(children) {
  const group = svg("g");
  for (const child of children) group.append(child);
  return group;
}

/** @type {(guid: string, name: string, box: Box, namesakes: Set<string>) => SVGElement[]} */
function drawSwitch(guid, name, box, namesakes) {
  const text = namesakes.has(name) ? `${shortName(name).slice(0, 8)}…${guid.slice(-6)}` : shortName(name).replace(/^(.{8}).{5,}(.{9})$/u, "$1…$2");
  const size = Math.min(Math.min(box.w, box.h) * 0.6, (Math.max(box.w, box.h) * 1.5) / text.length);
  largestName = Math.max(largestName, size);
  const label = svg("text", { class: "name", transform: `translate(${box.x} ${box.y}) rotate(${box.h > box.w ? -90 : 0})` }, text);
  label.style.fontSize = `min(${size}px, var(--largest-text))`;
  return [rect(box, { class: "switch", click: () => select(guid, name) }, svg("title", {}, name)), label];
}

/** @type {(fabric: Fabric, port: string, box: Box) => SVGElement[]} */
function drawHost(fabric, port, box) {
  const cable = fabric.byPort.get(port);
  if (!cable) return [];
  const { a, b, downSince } = cable;
  const click = () => (downSince ? select(a.nodeGuid, ownerName(a), a.number) : select(b.nodeGuid, ownerName(b)));
  return [rect(box, { class: "host", click }, svg("title", {}, ownerName(b)))];
}

function showMarks() {
  const { lines, rest } = state.fabric && plan ? drawMarks(state.fabric, plan, viewport.scale) : { lines: [], rest: [] };
  const far = map.classList.toggle("far", largestName * viewport.scale < 6);
  map.style.setProperty("--largest-text", `${largestText / viewport.scale}px`);
  const behind = plan?.hostsDrawn && !far;
  cableLayer.replaceChildren(...(behind ? lines : []));
  typed("map-marks", SVGGElement).replaceChildren(...(behind ? [] : lines), ...rest);
  captionLayer.replaceChildren(...(plan?.captions ?? []).map(({ x, y, text, size, anchor }) =>
    svg("text", { x, y, class: "caption", "font-size": Math.min(size, largestText / viewport.scale), "text-anchor": anchor }, text)));
}

const selectedBox = () => state.fabric && plan && state.selection && locate(state.fabric, plan, state.selection.guid);

/**
 * Selects the nearest switch in a direction.
 * @type {(dx: number, dy: number) => void}
 */
function step(dx, dy) {
  const from = selectedBox();
  let [best, least] = ["", Infinity];
  for (const [guid, box] of plan?.switches ?? []) {
    const [x, y] = from ? [box.x - from.x, box.y - from.y] : [dx, dy];
    const ahead = x * dx + y * dy;
    const cost = ahead + 3 * Math.abs(x * dy - y * dx);
    if (ahead > 0 && cost < least) [best, least] = [guid, cost];
  }
  const next = state.fabric?.switches.get(best);
  if (!next) return;
  select(next.guid, next.name);
  byId("map-focus").textContent = next.name;
}

export function startMap() {
  const zoomIn = () => viewport.zoomBy(1.6, selectedBox());
  const zoomOut = () => viewport.zoomBy(1 / 1.6);
  const fit = () => viewport.zoomBy(0);
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => step(-1, 0), ArrowRight: () => step(1, 0), ArrowUp: () => step(0, -1), ArrowDown: () => step(0, 1),
    "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit, Escape: () => update({ selection: undefined }),
  };
  map.addEventListener("keydown", (event) => {
    const act = keys[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
  focusOnKey("m", map);
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("zoom-fit").addEventListener("click", fit);

  watch(["fabric"], layOut);
  watch(["tab", "loopTest"], () => {
    const verdicts = state.tab === "loop" ? state.loopTest?.cables : undefined;
    if (verdicts === verdictsShown) return;
    verdictsShown = verdicts;
    draw();
  });
  watch(["findings", "selection", "trace", "tab"], showMarks);
  watch(["selection"], () => {
    const box = selectedBox();
    if (box) viewport.reveal(box);
  });
}
