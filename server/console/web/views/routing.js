// The verifier's verdict on the routes, how well they spread traffic, and rerouting.

import { actionButton } from "../actions/dialog.js";
import { reroute } from "../actions/fabric.js";
import { loadFigures } from "../actions/outcome.js";
import { html } from "../dom.js";
import { read } from "../reads.js";
import { count, sentence } from "../text.js";
import { awaited, cells, facts, heading, portLink, row, section, table, verdict } from "../widgets.js";
import { barPlot } from "./plot.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {RoutingReport} from "../types.js" */

/** @type {(shown: Shown) => Reply<RoutingReport>} */
const report = ({ at }) => read("routing", { at });

/** @param {RoutingReport} routing */
function drawReport(routing) {
  const { sound, reason, routingEngine, routingReason, busiestLink, hopCounts, fresh } = routing;
  return [
    sound ? verdict("good", "The routes are sound", "Every route arrives, and there is no credit loop.") : verdict("bad", "The routes are not sound", sentence(reason)),
    facts({ Engine: routingEngine ? `${routingEngine}: ${routingReason}` : "None: the tables were only read", "Busiest link": busiestLink && portLink(busiestLink) }),
    table("balance", ["Balance", "As it is", ...(fresh ? ["Rerouted"] : [])], loadFigures.map(([label, show]) => cells([label, show(routing), ...(fresh ? [show(fresh.after)] : [])]))),
    barPlot("Routes between hosts, by the links between switches that they cross", hopCounts.flatMap((routes, hops) => (routes ? [[count(hops, "link"), routes]] : []))),
    fresh && section("Fresh tables", html("p", {}, `A repair moves as few routes as it can. Routing from nothing would move ${count(fresh.routesMoved, "entry", "entries")}.`),
      row(actionButton("Reroute", reroute))),
  ];
}

/** @type {View} */
export const routingView = {
  label: "Routing",
  draw: (shown) => [heading("Routing"), awaited(report(shown), drawReport)],
  marks(shown) {
    const { busiestLink, creditLoop = [] } = report(shown).data ?? {};
    return [...(busiestLink ? [{ port: busiestLink, tone: "chosen" }] : []), ...creditLoop.map((port) => ({ port, tone: "bad" }))];
  },
};
