// Says what a change would do, and what it did.

import { count, figure, number, percent, sentence } from "../text.js";
import { cells, facts, note, table, verdict } from "../widgets.js";

/** @import {Child} from "../dom.js" */
/** @import {ChangeResult, Load} from "../types.js" */

const mostNamed = 8;

/** @type {[label: string, show: (load: Load) => string][]} */
export const loadFigures = [
  ["Most routes on one link", (load) => number(load.maxLinkLoad)],
  ["Bandwidth for random pairs", (load) => (load.randomBandwidth ? percent(load.randomBandwidth) : "unknown")],
  ["Mean links between switches", (load) => figure(load.meanHops)],
];

/** @param {ChangeResult} result */
const cautions = ({ warnings = [], missing = [] }) =>
  [...warnings, ...missing.map(({ reason }) => reason)].slice(0, mostNamed).map((text) => note("warn", sentence(text)));

/** @type {(result: ChangeResult) => Child[]} */
export function drawDryRun(result) {
  if (!result.preview) return [];
  const { refusal, sound, reason, hostsCutOff, pairsCutOff, pairsConnected, portsRekeyed, routesMoved, before, after } = result.preview;
  const named = hostsCutOff.slice(0, mostNamed).map(({ name }) => name).join(", ") + (hostsCutOff.length > mostNamed ? "…" : "");
  const parted = Number(pairsCutOff) > 0;
  return [
    refusal ? verdict("bad", "It would be refused", sentence(refusal.replace(/^refused: /, "")))
      : !sound ? verdict("bad", "The routes would not pass the verifier", sentence(reason))
        : verdict(parted ? "warn" : "good", parted ? `${count(pairsCutOff, "pair")} of hosts could no longer talk` : "No host would lose another", "Nothing has been changed yet."),
    facts({
      "Hosts cut off": named && `${number(hostsCutOff.length)}: ${named}`,
      "Pairs that could then talk": Number(pairsConnected) > 0 && number(Number(pairsConnected)),
      "Ports given other P_Keys": portsRekeyed > 0 && number(portsRekeyed),
      "Forwarding entries moved": number(Number(routesMoved)),
    }),
    Number(routesMoved) > 0 && table("load", ["Balance", "Now", "Then"], loadFigures.map(([label, show]) => cells([label, show(before), show(after)]))),
    ...cautions(result),
  ];
}

/** @type {(result: any) => Child[]} */
export const drawOutcome = (result) => [
  result.applied ? verdict("good", "Done", "The fabric has confirmed it.") : verdict("warn", "Stored, but not in force", sentence(result.reason || "The fabric has not confirmed it")),
  ...cautions(result),
];
