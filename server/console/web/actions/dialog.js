// Makes a change in three steps: what is wanted, what a dry run says that it would do, and what came of it.

import { Refusal, refusedWith } from "../api.js";
import { html, modal } from "../dom.js";
import { refresh } from "../follow.js";
import { asOperator } from "../sign-in.js";
import { state, update } from "../state.js";
import { reason, sentence } from "../text.js";
import { button, form, note, row, submitButton } from "../widgets.js";
import { drawDryRun, drawOutcome } from "./outcome.js";

/** @import {Attributes, Child} from "../dom.js" */
/** @import {ChangeResult} from "../types.js" */
/** @import {Values} from "../widgets.js" */

/**
 * @typedef {object} Action
 * @property {string} title
 * @property {string} verb
 * @property {string} about
 * @property {() => Child[]} [fields]
 * @property {(values: Values, how: {dryRun: boolean, ifRevision?: string}) => Promise<any>} send
 * @property {(reply: any) => Child[]} [outcome] For a change that has no dry run, and whose reply is no ChangeResult.
 */
/**
 * @typedef {object} Attempt
 * @property {Action} action
 * @property {"trying" | "applying"} [busy]
 * @property {{result: ChangeResult, revision?: string}} [tried] The dry run of the form as it now stands.
 * @property {unknown} [reply] The change has been made.
 * @property {string} [error]
 */

/**
 * A button that begins a change. The past cannot be changed, and so has none.
 * @type {(label: string, action: Action, attributes?: Attributes) => Child}
 */
export const actionButton = (label, action, attributes) => !state.place.at && button(`${label}…`, () => asOperator(() => begin(action)), attributes);

/** @param {Action} action */
function begin(action) {
  update({ attempt: { action } });
  if (!action.fields && !action.outcome) tryOut(action, {});
}

const dismiss = () => update({ attempt: undefined });

/** @type {(action: Action, values: Values) => Promise<void>} */
async function tryOut(action, values) {
  /** @type {Attempt} */
  const mine = { action, busy: "trying" };
  const revision = state.now?.intentRevision;
  update({ attempt: mine });
  const outcome = await action.send(values, { dryRun: true }).then((result) => ({ tried: { result, revision } }), (error) => ({ error: reason(error) }));
  if (state.attempt === mine) update({ attempt: { action, ...outcome } });
}

/** @type {(attempt: Attempt, values: Values) => Promise<void>} */
async function apply({ action, tried }, values) {
  /** @type {Attempt} */
  const mine = { action, tried, busy: "applying" };
  update({ attempt: mine });
  const outcome = await action.send(values, { dryRun: false, ifRevision: tried?.revision }).then((reply) => ({ reply }), (error) => ({ error: whyNot(error) }));
  await refresh();
  if (state.attempt === mine) update({ attempt: { action, ...outcome } });
}

/** @param {unknown} error */
function whyNot(error) {
  const mayBeMade = !(error instanceof Refusal) || refusedWith(error, 502) || refusedWith(error, 504);
  return mayBeMade ? "The server's answer did not come, so the change may or may not have been made." : reason(error);
}

/** @param {Attempt} attempt */
function proposal(attempt) {
  const { action, busy, tried, error } = attempt;
  const ready = Boolean(action.outcome || (tried && !tried.result.preview?.refusal));
  /** @param {Values} values */
  const submit = (values) => busy || (ready ? apply(attempt, values) : tryOut(action, values));
  return form({ class: "stack", "data-key": "proposal", input: () => update({ attempt: { action } }) }, submit,
    note("quiet", action.about),
    action.fields && html("fieldset", { class: "stack", disabled: busy === "applying" }, ...action.fields()),
    html("div", { id: "preview", class: "stack", role: "status" },
      ...(tried ? drawDryRun(tried.result) : []),
      busy && note("quiet", busy === "trying" ? "Trying it, without changing anything…" : "Waiting for the fabric to confirm it. Closing this does not stop it."),
      error && note("bad", sentence(error))),
    row(submitButton(ready ? action.verb : "Dry run", { "aria-disabled": String(Boolean(busy)) }), button(busy === "applying" ? "Close" : "Cancel", dismiss)));
}

/** @param {Attempt} attempt */
const outcome = ({ action, reply }) =>
  html("div", { class: "stack" }, html("div", { id: "outcome", class: "stack", role: "status" }, ...(action.outcome ?? drawOutcome)(reply)),
    row(button("Close", dismiss, { id: "action-close", class: "primary" })));

export function drawAction() {
  const { attempt } = state;
  if (!attempt) return modal("action", dismiss);
  modal("action", dismiss, html("h2", { id: "action-title" }, attempt.action.title), attempt.reply ? outcome(attempt) : proposal(attempt));
  if (!document.activeElement?.closest("dialog")) document.querySelector(/** @type {"button"} */ ("#action .primary"))?.focus();
}
