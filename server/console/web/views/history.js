// What changed: to make the generation that is shown, or from it until now.

import { html } from "../dom.js";
import { here, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state } from "../state.js";
import { clock, count, number, words } from "../text.js";
import { latestSnapshots } from "../time.js";
import { awaited, cells, heading, item, link, list, note, section, table, tabs } from "../widgets.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {Diff, FabricEvent, Snapshot} from "../types.js" */

/** @type {(shown: Shown) => Reply<Diff>} */
const compared = ({ at, asOf }) => (at && state.place.compare ? read("diff", { fromAt: at }, { version: asOf }) : read("diff", { at }));

/** @param {FabricEvent} change */
const changeItem = ({ kind, port, message }) => item({ tone: "chosen", title: words(kind), href: port && there(placeOf(port)) }, html("p", {}, message));

/** @param {Diff} diff */
function drawDiff({ fromGeneration, fromCreateTime, generation, createTime, changes, routesMoved, switchesRerouted }) {
  if (fromGeneration === generation) return [note("quiet", state.place.compare ? "Nothing has changed since." : "No earlier generation is kept.")];
  return [
    note("quiet", `From generation ${fromGeneration}, at ${clock(fromCreateTime)}, to ${generation}, at ${clock(createTime)}.`),
    changes.length ? list("changes", changes, changeItem) : html("p", {}, "No node, link, LID, partition or drain differs."),
    html("p", {}, switchesRerouted ? `${count(routesMoved, "forwarding entry", "forwarding entries")} moved, in ${count(switchesRerouted, "switch", "switches")}.` : "No route moved."),
  ];
}

/** @type {(shown: Shown, snapshot: Snapshot) => HTMLElement} */
const generationRow = ({ status }, { generation, createTime, cause, problemCount }) =>
  cells([link(clock(createTime), here({ at: createTime })), cause, number(problemCount)], { "data-key": generation, "aria-current": generation === status.generation && "true" });

/** @type {View} */
export const historyView = {
  label: "History",
  draw(shown) {
    const toNow = Boolean(state.place.compare);
    return [
      heading("What changed"),
      shown.at && tabs("Compare", [["At that moment", here({ compare: undefined }), !toNow], ["From then until now", here({ compare: "now" }), toNow]]),
      awaited(compared(shown), drawDiff),
      section("Latest generations", awaited(latestSnapshots(), ({ snapshots }) =>
        [table("generations", ["Time", "Cause", "Problems"], snapshots.map((snapshot) => generationRow(shown, snapshot)))])),
    ];
  },
  marks: (shown) => (compared(shown).data?.changes ?? []).flatMap(({ port }) => (port ? { port, tone: "chosen" } : [])),
};
