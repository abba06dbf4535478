// The path between two nodes. It is traced again whenever the fabric changes.

import { refusedWith } from "../api.js";
import { html } from "../dom.js";
import { go, here, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state } from "../state.js";
import { count, figure, number, ownerName, reason, sentence, shortName } from "../text.js";
import { awaited, badge, cells, field, form, heading, link, note, row, section, submitButton, table, verdict } from "../widgets.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {Hop, Trace} from "../types.js" */

/** @type {(shown: Shown) => Reply<Trace> | undefined} */
function traced({ at }) {
  const { from, to } = state.place;
  return from && to ? read("trace", { at, source: from, destination: to }) : undefined;
}

/** @param {Trace} trace */
const railsOf = (trace) => [trace, ...trace.otherRails];

/** @param {Trace} trace */
const chosenRail = (trace) => railsOf(trace)[Number(state.place.rail)] ?? trace;

/** @param {Trace} trace */
function outcome({ reachable, reason: why, records, rate, mtu, pkey }) {
  if (!reachable) return verdict("bad", "Not reachable", sentence(why));
  if (records.length === 1) return verdict("good", "The same port", "A packet to itself crosses no link.");
  const limits = [rate > 0 && `${figure(rate)} Gb/s`, mtu > 0 && `MTU ${number(mtu)}`, pkey && `P_Key ${pkey}`];
  return verdict("good", `Reachable over ${count(records.length - 1, "link")}`, limits.filter(Boolean).join(", "));
}

/** @type {(hop: Hop, port: number) => HTMLElement | undefined} */
const hopPort = ({ nodeGuid }, port) =>
  (port ? link(String(port), there(placeOf({ nodeGuid, number: port })), { class: "port", "aria-label": `Port ${port}` }) : undefined);

/** @param {Trace} trace */
const hops = ({ records }) => table("hops", ["Node", "In", "Out", "Gb/s"], records.map((hop) =>
  cells([link(shortName(hop.nodeName), there({ node: hop.nodeGuid })), hopPort(hop, hop.entryPort), hopPort(hop, hop.exitPort), hop.rate > 0 && figure(hop.rate)])));

/** @param {Trace} trace */
const rails = (trace) => section("Rails", table("rails", ["Adapters", "Path"], railsOf(trace).map((rail, i) => cells([
  link(`${ownerName(rail.source)} to ${ownerName(rail.destination)}`, here({ rail: String(i) })),
  rail.reachable ? count(rail.records.length - 1, "link") : badge("bad", "Broken"),
], { "aria-current": rail === chosenRail(trace) && "true" }))));

/** @param {Reply<Trace>} reply */
function result(reply) {
  if (refusedWith(reply.error, 404)) return verdict("bad", "No path", sentence(reason(reply.error)));
  return awaited(reply, (trace) => [outcome(chosenRail(trace)), hops(chosenRail(trace)), trace.otherRails.length > 0 && rails(trace)]);
}

/** @type {View} */
export const traceView = {
  label: "Trace",
  draw(shown) {
    const { from, to } = state.place;
    const reply = traced(shown);
    return [
      heading("Trace a path"),
      form({ id: "trace" }, (ends) => go(there({ view: "trace", ...ends })), row(
        field("From", { name: "from", value: from, required: true }), field("To", { name: "to", value: to, required: true }), submitButton("Trace"))),
      html("div", { id: "trace-result", "aria-live": "polite" },
        reply ? result(reply) : note("quiet", "Each end is a host, an adapter, a switch, a GUID, a GID or lid:N. Between hosts, every rail is traced.")),
    ];
  },
  marks(shown) {
    const trace = traced(shown)?.data;
    if (!trace) return [];
    const { source, records, reachable } = chosenRail(trace);
    const exits = records.filter(({ exitPort }) => exitPort).map(({ nodeGuid, exitPort }) => ({ nodeGuid, number: exitPort }));
    const end = records.at(-1) ?? source;
    return [
      ...(records.length > 1 && source.number ? [source, ...exits] : exits).map((port) => ({ port, tone: "chosen" })),
      { port: { nodeGuid: end.nodeGuid, number: 0 }, tone: reachable ? "chosen" : "bad" },
    ];
  },
};
