// Finds the structure of a fabric from its cables: tiers and pods in a tree, and groups in anything else.

import { farEnd } from "./fabric.js";

/** @import {Fabric} from "./fabric.js" */
/** @typedef {Map<string, Set<string>>} Graph The switches next to each switch, in order of name. */
/** @typedef {{tiers: string[][], pods: string[][][]}} Tree Leaves first. A pod has every tier but the top. */

const mostTiers = 5;

/** @type {(graph: Graph, guid: string) => string[]} */
const around = (graph, guid) => [...(graph.get(guid) ?? [])];

/** @type {(fabric: Fabric) => Graph} */
export const switchGraph = ({ switches }) =>
  new Map([...switches].map(([guid, { cables }]) =>
    [guid, new Set(cables.map((cable) => farEnd(cable, guid).nodeGuid).filter((peer) => peer !== guid && switches.has(peer)))]));

/**
 * Splits switches into connected sets, and keeps their order.
 * @param {string[]} members
 * @param {(guid: string) => string[]} next
 */
function components(members, next) {
  const unseen = new Set(members);
  const order = new Map(members.map((guid, i) => [guid, i]));
  const found = [];
  for (const first of members) {
    if (!unseen.delete(first)) continue;
    const component = [first];
    for (const guid of component) component.push(...next(guid).filter((peer) => unseen.delete(peer)));
    found.push(component.sort((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0)));
  }
  return found;
}

/** @type {(graph: Graph, leaves: string[]) => Map<string, number>} */
function heights(graph, leaves) {
  const height = new Map(leaves.map((guid) => [guid, 0]));
  for (const [guid, h] of height) {
    for (const peer of around(graph, guid)) if (!height.has(peer)) height.set(peer, h + 1);
  }
  return height;
}

/**
 * A spine may carry a few hosts or an aggregation node, so a leaf is a switch with many hosts, or one that is cabled like such a switch.
 * @type {(fabric: Fabric, graph: Graph) => string[]}
 */
function findLeaves(fabric, graph) {
  const hosts = new Map([...fabric.switches].map(([guid, { cables }]) => [guid, cables.filter(({ b }) => fabric.hosts.has(b.nodeGuid)).length]));
  const most = Math.max(...hosts.values());
  const full = [...graph.keys()].filter((guid) => (hosts.get(guid) ?? 0) > most / 4);
  const height = heights(graph, full);
  /** @param {string} guid */
  const cabledLikeALeaf = (guid) => {
    const peers = around(graph, guid);
    const siblings = around(graph, peers[0]).filter((sibling) => height.get(sibling) === 0);
    return siblings.some((leaf) => peers.filter((peer) => graph.get(leaf)?.has(peer)).length > peers.length / 2);
  };
  return [...full, ...[...graph.keys()].filter((guid) => height.get(guid) === 2 && cabledLikeALeaf(guid))];
}

/**
 * @param {Fabric} fabric
 * @param {Graph} graph
 * @returns {Tree | undefined} Undefined unless most cables run between tiers.
 */
export function findTree(fabric, graph) {
  const height = heights(graph, findLeaves(fabric, graph));
  const all = [...graph.keys()];
  const top = Math.max(0, ...height.values());
  const pairs = all.flatMap((guid) => around(graph, guid).map((peer) => height.get(guid) === height.get(peer)));
  if (top === 0 || top >= mostTiers || pairs.filter(Boolean).length > pairs.length / 3) return undefined;

  /** @type {(members: string[], count: number) => string[][]} */
  const inTiers = (members, count) => Array.from({ length: count }, (_, h) => members.filter((guid) => (height.get(guid) ?? 0) === h));
  const below = all.filter((guid) => height.get(guid) !== top);
  const pods = (top > 1 ? components(below, (guid) => around(graph, guid)) : [below]).map((pod) => inTiers(pod, top));
  const tiers = inTiers(all, top + 1).map((tier, h) => (h < top ? pods.flatMap((pod) => pod[h]) : tier));
  return { tiers, pods };
}

/**
 * Finds a dragonfly's groups: sets of switches in which each is cabled to all the others.
 * @type {(graph: Graph) => string[][] | undefined}
 */
export function findGroups(graph) {
  const order = new Map([...graph.keys()].map((guid, i) => [guid, i]));
  const free = new Set(graph.keys());
  const groups = [];
  for (const first of free) {
    const peers = around(graph, first).filter((peer) => free.has(peer));
    /** @param {string} guid */
    const shared = (guid) => peers.filter((peer) => graph.get(guid)?.has(peer)).length;
    const group = [first];
    for (const peer of peers.toSorted((a, b) => shared(b) - shared(a) || (order.get(a) ?? 0) - (order.get(b) ?? 0))) {
      if (group.every((member) => graph.get(member)?.has(peer))) group.push(peer);
    }
    for (const member of group) free.delete(member);
    groups.push(group);
  }
  return groups.filter((group) => group.length > 3).flat().length > graph.size * 0.75 ? groups : undefined;
}

/**
 * Finds the steps through the order of names that many cables take. In a torus named by its coordinates they are the
 * sizes of a row and of a plane.
 * @param {Graph} graph
 */
export function findStrides(graph) {
  const order = new Map([...graph.keys()].map((guid, i) => [guid, i]));
  /** @type {Map<number, number>} */
  const cables = new Map();
  for (const [guid, i] of order) {
    for (const step of around(graph, guid).map((peer) => (order.get(peer) ?? 0) - i)) cables.set(step, (cables.get(step) ?? 0) + 1);
  }
  return [...cables].filter(([step, n]) => step > 1 && graph.size % step === 0 && n >= graph.size * 0.45).map(([step]) => step).sort((a, b) => a - b);
}
