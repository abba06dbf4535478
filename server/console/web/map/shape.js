// Groups the switches for drawing: pods and chassis in a tree, whose tiers the API gives, and cliques in anything else.

import { farEnd } from "../cabling.js";

/** @import {Cabling} from "../cabling.js" */
/** @typedef {Map<string, Set<string>>} Graph The switches next to each switch, in order of name. */
/**
 * @typedef {object} Tree
 * @property {string[][]} tiers Leaves first, as in the other two.
 * @property {string[][][]} chassis Each has every tier, of which some may be empty.
 * @property {string[]} cores The top tier, less what is in a chassis.
 * @property {string[][][]} pods All the other switches. Each has every tier but the top.
 */

/** @type {(graph: Graph, guid: string) => string[]} */
const around = (graph, guid) => [...(graph.get(guid) ?? [])];

/** @type {(cabling: Cabling) => Graph} */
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

/**
 * @param {Cabling} cabling
 * @param {Graph} graph
 * @returns {Tree | undefined} Undefined unless most cables run between tiers.
 */
export function findTree({ switches }, graph) {
  /** @param {string} guid */
  const tierOf = (guid) => switches.get(guid)?.tier ?? 1;
  const all = [...graph.keys()];
  const levels = [...new Set(all.map(tierOf))].sort((a, b) => a - b);
  const level = all.flatMap((guid) => around(graph, guid).map((peer) => tierOf(guid) === tierOf(peer)));
  if (levels.length === 1 || level.filter(Boolean).length > level.length / 3) return undefined;

  /** @param {string[]} members */
  const inTiers = (members) => levels.map((tier) => members.filter((guid) => tierOf(guid) === tier));
  const bySystem = Map.groupBy(all, (guid) => switches.get(guid)?.chassis);
  const loose = bySystem.get(undefined) ?? [];
  const chassis = [...bySystem].flatMap(([system, chips]) => (system ? [inTiers(chips)] : []));
  const below = loose.filter((guid) => tierOf(guid) !== levels.at(-1));
  const joined = components(below, (guid) => around(graph, guid));
  const groups = [...joined.filter((pod) => pod.length > 1), joined.filter((pod) => pod.length === 1).flat()];
  const pods = groups.filter((pod) => pod.length).map((pod) => inTiers(pod).slice(0, -1));
  const tiers = inTiers(loose).map((tier, h) => (h < levels.length - 1 ? pods.flatMap((pod) => pod[h]) : tier));
  return { tiers: tiers.map((tier, h) => [...chassis.flatMap((one) => one[h]), ...tier]), chassis, cores: tiers[levels.length - 1], pods };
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
