// One port and its link: how it stands, what can be done about it, what it counted, and whose routes cross it.

import { command } from "../actions/command.js";
import { actionButton } from "../actions/dialog.js";
import { drain, forget } from "../actions/fabric.js";
import { portKey, portOf } from "../cabling.js";
import { html } from "../dom.js";
import { here, there } from "../place.js";
import { read } from "../reads.js";
import { drainsAt, problemsAt } from "../shown.js";
import { asOperator } from "../sign-in.js";
import { state } from "../state.js";
import { count, figure, number, shortName, typedName, words } from "../text.js";
import { awaited, badge, button, facts, heading, link, list, note, portLink, remark, row, section, tabs } from "../widgets.js";
import { drawCounters } from "./counters.js";
import { drainItem, problemItem } from "./findings.js";
import { speedOf } from "./node.js";

/** @import {Child} from "../dom.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {Crossing, FabricNode, Port, PortRef} from "../types.js" */

/** The problems of a link that is up, which forgetting clears. */
const forgettable = new Set(["link_errors", "loop_test_failed"]);

/** @type {(node: FabricNode, port: Port) => HTMLElement} */
function standing(node, port) {
  const [tone, text] = node.lost ? ["bad", "Out of reach"]
    : port.peer ? [port.state === "PORT_STATE_ACTIVE" ? "good" : "warn", words(port.state, "PORT_STATE_")]
      : port.lastPeer ? ["bad", "Down"] : ["plain", "No link"];
  return html("p", { id: "link-state" }, badge(tone, text), port.peer && port.rate > 0 && ` ${speedOf(port)}, ${figure(port.rate)} Gb/s`,
    port.peer && port.mtu > 0 && `, MTU ${number(port.mtu)}, ${count(port.virtualLanes, "data VL")}`);
}

/** @param {string} hosts A long list is folded away. */
const hostlist = (hosts) => (hosts.length > 160 ? html("details", {}, html("summary", {}, `${hosts.slice(0, 28)}…`), hosts) : hosts);

/** @type {(shown: Shown, port: PortRef) => HTMLElement} */
function crossings({ at }, port) {
  /** @type {Reply<{directions: Crossing[]}>} */
  const reply = read("crossings", { at, port: portKey(port) });
  return awaited(reply, ({ directions }) => directions.map(({ port: exit, routeCount, sources, destinations }) =>
    section(`Out of ${exit.name}`, facts({ Routes: number(Number(routeCount)), From: hostlist(sources), To: hostlist(destinations) }))));
}

/**
 * The link's state says what came of a fault. All that the reply shows is that it was asked for.
 * @param {PortRef} port
 */
const faults = (port) => html("div", { class: "stack simulator", role: "group", "aria-label": "Simulator" },
  row(html("span", { class: "quiet grow" }, "Simulator"), ...["Unplug", "Replug", "Slow", "Corrupt", "Mend"].map((verb) => button(verb, () => asOperator(() =>
    command("simulator:changeCable", { port: portKey(port), action: `CABLE_ACTION_${verb.toUpperCase()}` },
      { waiting: "Asking…", done: `the simulator was asked to ${verb.toLowerCase()} it.` })), { class: "small" }))),
  remark());

/** @type {(shown: Shown, node: FabricNode, portNumber: number) => Child[]} */
export function drawLink(shown, node, portNumber) {
  const near = portOf(node, portNumber);
  const port = node.ports.find((other) => other.number === portNumber);
  if (!port) return [heading(near.name), note("quiet", "The node has no such port.")];
  const far = port.peer ?? port.lastPeer;
  const [problems, drains] = [problemsAt(shown, near), drainsAt(shown, near)];
  const showsRoutes = state.place.tab === "routes" && Boolean(port.peer);
  return [
    heading(shortName(near.name), far && html("span", { class: "quiet" }, " to "), far && portLink(far)),
    standing(node, port),
    problems.length > 0 && list("problems", problems, problemItem),
    drains.length > 0 && list("drains", drains, drainItem),
    row(
      far && !drains.some((other) => other.port.number) && actionButton("Drain", drain(near)),
      port.lastPeer ? actionButton("Forget", forget(near, true)) : problems.some(({ kind }) => forgettable.has(kind)) && actionButton("Forget errors", forget(near, false)),
      link("Events", there({ view: "events", node: `${typedName(node)}/${portNumber}` }), { class: "button" })),
    shown.status.simulated && !shown.at && faults(near),
    port.peer && tabs("Part of the link", [["Counters", here({ tab: undefined }), !showsRoutes], ["Routes across it", here({ tab: "routes" }), showsRoutes]]),
    far && (showsRoutes ? crossings(shown, near) : drawCounters(shown, near, far)),
  ];
}
