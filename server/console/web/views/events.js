// The log, newest first. It holds still: newer events are counted, and shown when the reader asks.

import { html } from "../dom.js";
import { go, here, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state, update } from "../state.js";
import { clock, count, words } from "../text.js";
import { awaited, badge, button, cells, choice, field, form, heading, link, note, row, severityTones, submitButton, table } from "../widgets.js";

/** @import {Query} from "../api.js" */
/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {FabricEvent} from "../types.js" */

const pageSize = 100;
const kinds = ["problem_raised", "problem_cleared", "link_down", "link_up", "node_vanished", "node_appeared", "rate_changed", "lid_changed",
  "description_changed", "routes_changed", "role_changed", "intent_changed", "operator_called", "files_reloaded",
  "loop_test_started", "loop_test_ended", "cable_failed", "fabric_discovered"];

/** @param {FabricEvent} event */
export const eventTone = ({ kind, severity }) => (kind === "problem_cleared" ? "good" : severityTones[severity]);

/** @param {FabricEvent} event It opens the fabric at that moment, on the port concerned. */
function eventRow(event) {
  const { sequence, createTime, kind, port, message } = event;
  const moment = there({ ...(port && placeOf(port)), at: createTime });
  return cells([html("time", { datetime: createTime }, clock(createTime)), link(badge(eventTone(event), words(kind)), moment), message], { "data-key": sequence });
}

function filterForm() {
  const { node, kind = "", severity = "" } = state.place;
  /** @param {{target: HTMLSelectElement}} event */
  const change = ({ target }) => target.form?.requestSubmit();
  return form({ id: "event-filter" }, (values) => go(there({ view: "events", ...values })), row(
    field("Host, node or port", { name: "node", type: "search", value: node }),
    choice("Kind", [["", "Any"], ...kinds.map((one) => /** @type {[string, string]} */ ([one, words(one)]))], { name: "kind", value: kind, change }),
    choice("Severity", [["", "Any"], ["warning", "Warning or worse"], ["critical", "Critical"]], { name: "severity", value: severity, change }),
    submitButton("Filter")));
}

/** @type {(filter: Query, after: string) => HTMLElement} */
function newer(filter, after) {
  const latest = state.now?.lastSequence ?? after;
  /** @type {FabricEvent[]} */
  const events = (latest !== after && read("events", { ...filter, after, pageSize }, { version: latest }).data?.events) || [];
  if (!events.length) return html("span", { class: "quiet" }, "Nothing newer.");
  const label = events.length === pageSize ? `${pageSize} or more new events` : count(events.length, "new event");
  return button(`Show ${label}`, () => update({ eventsRead: latest }), { class: "small primary" });
}

/** @type {View} */
export const eventsView = {
  label: "Events",
  wide: true,
  draw({ at }) {
    const { node, kind, severity, before } = state.place;
    if (!state.eventsRead) update({ eventsRead: state.now?.lastSequence });
    const last = state.eventsRead ?? "0";
    const filter = { "filter.node": node, "filter.kinds": kind, "filter.severity": severity && `SEVERITY_${severity.toUpperCase()}`, "filter.until": at };
    /** @type {Reply<{events: FabricEvent[]}>} One more than a page shows that there is an older one. */
    const reply = read("events", { ...filter, before: before ?? Number(last) + 1, tail: pageSize + 1 }, { version: 0 });
    return [
      heading("Events"),
      filterForm(),
      html("div", { id: "newer", class: "row" }, before ? link("Back to the newest", here({ before: undefined })) : !at && newer(filter, last)),
      awaited(reply, ({ events }) => [
        events.length ? table("events", ["Time", "Kind", "What happened"], events.slice(-pageSize).reverse().map(eventRow)) : note("quiet", "No event matches."),
        events.length > pageSize && row(link("Older events", here({ before: events[1].sequence }), { class: "button" })),
      ]),
    ];
  },
};
