// Asks for a token. The tab's own is replaced only by one that the server has accepted.

import { call, saveToken, savedToken } from "./api.js";
import { html, modal } from "./dom.js";
import { refresh } from "./follow.js";
import { state, update } from "./state.js";
import { reason } from "./text.js";
import { button, field, form, note, row, submitButton } from "./widgets.js";

/** @import {Status} from "./types.js" */

/** @typedef {{why: string, then?: () => unknown, error?: string}} SignIn With `then`, only an operator's token will do. */

export function askForToken() {
  const caller = state.outage ? undefined : state.now?.caller;
  const why = caller ? `The server knows this tab as ${caller.name}, ${caller.operator ? "an operator" : "a viewer"}.` : (state.outage?.message ?? "");
  update({ signIn: { why } });
}

/** @param {() => unknown} act Done now, or once the tab has an operator's token. */
export function asOperator(act) {
  if (state.now?.caller.operator && !state.outage?.needsToken) act();
  else update({ signIn: { why: "This needs an operator's token.", then: act } });
}

const dismiss = () => update({ signIn: undefined });

/** @type {(asked: SignIn, token: string) => Promise<string | undefined>} */
async function objectionTo(asked, token) {
  try {
    /** @type {Status} */
    const { caller } = await call("status", { token });
    return asked.then && !caller.operator ? "That is a viewer's token." : undefined;
  } catch (error) {
    return reason(error);
  }
}

/** @type {(asked: SignIn, token: string) => Promise<void>} */
async function offer(asked, token) {
  const error = await objectionTo(asked, token);
  if (state.signIn !== asked) return; // it was cancelled
  if (error) return update({ signIn: { ...asked, error } });
  await adopt(token);
  asked.then?.();
}

/** @param {string} token */
async function adopt(token) {
  saveToken(token);
  dismiss();
  await refresh();
}

export function drawSignIn() {
  const asked = state.signIn;
  if (!asked) return modal("sign-in", dismiss);
  modal("sign-in", dismiss, form({ class: "stack" }, ({ token }) => offer(asked, token),
    html("h2", { id: "sign-in-title" }, "Sign in"),
    html("p", {}, asked.why),
    field("Token", { id: "token", name: "token", type: "password", required: true, pattern: "\\s*[!-~]+\\s*", title: "One word, as in operator.token", maxlength: 1024 }),
    html("div", { role: "alert" }, asked.error && note("bad", asked.error)),
    note("quiet", "An operator's is in operator.token, in the server's data folder. It is kept in this tab until you close it."),
    row(submitButton("Use token"), button("Cancel", dismiss), Boolean(savedToken()) && !asked.then && button("Sign out", () => adopt("")))));
}
