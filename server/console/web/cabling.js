// The nodes and links of the API's map, lost ones included, indexed for drawing.

import { compareNames } from "./text.js";

/** @import {FabricMap, MapNode, PortId, PortRef} from "./types.js" */

/**
 * @typedef {{index: number, a: PortRef, b: PortRef}} Cable End `a` is on a switch, if either is.
 * @typedef {MapNode & {cables: Cable[], atPort: (Cable | undefined)[]}} Vertex
 * @typedef {object} Cabling
 * @property {Vertex[]} nodes In the API's order.
 * @property {Cable[]} cables Likewise.
 * @property {Map<string, Vertex>} byGuid
 * @property {Map<string, Vertex>} switches In order of name.
 */

/**
 * The API takes this as a port's name.
 * @param {PortId} port
 */
export const portKey = (port) => `${port.nodeGuid}/${port.number}`;

/** @type {(cabling: Cabling, port: PortId) => Cable | undefined} */
export const cableAt = (cabling, port) => cabling.byGuid.get(port.nodeGuid)?.atPort[port.number];

/** @type {(cable: Cable, guid: string) => PortRef} */
export const farEnd = (cable, guid) => (cable.a.nodeGuid === guid ? cable.b : cable.a);

/** @type {(map: FabricMap) => Cabling} */
export function buildCabling(map) {
  /** @type {Vertex[]} */
  const nodes = map.nodes.map(({ guid, name, tier, chassis, aggregationNode }) => ({ guid, name, tier, chassis, aggregationNode, cables: [], atPort: [] }));
  const switches = nodes.filter(({ tier }) => tier > 0).sort((a, b) => compareNames(a.name, b.name));
  /** @type {Cabling} */
  const cabling = { nodes, cables: [], byGuid: byGuid(nodes), switches: byGuid(switches) };
  for (let i = 0; i < map.links.length; i += 4) {
    const [near, far] = [nodes[map.links[i]], nodes[map.links[i + 2]]];
    const cable = { index: i / 4, a: portOf(near, map.links[i + 1]), b: portOf(far, map.links[i + 3]) };
    cabling.cables.push(cable);
    near.atPort[cable.a.number] = cable;
    far.atPort[cable.b.number] = cable;
    near.cables.push(cable);
    if (far !== near) far.cables.push(cable);
  }
  return cabling;
}

/** @param {Vertex[]} nodes */
const byGuid = (nodes) => new Map(nodes.map((node) => [node.guid, node]));

/** @type {(node: {guid: string, name: string}, number: number) => PortRef} */
export const portOf = ({ guid, name }, number) => ({ nodeGuid: guid, number, name: `${name}/${number}` });
