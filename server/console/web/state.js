// All that the console knows. A value is replaced, never changed in place.

/** @import {Attempt} from "./actions/dialog.js" */
/** @import {Place} from "./place.js" */
/** @import {Shown} from "./shown.js" */
/** @import {SignIn} from "./sign-in.js" */
/** @import {Status} from "./types.js" */

/**
 * @typedef {object} State
 * @property {Place} place The URL.
 * @property {Status} [now] The latest status, whatever time is shown.
 * @property {number} [heard] When the page was last known to be current.
 * @property {{message: string, needsToken?: boolean}} [outage] Why it no longer is.
 * @property {Shown} [shown] The fabric at the time that the place names.
 * @property {string} [unkept] Why that time cannot be shown.
 * @property {{query: string, active: number, submitted?: boolean}} [search]
 * @property {string} [eventsRead] The number at which the list of events stops, so that it holds still.
 * @property {Attempt} [attempt] The change that is being made.
 * @property {SignIn} [signIn] The open request for a token.
 * @property {{tone: string, text: string, pending?: boolean}} [remark] What came of the last command in this place.
 * @property {number} commands How many this page has sent.
 */

/** @type {Readonly<State>} */
export const state = { place: {}, commands: 0 };

let draw = () => {};
let due = false;

/** @param {() => void} react Called once for all the updates of one task. */
export function onUpdate(react) {
  draw = react;
}

/** @param {Partial<State>} changes */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    draw();
  });
}
