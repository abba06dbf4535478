// The views, in the order of their tabs.

import { state } from "../state.js";
import { checkView } from "./check.js";
import { eventsView } from "./events.js";
import { fabricView } from "./fabric.js";
import { historyView } from "./history.js";
import { jobView } from "./job.js";
import { loopTestView } from "./looptest.js";
import { partitionsView } from "./partitions.js";
import { routingView } from "./routing.js";
import { traceView } from "./trace.js";

/** @import {Child} from "../dom.js" */
/** @import {Mark} from "../map/marks.js" */
/** @import {Shown} from "../shown.js" */
/** @import {CableVerdict} from "../types.js" */

/**
 * @typedef {object} View
 * @property {string} label
 * @property {(shown: Shown) => Child[]} draw
 * @property {boolean} [wide] It has no map beside it.
 * @property {(shown: Shown) => Mark[]} [marks] What it points out on the map.
 * @property {() => CableVerdict[] | undefined} [verdicts] What it colours the map by.
 */

/** @type {Map<string | undefined, View>} */
export const views = new Map([
  [undefined, fabricView], ["trace", traceView], ["job", jobView], ["events", eventsView], ["history", historyView],
  ["routing", routingView], ["partitions", partitionsView], ["check", checkView], ["loop", loopTestView],
]);

export const currentView = () => views.get(state.place.view) ?? fabricView;
