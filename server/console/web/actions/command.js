// Sends a command that needs no dry run, and leaves a remark on what came of it.

import { call } from "../api.js";
import { refresh } from "../follow.js";
import { state, update } from "../state.js";
import { clock, reason, sentence } from "../text.js";

/**
 * A remark tells what happened and when, so that nothing later can make it false.
 * @type {(path: string, body: object, say: {waiting: string, done?: string}) => Promise<any>} Undefined if it failed.
 */
export async function command(path, body, { waiting, done }) {
  if (state.remark?.pending) return undefined;
  const pending = { tone: "quiet", text: waiting, pending: true };
  update({ remark: pending });
  let reply, remark;
  try {
    reply = await call(path, { method: "POST", body });
    remark = done ? { tone: "quiet", text: `${clock(Date.now())}: ${done}` } : undefined;
  } catch (error) {
    remark = { tone: "bad", text: `${clock(Date.now())}: ${sentence(reason(error))}` };
  }
  await refresh();
  update({ commands: state.commands + 1, ...(state.remark === pending && { remark }) });
  return reply;
}
