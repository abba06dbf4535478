// Colours the whole map: by the API's grades of traffic, congestion or errors, or by a loop test's verdicts.

import { portKey } from "../cabling.js";
import { html } from "../dom.js";
import { here } from "../place.js";
import { every, read } from "../reads.js";
import { state } from "../state.js";
import { words } from "../text.js";
import { spanChoice, spanName, spanStart } from "../time.js";
import { tabs } from "../widgets.js";

/** @import {Cable} from "../cabling.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {CableVerdict, Heat} from "../types.js" */

/**
 * @typedef {object} Colouring
 * @property {unknown} source The same while the colours are.
 * @property {[tone: string, meaning: string][]} key
 * @property {() => (cables: Cable[]) => string} [toneOf] Prepares to give the class of the worst of some cables.
 */

const renewedEvery = 20;

/** @type {Colouring["key"]} */
const plainKey = [["chosen", "Selected"], ["bad dashed", "Down"], ["bad", "Critical"], ["warn", "Warning"], ["drained", "Drained"]];

/** @type {(shown: Shown) => Reply<Heat> | undefined} */
export function readHeat({ at, map }) {
  const measure = state.place.colour;
  const version = [map.tag, spanName(), every(renewedEvery)].join();
  return measure ? read("map/heat", { measure, until: at, generation: at && map.generation }, { version, sliding: { since: spanStart() } }) : undefined;
}

/** @type {(heat: Heat) => Colouring} */
const byGrade = (heat) => ({
  source: heat,
  key: heat.legend.map((meaning, grade) => [`grade-${grade}`, meaning]),
  toneOf() {
    const grades = atob(heat.grades);
    return (cables) => `grade-${cables.reduce((worst, { index }) => Math.max(worst, grades.charCodeAt(index)), 0)}`;
  },
});

/** @type {(verdicts: CableVerdict[]) => Colouring} */
const byVerdict = (verdicts) => ({
  source: verdicts,
  key: [["good", "Passed"], ["bad", "Failed or down"], ["warn", "Untested"]],
  toneOf() {
    const byPort = new Map(verdicts.flatMap(({ a, b, verdict }) => [[portKey(a), verdict], [portKey(b), verdict]]));
    return (cables) => {
      const seen = new Set(cables.map(({ a }) => byPort.get(portKey(a))));
      return seen.has("VERDICT_FAILED") ? "" : seen.has("VERDICT_UNTESTED") ? "warn" : seen.has("VERDICT_PASSED") ? "good" : ""; // a failure has its own mark
    };
  },
});

/** @type {(shown: Shown, verdicts: CableVerdict[] | undefined) => Colouring} */
export function colouring(shown, verdicts) {
  if (verdicts) return byVerdict(verdicts);
  const heat = readHeat(shown);
  if (heat?.data?.tag === shown.map.tag) return byGrade(heat.data);
  return { source: undefined, key: heat ? [["grade-0", heat.error ? "The counters could not be read" : "Reading the counters…"]] : plainKey };
}

export const colourChoice = () => [
  tabs("Colour the map by", [undefined, "traffic", "congestion", "errors"].map((colour) => [words(colour ?? "state"), here({ colour }), colour === state.place.colour]), "segments"),
  state.place.colour && html("div", { class: "inline" }, spanChoice()),
];

/** @param {Colouring} colours */
export const legend = ({ key }) => html("ul", { id: "legend" }, ...key.map(([tone, meaning]) => html("li", { class: tone }, meaning)));
