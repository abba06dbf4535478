// One node, present or lost: what it is, its ports, and a switch's forwarding table.

import { actionButton } from "../actions/dialog.js";
import { drain, forget } from "../actions/fabric.js";
import { portOf } from "../cabling.js";
import { html } from "../dom.js";
import { here, placeOf, there } from "../place.js";
import { drainsAt, problemsAt } from "../shown.js";
import { state } from "../state.js";
import { clock, typedName, words } from "../text.js";
import { badge, cells, facts, heading, link, list, nodeLink, portLink, row, severityTones, table, tabs, verdict } from "../widgets.js";
import { drainItem, drainTitle, problemItem } from "./findings.js";
import { drawForwarding } from "./forwarding.js";

/** @import {Child} from "../dom.js" */
/** @import {Shown} from "../shown.js" */
/** @import {FabricNode, Port} from "../types.js" */

const placesNamed = 4;

/** @param {FabricNode} node */
const isSwitch = (node) => node.type === "NODE_TYPE_SWITCH";

/** @param {Port} port */
export const speedOf = ({ width, speed }) => (speed ? `${width}x ${speed}` : "");

/** @param {Port} port */
const lidsOf = ({ lid, lmc }) => (lmc ? `${lid} to ${lid + 2 ** lmc - 1}` : String(lid));

/** @param {FabricNode} node */
function lastSeen({ lost, ports }) {
  const places = ports.flatMap(({ lastPeer }) => lastPeer ?? []);
  return lost && verdict("bad", `Lost at ${clock(lost.missedTime)}`, places.length > 0 && "It was last seen on ",
    ...places.slice(0, placesNamed).flatMap((port, i) => [i > 0 && ", ", portLink(port)]), places.length > placesNamed && ` and ${places.length - placesNamed} more`);
}

/** @type {(shown: Shown, node: FabricNode, port: Port) => HTMLElement} */
function portRow(shown, node, port) {
  const id = portOf(node, port.number);
  const far = port.peer ?? port.lastPeer;
  const badges = [
    ...problemsAt(shown, id).map(({ kind, severity }) => badge(severityTones[severity], words(kind))),
    ...drainsAt(shown, id).filter((other) => other.port.number || other.port.nodeGuid !== node.guid).map((other) => badge("drained", drainTitle(other))),
  ];
  const standing = port.state === "PORT_STATE_ACTIVE" ? speedOf(port)
    : port.lastPeer ? badge("bad", node.lost ? "Lost" : "Down")
      : far ? badge("warn", words(port.state, "PORT_STATE_")) : "";
  return cells([
    link(String(port.number), there(placeOf(id)), { class: "port", "aria-label": `Port ${port.number}` }),
    [far ? nodeLink(far) : html("span", { class: "quiet" }, "no link"), far && html("span", { class: "quiet" }, `/${far.number} `), ...badges],
    standing,
  ]);
}

/** @type {(shown: Shown, node: FabricNode) => Child[]} */
export function drawNode(shown, node) {
  const whole = portOf(node, 0);
  const ports = node.ports.filter(({ number }) => number > 0);
  const drains = drainsAt(shown, whole);
  const problems = problemsAt(shown, whole);
  const hasTable = isSwitch(node) && !node.lost;
  const showsTable = hasTable && state.place.tab === "table";
  return [
    heading(node.name),
    lastSeen(node),
    problems.length > 0 && list("problems", problems, problemItem),
    drains.length > 0 && list("drains", drains, drainItem),
    facts({
      Type: node.aggregationNode ? "A switch's aggregation node" : words(node.type, "NODE_TYPE_") + (node.tier ? `, tier ${node.tier}` : ""),
      GUID: html("code", {}, node.guid),
      Chassis: shown.cabling.byGuid.get(node.guid)?.chassis && html("code", {}, node.systemGuid || "unknown"),
      LID: node.ports.filter(({ lid }) => lid).map(lidsOf).join(", "),
      P_Keys: !isSwitch(node) && [...new Set(ports.flatMap(({ pkeys }) => pkeys))].join(" "),
    }),
    row(
      !drains.length && actionButton("Drain", drain(whole)),
      node.lost && actionButton("Forget", forget(whole, true)),
      !node.lost && link("Trace from", there({ view: "trace", from: typedName(node) }), { class: "button" }),
      !node.lost && link("Trace to", there({ view: "trace", to: typedName(node) }), { class: "button" }),
      link("Events", there({ view: "events", node: typedName(node) }), { class: "button" })),
    hasTable && tabs("Part of the switch", [
      ["Ports", here({ tab: undefined, filter: undefined, skip: undefined }), !showsTable], ["Forwarding table", here({ tab: "table" }), showsTable]]),
    showsTable ? drawForwarding(shown, node) : table("ports", ["Port", "Far end", "Link"], ports.map((port) => portRow(shown, node, port))),
  ];
}
