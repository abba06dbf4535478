// Keeps the state current. It polls: a stream would hold one of the browser's six connections for each open tab.

import { Refusal, call, refusedWith } from "./api.js";
import { readShown } from "./shown.js";
import { state, update } from "./state.js";
import { clock, reason, sentence } from "./text.js";

/** @import {Status} from "./types.js" */

const interval = 1000;
/** A poll that takes longer than this leaves the page marked as not live, until it ends. */
const patience = 5000;
const timeout = 30_000;

/** @type {(() => void)[]} Those who wait for a poll that has not begun. */
let waiting = [];
let wake = () => {};

/**
 * Polls at once, and resolves when that poll has ended.
 * @returns {Promise<void>}
 */
export function refresh() {
  return new Promise((resolve) => {
    waiting.push(resolve);
    wake();
  });
}

export async function follow() {
  addEventListener("placechange", () => state.place.at !== state.shown?.at && refresh());
  for (;;) {
    const served = waiting;
    waiting = [];
    const slow = setTimeout(() => update({ outage: state.outage ?? { message: "The server is slow to answer." } }), patience);
    await poll(AbortSignal.timeout(timeout)).catch(fail);
    clearTimeout(slow);
    for (const resolve of served) resolve();
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(wake, waiting.length ? 0 : interval);
    });
  }
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  /** @type {Status} */
  const now = await call("status", { signal });
  const { at } = state.place;
  let [shown, unkept] = [state.shown, /** @type {string | undefined} */ (undefined)];
  try {
    shown = at || Number(now.generation) ? await readShown(now, at, shown, signal) : undefined;
  } catch (error) {
    if (!at || !refusedWith(error, 404)) throw error;
    [shown, unkept] = [undefined, `The history has nothing from ${clock(at)} or before.`];
  }
  update({ now, shown, unkept, heard: Date.now(), outage: undefined });
}

/** @param {unknown} error */
function fail(error) {
  const needsToken = refusedWith(error, 401);
  const message = error instanceof Refusal ? sentence(reason(error)) : "The server is not answering. The console keeps trying.";
  if (needsToken && !state.now && !state.outage?.needsToken) update({ signIn: { why: message } });
  update({ outage: { message, needsToken } });
}
