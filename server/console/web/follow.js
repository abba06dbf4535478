// Keeps the state current. It polls: a stream would hold one of the browser's six connections for each open tab.

import { Refusal, get, list } from "./api.js";
import { buildFabric } from "./fabric.js";
import { keep, state, update } from "./state.js";
import { clock, reason } from "./text.js";

/** @import {Drain, EventPage, FabricEvent, FabricNode, LoopTest, Status} from "./types.js" */

const interval = 1000;
const eventsKept = 5000;
/** With more changed switches than this, one list is cheaper than a request for each. */
const mostRefetched = 40;
/** A larger test's cables are fetched only when one fails, and at the end. */
const liveVerdicts = 2000;
const cablingEvents = new Set(["link_up", "link_down", "description_changed", "lid_changed", "node_vanished"]);
/** A server that has restarted discovers the fabric, and has forgotten its last test. */
const loopTestEvents = new Set(["loop_test_started", "loop_test_ended", "fabric_discovered"]);

/** @type {Map<string, FabricNode> | undefined} Undefined when everything must be read again. */
let switches;
/** When the state was last current. */
let heard = 0;
let hurried = false;
let wake = () => {};

/** Polls without waiting, after a change that this page made. */
export function hurry() {
  hurried = true;
  wake();
}

export async function follow() {
  for (;;) {
    hurried = false;
    try {
      await poll();
      update({ lost: undefined });
    } catch (error) {
      switches = undefined;
      update({ lost: explain(error) + (heard ? ` This is the fabric as of ${clock(heard)}.` : "") });
    }
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(wake, hurried ? 0 : interval);
    });
  }
}

/** @param {unknown} error */
function explain(error) {
  if (!(error instanceof Refusal)) return "The server is not answering. The console keeps trying.";
  return error.status === 401 ? "This server needs a token: choose Token." : `The server refuses: ${reason(error)}.`;
}

async function poll() {
  /** @type {Status} */
  const status = await get("status");
  if (Number(status.generation) < Number(state.generation)) switches = undefined;
  const { events, fresh } = await readEvents(status);
  const first = !switches;
  const fabric = Number(status.generation) > 0 ? await readFabric(status, events, fresh) : undefined;
  /** @type {Drain[]} After the fabric, so that a cable that was disabled is never taken for one that failed. */
  const drains = await list("drains", "drains");
  heard = Date.now();
  update({ status: keep(state.status, status), generation: status.generation, events, fabric, drains: keep(state.drains, drains) });
  const testing = state.loopTest?.state === "LOOP_TEST_STATE_RUNNING" || state.loopTest?.lingering;
  if (first || testing || fresh.some(({ kind }) => loopTestEvents.has(kind))) await readLoopTest();
}

/**
 * Reads the events up to the status's generation. Later ones wait for the next poll.
 * @param {Status} status
 */
async function readEvents(status) {
  let known = switches ? state.events : [];
  const after = Number(known.at(-1)?.sequence ?? 0);
  /** @type {EventPage} */
  let page = await get("events", { after, pageSize: switches ? eventsKept : 1 });
  const last = Number(page.lastSequence);
  if (!switches || last < after || last > after + eventsKept) {
    [switches, known] = [undefined, []];
    page = await get("events", { tail: eventsKept, pageSize: eventsKept });
  }
  const early = page.events.findIndex((event) => Number(event.generation) > Number(status.generation));
  const fresh = early < 0 ? page.events : page.events.slice(0, early);
  return { fresh, events: fresh.length ? [...known, ...fresh].slice(-eventsKept) : known };
}

/**
 * Fetches only the switches that the fresh events name, and all of them if that does not give the status's counts.
 * @param {Status} status
 * @param {FabricEvent[]} events
 * @param {FabricEvent[]} fresh
 */
async function readFabric(status, events, fresh) {
  const changed = changedSwitches(fresh);
  if (switches && state.fabric && changed) {
    if (!changed.size && status.generation === state.generation) return state.fabric;
    /** @type {FabricNode[]} */
    const nodes = await Promise.all([...changed].map((guid) => get(`nodes/${guid}`))).catch(() => []);
    for (const node of nodes) switches.set(node.guid, node);
    const fabric = changed.size ? buildFabric(switches.values(), events) : state.fabric;
    const links = fabric.cables.filter((cable) => !cable.downSince).length;
    if (nodes.length === changed.size && switches.size === status.summary?.switches && links === status.summary.links) return fabric;
  }
  /** @type {FabricNode[]} */
  const nodes = await list("nodes", "nodes", { type: "NODE_TYPE_SWITCH" });
  switches = new Map(nodes.map((node) => [node.guid, node]));
  return buildFabric(nodes, events);
}

/**
 * @param {FabricEvent[]} fresh
 * @returns {Set<string> | undefined} Undefined if all must be fetched.
 */
function changedSwitches(fresh) {
  const changed = new Set();
  for (const { kind, port, peer } of fresh) {
    if (kind === "fabric_discovered" || (kind === "node_vanished" && port && switches?.has(port.nodeGuid))) return undefined;
    if (!cablingEvents.has(kind)) continue;
    for (const guid of [port?.nodeGuid ?? "", peer?.nodeGuid ?? ""]) {
      if (switches?.has(guid)) changed.add(guid);
      for (const cable of state.fabric?.hosts.get(guid)?.cables ?? []) changed.add(cable.a.nodeGuid);
    }
  }
  return changed.size <= mostRefetched ? changed : undefined;
}

async function readLoopTest() {
  /** @type {LoopTest} */
  const test = await get("loop-test", { pageSize: 1 });
  /** @param {LoopTest} t */
  const stage = (t) => [t.startTime, t.state, t.failedCount, t.cableCount <= liveVerdicts && t.passedCount].join();
  const old = state.loopTest;
  const cables = old && stage(old) === stage(test) ? old.cables : await list("loop-test", "cables");
  update({ loopTest: { ...test, cables } });
}
