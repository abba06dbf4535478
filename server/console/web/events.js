// Lists the latest events, newest first.

import { byId, fill, html, link } from "./dom.js";
import { select, state, watch } from "./state.js";
import { clock, ownerName, words } from "./text.js";

/** @import {FabricEvent} from "./types.js" */

const mostListed = 200;

/** @type {Record<string, string | undefined>} */
const tones = {
  link_down: "bad", node_vanished: "bad", cable_failed: "bad", problem_raised: "warn",
  link_up: "good", node_appeared: "good", problem_cleared: "good",
};

/** @param {FabricEvent} event */
function item({ sequence, createTime, kind, message, port }) {
  const text = port ? link(message, () => select(port.nodeGuid, ownerName(port), port.number), sequence) : html("span", {}, message);
  return html("li", { class: tones[kind] }, html("time", { datetime: createTime }, clock(createTime)), html("span", { class: "kind" }, words(kind)), text);
}

export function startEvents() {
  watch(["events"], () => fill(byId("events"), ...state.events.slice(-mostListed).reverse().map(item)));
}
