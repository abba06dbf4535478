// Describes the selected node and its ports, or with no selection the manager.

import { get } from "./api.js";
import { button, byId, facts, fill, html, link, note, row, table } from "./dom.js";
import { farEnd, portKey, vertex } from "./fabric.js";
import { findingsOn } from "./findings.js";
import { newestOnly, select, state, update, watch } from "./state.js";
import { clock, nodeName, ownerName, reason, words } from "./text.js";
import { traceEnd } from "./trace.js";

/** @import {FabricNode, Port} from "./types.js" */

const begin = newestOnly();

function showManager() {
  const { status, selection } = state;
  if (selection || !status) return;
  const { lastSweep } = status;
  fill(byId("node-facts"), html("h3", {}, "This manager"),
    facts({
      Role: `${words(status.role, "ROLE_")}: ${status.roleReason}`,
      Host: status.self?.name,
      Others: status.otherManagers.map(({ name, role }) => `${name} (${words(role, "ROLE_").toLowerCase()})`).join(", "),
      Routing: status.routingEngine && `${status.routingEngine}: ${status.routingReason}`,
      "Last sweep": lastSweep && `${clock(lastSweep.startTime)}, ${lastSweep.cause}`,
      Generation: status.generation,
      Version: status.version,
    }),
    note("quiet", "Choose a switch or a host on the map, or press / to find one by name."));
}

/** @param {string} name */
const heading = (name) => html("h3", {}, name);

const back = () => button("Close", () => update({ selection: undefined }));

/** @type {(node: FabricNode, port: Port) => HTMLElement} */
function portRow(node, port) {
  const key = portKey({ nodeGuid: node.guid, number: port.number });
  const cable = state.fabric?.byPort.get(key);
  const peer = port.peer ?? (cable && farEnd(cable, node.guid));
  const finding = findingsOn(cable).at(0);
  const condition = port.state === "PORT_STATE_ACTIVE" ? `${port.width}x ${port.speed}` : words(port.state, "PORT_STATE_");
  return row([
    cable ? link(`Port ${port.number}`, () => select(node.guid, nodeName(node), port.number)) : `Port ${port.number}`,
    peer && link(peer.name, () => select(peer.nodeGuid, ownerName(peer)), key),
    html("span", { class: finding ? `toned ${finding.tone}` : "quiet", title: finding?.title }, condition),
  ], { "aria-current": port.number === state.selection?.port });
}

/** @param {FabricNode} node */
function showNode(node) {
  const name = nodeName(node);
  const lids = node.ports.filter(({ lid }) => lid).map(({ lid, lmc }) => (lmc ? `${lid} to ${lid + 2 ** lmc - 1}` : lid));
  fill(byId("node-facts"), heading(name),
    facts({ [words(node.type, "NODE_TYPE_")]: node.guid, LID: lids.join(", ") || "none" }),
    html("div", { class: "row" },
      button("Trace from here", () => traceEnd("source", node.guid, name)), button("Trace to here", () => traceEnd("destination", node.guid, name)), back()));
  fill(byId("port-rows"), table(["Cable", "Leads to", "Link"], node.ports.filter(({ number }) => number).map((port) => portRow(node, port))));
  byId("ports").hidden = false;
}

async function showSelection() {
  const { selection, fabric } = state;
  const newest = begin();
  /** @param {string} why */
  const showAbsent = (why) => {
    byId("ports").hidden = true;
    if (selection) fill(byId("node-facts"), heading(selection.name), note("bad", why), html("div", {}, back()));
    else showManager();
  };
  if (!selection || (fabric?.switches.size && !vertex(fabric, selection.guid))) return showAbsent("It is not in the fabric now.");
  try {
    /** @type {FabricNode} */
    const node = await get(`nodes/${selection.guid}`);
    if (newest()) showNode(node);
  } catch (error) {
    if (newest()) showAbsent(reason(error));
  }
}

export function startDetails() {
  watch(["status"], showManager);
  watch(["selection", "generation", "fabric", "findings"], showSelection);
  watch(["selection"], () => byId("node").scrollTo(0, 0));
}
