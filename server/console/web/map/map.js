// Draws the fabric, and lets the mouse and the keyboard choose from it.

import { portKey } from "../cabling.js";
import { byId, patch, svg, typed } from "../dom.js";
import { go, there } from "../place.js";
import { state } from "../state.js";
import { ownerName, shortName } from "../text.js";
import { currentView } from "../views/index.js";
import { button } from "../widgets.js";
import { colourChoice, colouring, legend } from "./colours.js";
import { drawMarks, locate, rect } from "./marks.js";
import { planMesh } from "./plan-mesh.js";
import { planTree } from "./plan-tree.js";
import { enclose } from "./plan.js";
import { findTree, switchGraph } from "./shape.js";
import { Viewport } from "./viewport.js";

/** @import {Cable, Cabling} from "../cabling.js" */
/** @import {Shown} from "../shown.js" */
/** @import {Colouring} from "./colours.js" */
/** @import {Mark} from "./marks.js" */
/** @import {Box, Plan} from "./plan.js" */

/** @typedef {{element: SVGElement, kind: string, cables: Cable[], guid?: string}} Piece Something drawn, and the cables that colour it. */

const map = typed("map", SVGSVGElement);
const viewport = new Viewport(map, showMarks);
/** Single cables pass behind the switches, unless those are packed close or too small to show a name. */
const cableLayer = svg("g");
const captionLayer = svg("g");
/** In pixels, however close the view. */
const largestText = 13;

/**
 * What is on the screen. The largest fabrics have thousands of pieces, so they are made only when the cabling changes,
 * and painted only when their losses or colours do.
 * @type {{cabling?: Cabling, plan?: Plan, pieces: Piece[], largestName: number, paintedBy: unknown[], marks: Mark[], revealed?: string}}
 */
const drawn = { pieces: [], largestName: 0, paintedBy: [], marks: [] };

/** @param {Cabling} cabling */
function layOut(cabling) {
  const base = typed("map-base", SVGGElement);
  Object.assign(drawn, { cabling, plan: undefined, pieces: [], largestName: 0, paintedBy: [] });
  if (!cabling.switches.size) {
    base.replaceChildren(svg("text", { class: "caption", "text-anchor": "middle" }, "No switch is known."));
    return viewport.frame({ x: 0, y: 0, w: 400, h: 200 });
  }
  const graph = switchGraph(cabling);
  const tree = findTree(cabling, graph);
  const plan = tree ? planTree(cabling, tree) : planMesh(cabling, graph);
  drawn.plan = plan;
  const layers = [
    layer(plan.areas.map((area) => rect(area, { class: "area" }))),
    layer(plan.bundles.map(({ path, width, opacity, cables }) => piece("bundle", cables, svg("path", { d: path, "stroke-width": width, "stroke-opacity": opacity })))),
    cableLayer,
    captionLayer,
    layer([...plan.switches].flatMap(([guid, box]) => drawSwitch(cabling, plan, guid, box))),
    layer(plan.hostsDrawn ? cabling.cables.flatMap((cable) => drawHost(cable, plan.hosts.get(portKey(cable.a)))) : []),
  ];
  const captions = plan.captions.map(({ x, y, anchor }) => (anchor === "end" ? { x: x - 28, y, w: 56, h: 0 } : { x, y, w: 0, h: 0 }));
  viewport.frame(enclose([...plan.switches.values(), ...plan.hosts.values(), ...plan.areas, ...captions], 22));
  base.replaceChildren(...layers); // last, when names too small to read are hidden and so cost no layout
}

/** @param {SVGElement[]} children Too many, on a large fabric, to pass as arguments. */
function layer(children) {
  const group = svg("g");
  for (const child of children) group.append(child);
  return group;
}

/** @type {(kind: string, cables: Cable[], element: SVGElement, guid?: string) => SVGElement} */
function piece(kind, cables, element, guid) {
  drawn.pieces.push({ kind, cables, element, guid });
  return element;
}

/** @type {(cabling: Cabling, plan: Plan, guid: string, box: Box) => SVGElement[]} */
function drawSwitch(cabling, plan, guid, box) {
  const { name = guid, cables = [] } = cabling.switches.get(guid) ?? {};
  const text = shortName(name).replace(/^(.{9}).{5,}(.{9})$/u, "$1…$2");
  const size = Math.min(Math.min(box.w, box.h) * 0.6, (Math.max(box.w, box.h) * 1.5) / text.length);
  drawn.largestName = Math.max(drawn.largestName, size);
  const label = svg("text", { class: "name", transform: `translate(${box.x} ${box.y}) rotate(${box.h > box.w ? -90 : 0})` }, text);
  label.style.fontSize = `min(${size}px, var(--largest-text))`;
  const shape = rect(box, { click: () => go(there({ node: guid })) }, svg("title", {}, name));
  return [piece("switch", plan.hostsDrawn ? [] : cables, shape, guid), label]; // where links have no lines, their switches show their colours
}

