// The fabric at one moment: its cabling, what it has lost, its problems and its drains.

import { call, callAll } from "./api.js";
import { buildCabling, cableAt } from "./cabling.js";

/** @import {Cable, Cabling} from "./cabling.js" */
/** @import {Drain, FabricMap, PortId, Problem, Status} from "./types.js" */

/**
 * @typedef {object} Shown
 * @property {string} [at] Undefined for the present.
 * @property {string} version Changes whenever a read of that moment could.
 * @property {string} asOf The present's version when it was read.
 * @property {Status} status
 * @property {FabricMap} map
 * @property {Cabling} cabling The same object until something is recabled or renamed.
 * @property {Set<string>} lostNodes
 * @property {Set<Cable>} lostCables
 * @property {Drain[]} drains
 */

/**
 * Reads a moment, unless the status shows that the last reading still holds.
 * @type {(now: Status, at: string | undefined, last: Shown | undefined, signal: AbortSignal) => Promise<Shown>}
 */
export async function readShown(now, at, last, signal) {
  const asOf = [now.generation, now.snapshotTime, now.intentRevision].join();
  if (last?.asOf === asOf && last.at === at) return at ? last : { ...last, status: now };
  /** @type {Status} */
  const status = at ? await call("status", { query: { at }, signal }) : now;
  /** @type {[FabricMap, {drains: Drain[]}]} */
  const [map, { drains }] = await Promise.all([
    call("map", { query: { at, knownTag: last?.map.tag }, signal }),
    callAll("drains", "drains", { query: { at }, signal }),
  ]);
  const cabling = last?.map.tag === map.tag ? last.cabling : buildCabling(map);
  if (cabling !== last?.cabling) await new Promise((resolve) => setTimeout(resolve)); // so that the page can answer before it is laid out
  return {
    at, version: at ? status.generation : asOf, asOf, status, map, cabling, drains,
    lostNodes: new Set(map.lostNodes.map((i) => cabling.nodes[i].guid)),
    lostCables: new Set(map.lostLinks.map((i) => cabling.cables[i])),
  };
}

/**
 * A port and the other end of its link. Port 0 stands for a whole node.
 * @type {(shown: Shown, port: PortId) => PortId[]}
 */
function ends({ cabling }, port) {
  const cable = cableAt(cabling, port);
  return cable ? [cable.a, cable.b] : [port];
}

/** @type {(a: PortId | undefined, b: PortId) => boolean} */
const same = (a, b) => a?.nodeGuid === b.nodeGuid && a.number === b.number;

/** @type {(shown: Shown, port: PortId) => Problem[]} */
export const problemsAt = (shown, port) =>
  shown.status.problems.filter((problem) => ends(shown, port).some((end) => same(problem.port, end) || same(problem.peer, end)));

/**
 * The drains of a link, and of the switch at either end.
 * @type {(shown: Shown, port: PortId) => Drain[]}
 */
export const drainsAt = (shown, port) =>
  shown.drains.filter((drain) => ends(shown, port).some((end) => same(drain.port, end) || same(drain.port, { ...end, number: 0 })));
