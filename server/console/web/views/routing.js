// The verifier's verdict on the routes, how well they spread traffic, and rerouting.

import { actionButton } from "../actions/dialog.js";
import { reroute } from "../actions/fabric.js";
import { loadFigures } from "../actions/outcome.js";
import { html } from "../dom.js";
import { read } from "../reads.js";
import { count, sentence } from "../text.js";
import { awaited, facts, heading, portLink, row, verdict } from "../widgets.js";
import { barPlot } from "./plot.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {RoutingReport} from "../types.js" */

/** @type {(shown: Shown) => Reply<RoutingReport>} */
const report = ({ at }) => read("routing", { at, skipFresh: true });

/** @param {RoutingReport} routing */
function drawReport(routing) {
  const { sound, reason, busiestLink, hopCounts } = routing;
  return [
    sound ? verdict("good", "The routes are sound", "Every route arrives, and there is no credit loop.") : verdict("bad", "The routes are not sound", sentence(reason)),
    html("div", { id: "balance" }, facts({ ...Object.fromEntries(loadFigures.map(([label, show]) => [label, show(routing)])), "Busiest link": busiestLink && portLink(busiestLink) })),
    barPlot("Routes between hosts, by the links between switches that they cross", hopCounts.flatMap((routes, hops) => (routes ? [[count(hops, "link"), routes]] : []))),
  ];
}

/** @type {View} */
export const routingView = {
  label: "Routing",
  draw(shown) {
    const { routingEngine, routingReason, role } = shown.status;
    return [
      heading("Routing"),
      html("p", {}, ...(routingEngine ? ["By ", html("b", {}, routingEngine), `: ${routingReason}.`] : ["The tables were only read from the switches."])),
      !shown.at && role === "ROLE_MASTER" && row(
        html("p", { class: "quiet grow" }, "A repair moves as few routes as it can. Fresh tables may balance better."), actionButton("Reroute", reroute)),
      awaited(report(shown), drawReport, "Following every route…"),
    ];
  },
  marks(shown) {
    const { busiestLink, creditLoop = [] } = report(shown).data ?? {};
    return [...(busiestLink ? [{ port: busiestLink, tone: "chosen" }] : []), ...creditLoop.map((port) => ({ port, tone: "bad" }))];
  },
};
