// Lets a view ask for what it shows while it draws. It is drawn again when the reply comes.

import { Refusal, address, call, callAll } from "./api.js";
import { state, update } from "./state.js";

/** @import {Query} from "./api.js" */

/**
 * @template T
 * @typedef {{data?: T, error?: Error, pending: boolean}} Reply While it is being renewed, it keeps its last data.
 */
/** @typedef {Reply<any> & {version: unknown, heard?: number, wanted: boolean, abort: AbortController}} Entry */
/**
 * @typedef {object} Options
 * @property {unknown} [version] It is read again when this changes. By default, that is whenever the fabric shown does.
 * @property {string} [all] The field to gather from every page.
 * @property {Query} [sliding] More of the query, which moves with the clock and so does not make it another read.
 */

/** @type {Map<string, Entry>} */
const entries = new Map();

/** @type {<T>(path: string, query?: Query, options?: Options) => Reply<T>} */
export function read(path, query = {}, { version = state.shown?.version, all, sliding } = {}) {
  const key = address(path, query);
  const known = entries.get(key);
  if (!known && state.shown && state.shown.at !== state.place.at) return { pending: true }; // it would be of the moment that is being left
  const entry = known ?? { pending: false, version, wanted: true, abort: new AbortController() };
  entries.set(key, entry);
  entry.wanted = true;
  const mayHaveMended = isPassing(entry.error) && entry.heard !== state.heard;
  if (!known || (!entry.pending && !state.outage && (entry.version !== version || mayHaveMended))) {
    const options = { query: { ...query, ...sliding }, signal: entry.abort.signal };
    settle(entry, version, all ? callAll(path, all, options) : call(path, options));
  }
  return entry;
}

/** @param {Error | undefined} error */
const isPassing = (error) => error !== undefined && !(error instanceof Refusal && [400, 404, 500].includes(error.status));

/** @type {(entry: Entry, version: unknown, reply: Promise<unknown>) => Promise<void>} */
async function settle(entry, version, reply) {
  Object.assign(entry, { version, pending: true });
  const outcome = await reply.then((data) => ({ data, error: undefined }), (error) => ({ data: undefined, error }));
  Object.assign(entry, outcome, { pending: false, heard: state.heard });
  if (!entry.abort.signal.aborted) update();
}

/**
 * A version that changes so often, and never for the past.
 * @param {number} seconds
 */
export const every = (seconds) => state.shown?.at ?? Math.floor(Date.now() / 1000 / seconds);

/** Ends the reads that the last drawing did not ask for. */
export function dropUnread() {
  for (const [key, entry] of entries) {
    if (!entry.wanted) {
      entry.abort.abort();
      entries.delete(key);
    }
    entry.wanted = false;
  }
}
