// What the console knows, and who is told when it changes. A value is replaced, never changed in place.

/** @import {Drain, FabricEvent, LoopTest, Status, Trace} from "./types.js" */
/** @import {Fabric} from "./fabric.js" */
/** @import {Finding} from "./findings.js" */

/**
 * @typedef {object} State
 * @property {Status} [status]
 * @property {string} [generation] The status's, which changes less often.
 * @property {Fabric} [fabric]
 * @property {FabricEvent[]} events Oldest first.
 * @property {Drain[]} drains
 * @property {Finding[]} findings Worst first.
 * @property {LoopTest} [loopTest] With all its cables.
 * @property {Trace} [trace]
 * @property {{guid: string, name: string, port?: number}} [selection] A node, or with a port its cable.
 * @property {string} tab
 * @property {string} [lost] Why the rest is out of date.
 */

/** @type {Readonly<State>} */
export const state = { events: [], drains: [], findings: [], tab: "node" };

/** @type {{keys: (keyof State)[], react: () => unknown}[]} */
const watchers = [];

/** @type {(keys: (keyof State)[], react: () => unknown) => void} */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const due = watchers.filter(({ keys }) => keys.some((key) => before[key] !== state[key]));
  for (const { react } of due) {
    try {
      react();
    } catch (error) {
      reportError(error); // one panel's failure leaves the others live
    }
  }
}

/**
 * Returns the old value if the new one says the same, so that nothing is redrawn.
 * @type {<T>(old: T | undefined, fresh: T) => T}
 */
export const keep = (old, fresh) => (old !== undefined && JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh);

/** @type {(guid: string, name: string, port?: number) => void} */
export const select = (guid, name, port) => update({ selection: { guid, name, port }, tab: "node" });

/** Returns a function that starts a job, and gives it a way to ask whether it is still the newest. */
export function newestOnly() {
  let started = 0;
  return () => {
    const mine = ++started;
    return () => mine === started;
  };
}
