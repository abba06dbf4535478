// The fabric as its switches describe it. Hosts are known from the ports that they are cabled to.

import { compareNames, nodeName, ownerName } from "./text.js";

/** @import {FabricEvent, FabricNode, PortRef} from "./types.js" */

/**
 * @typedef {{a: PortRef, b: PortRef, downSince?: string}} Cable End `a` is on a switch.
 * @typedef {object} Vertex
 * @property {string} guid
 * @property {string} name
 * @property {Cable[]} cables Those that are down too, so that a cut does not rearrange the map.
 * @property {FabricNode} [node] A switch has one, and a host does not.
 * @typedef {object} Fabric
 * @property {Map<string, Vertex>} switches In order of name.
 * @property {Map<string, Vertex>} hosts
 * @property {Cable[]} cables
 * @property {Map<string, Cable>} byPort Each cable under both its ends.
 */

/** @param {{nodeGuid: string, number: number}} port */
export const portKey = (port) => `${port.nodeGuid}/${port.number}`;

/** @type {(cable: Cable, guid: string) => PortRef} */
export const farEnd = (cable, guid) => (cable.a.nodeGuid === guid ? cable.b : cable.a);

/** @type {(fabric: Fabric | undefined, guid: string) => Vertex | undefined} */
export const vertex = (fabric, guid) => fabric?.switches.get(guid) ?? fabric?.hosts.get(guid);

/**
 * @param {Iterable<FabricNode>} nodes The switches.
 * @param {FabricEvent[]} events Only they remember the cables that are down.
 * @returns {Fabric}
 */
export function buildFabric(nodes, events) {
  const switches = [...nodes].map((node) => ({ guid: node.guid, name: nodeName(node), cables: [], node }));
  switches.sort((a, b) => compareNames(a.name, b.name));
  /** @type {Fabric} */
  const fabric = { switches: new Map(switches.map((s) => [s.guid, s])), hosts: new Map(), cables: [], byPort: new Map() };
  for (const { guid, name, node } of switches) {
    for (const { number, peer } of node.ports) {
      if (peer) connect(fabric, { a: { nodeGuid: guid, number, name: `${name}/${number}` }, b: peer });
    }
  }
  for (const { kind, port, peer, createTime } of events.toReversed()) {
    if (kind !== "link_down" || !port || !peer) continue;
    const [a, b] = fabric.switches.has(port.nodeGuid) ? [port, peer] : [peer, port];
    if (fabric.switches.has(a.nodeGuid)) connect(fabric, { a, b, downSince: createTime });
  }
  return fabric;
}

/**
 * Adds a cable, unless either port already has one.
 * @param {Fabric} fabric
 * @param {Cable} cable
 */
function connect(fabric, cable) {
  const { a, b } = cable;
  if (fabric.byPort.has(portKey(a)) || fabric.byPort.has(portKey(b))) return;
  fabric.byPort.set(portKey(a), cable).set(portKey(b), cable);
  fabric.cables.push(cable);
  if (!cable.downSince && !vertex(fabric, b.nodeGuid)) fabric.hosts.set(b.nodeGuid, { guid: b.nodeGuid, name: ownerName(b), cables: [] });
  for (const guid of new Set([a.nodeGuid, b.nodeGuid])) vertex(fabric, guid)?.cables.push(cable);
}
