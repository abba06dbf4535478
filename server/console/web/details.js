// Describes the selected node and its ports, or with no selection the manager.

import { get } from "./api.js";
import { button, byId, facts, fill, html, link, note, row, setHidden, table } from "./dom.js";
import { farEnd, portKey, vertex } from "./fabric.js";
import { findingsAt } from "./findings.js";
import { newestOnly, select, state, update, watch } from "./state.js";
import { clock, nodeName, ownerName, reason, words } from "./text.js";
import { traceEnd } from "./trace.js";

/** @import {Finding} from "./findings.js" */
/** @import {FabricNode, Port} from "./types.js" */

const begin = newestOnly();

/** @type {string | undefined} The node whose details are shown. */
let shown;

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
    note("quiet", "Choose a switch or a host on the map. Press / to find one by name, or m to go to the map."));
}

/** @param {string} name */
const heading = (name) => html("h3", {}, name);

const back = () => button("Close", () => update({ selection: undefined }));

/** @param {Finding} finding */
const remark = ({ tone, title, detail }) => note(tone, detail ? `${title}: ${detail}` : title);

/** @param {string} guid */
const aboutNode = (guid) => findingsAt({ nodeGuid: guid, number: 0 });

/** @type {(node: FabricNode, port: Port, saidAbove: Finding[]) => HTMLElement} */
function portRow(node, port, saidAbove) {
  const at = { nodeGuid: node.guid, number: port.number };
  const cable = state.fabric?.byPort.get(portKey(at));
  const peer = port.peer ?? (cable && farEnd(cable, node.guid));
  const findings = findingsAt(at).filter((finding) => !saidAbove.includes(finding));
  const condition = port.state === "PORT_STATE_ACTIVE" ? `${port.width}x ${port.speed}` : words(port.state, "PORT_STATE_");
  return row([
    cable ? link(`Port ${port.number}`, () => select(node.guid, nodeName(node), port.number)) : `Port ${port.number}`,
    [peer && link(peer.name, () => select(peer.nodeGuid, ownerName(peer)), portKey(at)), ...findings.map(remark)],
    html("span", { class: "quiet" }, condition),
  ], { "aria-current": port.number === state.selection?.port });
}

/** @param {FabricNode} node */
function showNode(node) {
  const name = nodeName(node);
  const lids = node.ports.filter(({ lid }) => lid).map(({ lid, lmc }) => (lmc ? `${lid} to ${lid + 2 ** lmc - 1}` : lid));
  const findings = aboutNode(node.guid);
  fill(byId("node-facts"), heading(name), ...findings.map(remark),
    facts({ [words(node.type, "NODE_TYPE_")]: node.guid, LID: lids.join(", ") || "none" }),
    html("div", { class: "row" },
      button("Trace from here", () => traceEnd("source", node.guid, name)), button("Trace to here", () => traceEnd("destination", node.guid, name)), back()));
  fill(byId("port-rows"), table(["Cable", "Leads to", "Link"], node.ports.filter(({ number }) => number).map((port) => portRow(node, port, findings))));
  setHidden(byId("ports"), false);
}

/** @type {(selection: {guid: string, name: string}, tone: string, why: string) => void} */
function showNameOnly({ guid, name }, tone, why) {
  setHidden(byId("ports"), true);
  fill(byId("node-facts"), heading(name), ...aboutNode(guid).map(remark), note(tone, why), html("div", {}, back()));
}

async function showSelection() {
  const { selection, fabric } = state;
  const newest = begin();
  const another = shown !== selection?.guid;
  shown = selection?.guid;
  if (!selection) {
    setHidden(byId("ports"), true);
    return showManager();
  }
  const known = vertex(fabric, selection.guid);
  if (fabric?.switches.size && !known) return showNameOnly(selection, "bad", "It is not in the fabric now.");
  // At once, or a slow server would leave the last node's ports under this one's cable.
  if (another && known?.node) showNode(known.node);
  else if (another) showNameOnly(selection, "quiet", "Reading…");
  try {
    /** @type {FabricNode} */
    const node = await get(`nodes/${selection.guid}`);
    if (newest()) showNode(node);
  } catch (error) {
    if (newest()) showNameOnly(selection, "bad", reason(error));
  }
}

export function startDetails() {
  watch(["status"], showManager);
  watch(["selection", "generation", "fabric", "findings"], showSelection);
  watch(["selection"], () => byId("node").scrollTo(0, 0));
}