/** @type {(cable: Cable, box: Box | undefined) => SVGElement[]} */
function drawHost(cable, box) {
  if (!box) return [];
  return [piece("host", [cable], rect(box, { click: () => go(there({ node: cable.b.nodeGuid })) }, svg("title", {}, ownerName(cable.b))))];
}

/** @type {(shown: Shown, colours: Colouring) => void} */
function paint({ lostNodes, lostCables }, colours) {
  if (drawn.paintedBy[0] === lostCables && drawn.paintedBy[1] === colours.source) return;
  drawn.paintedBy = [lostCables, colours.source];
  const toneOf = colours.toneOf?.();
  for (const { element, kind, cables, guid } of drawn.pieces) {
    const lost = guid ? lostNodes.has(guid) : cables.length > 0 && cables.every((cable) => lostCables.has(cable));
    const classes = `${kind} ${lost ? "lost" : (cables.length && toneOf?.(cables)) || ""}`;
    if (element.getAttribute("class") !== classes) element.setAttribute("class", classes);
  }
}

function showMarks() {
  const { plan, marks, largestName } = drawn;
  const { shown } = state;
  const { lines, rest } = shown && plan && shown.cabling === drawn.cabling ? drawMarks(shown, plan, marks, viewport) : { lines: [], rest: [] };
  const far = map.classList.toggle("far", largestName * viewport.scale < 6);
  map.style.setProperty("--largest-text", `${largestText / viewport.scale}px`);
  const behind = plan?.hostsDrawn && !far;
  patch(cableLayer, ...(behind ? lines : []));
  patch(typed("map-marks", SVGGElement), ...(behind ? [] : lines), ...rest);
  patch(captionLayer, ...(plan?.captions ?? []).map(({ x, y, text, size, anchor }) =>
    svg("text", { x, y, class: "caption", "font-size": Math.min(size, largestText / viewport.scale), "text-anchor": anchor }, text)));
}

const selection = () => drawn.marks.find(({ selected }) => selected)?.port;

function selectedBox() {
  const port = selection();
  return port && drawn.cabling && drawn.plan && locate(drawn.cabling, drawn.plan, port.nodeGuid);
}

/**
 * Selects the nearest switch in a direction.
 * @type {(dx: number, dy: number) => void}
 */
function step(dx, dy) {
  const from = selectedBox();
  let [best, least] = ["", Infinity];
  for (const [guid, box] of drawn.plan?.switches ?? []) {
    const [x, y] = from ? [box.x - from.x, box.y - from.y] : [dx, dy];
    const ahead = x * dx + y * dy;
    const cost = ahead + 3 * Math.abs(x * dy - y * dx);
    if (ahead > 0 && cost < least) [best, least] = [guid, cost];
  }
  const next = drawn.cabling?.switches.get(best);
  if (!next) return;
  go(there({ node: next.guid }), { replace: Boolean(from) });
  byId("map-focus").textContent = next.name;
}

const zoomIn = () => viewport.zoomBy(1.6, selectedBox());
const zoomOut = () => viewport.zoomBy(1 / 1.6);
const fit = () => viewport.zoomBy(0);

export function drawMap() {
  const { shown } = state;
  const view = currentView();
  if (!shown || view.wide) return;
  const colours = colouring(shown, view.verdicts?.());
  drawn.marks = view.marks?.(shown) ?? [];
  patch(byId("map-head"), ...(view.verdicts ? [] : colourChoice()));
  patch(byId("map-foot"), legend(colours),
    button("−", zoomOut, { class: "small", "aria-label": "Zoom out" }), button("+", zoomIn, { class: "small", "aria-label": "Zoom in" }), button("Fit", fit, { class: "small" }));
  if (shown.cabling !== drawn.cabling) layOut(shown.cabling);
  paint(shown, colours);
  showMarks();
  const [port, box] = [selection(), selectedBox()];
  if (port && box && drawn.revealed !== portKey(port)) viewport.reveal(box);
  drawn.revealed = port && portKey(port);
}

export function startMap() {
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => step(-1, 0), ArrowRight: () => step(1, 0), ArrowUp: () => step(0, -1), ArrowDown: () => step(0, 1),
    "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit, Escape: () => go(there({})), Enter: () => byId("panel").focus(),
  };
  map.addEventListener("keydown", (event) => {
    const act = keys[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
