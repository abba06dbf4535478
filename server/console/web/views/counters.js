// What both ends of a link counted over time.

import { portKey } from "../cabling.js";
import { html } from "../dom.js";
import { every, read } from "../reads.js";
import { figure, number, percent } from "../text.js";
import { spanChoice, spanName, spanStart } from "../time.js";
import { awaited, cells, note, table } from "../widgets.js";
import { timePlot } from "./plot.js";

/** @import {Child} from "../dom.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {PortHistory, PortRef, Sample} from "../types.js" */

const renewedEvery = 5;

/** @type {(shown: Shown, port: PortRef) => Reply<PortHistory>} */
const historyOf = ({ at }, port) =>
  read("port-history", { port: portKey(port), until: at, points: 90 }, { version: spanName() + every(renewedEvery), sliding: { since: spanStart() } });

/** @type {(samples: Sample[], counter?: string) => number} */
const errorsIn = (samples, counter) =>
  samples.flatMap(({ errors }) => errors).filter((error) => !counter || error.counter === counter).reduce((sum, error) => sum + Number(error.count), 0);

/** @type {(label: string, samples: Sample[], value: (sample: Sample) => number) => import("./plot.js").Series} */
const series = (label, samples, value) => ({
  label,
  points: samples.map((sample) => ({ from: Date.parse(sample.startTime ?? sample.readTime), to: Date.parse(sample.readTime), value: value(sample) })),
});

/** @type {(near: PortHistory, far: Sample[]) => Child[]} */
function plots(near, far) {
  if (!near.samples.length && !far.length) return [note("quiet", "Neither end was read twice in that time.")];
  const firstRead = Math.min(...[...near.samples, ...far].map(({ startTime, readTime }) => Date.parse(startTime ?? readTime)));
  const span = { from: Math.max(Date.parse(near.since), firstRead - 1000), to: Date.parse(near.until) };
  /** A sample of time in which Heddle was stopped has errors, and no traffic. */
  const [nearWatched, farWatched] = [near.samples, far].map((samples) => samples.filter(({ interval }) => interval));
  const counters = [...new Set([...near.samples, ...far].flatMap(({ errors }) => errors.map(({ counter }) => counter)))];
  return [
    timePlot({ title: "Traffic", span, least: 1, show: (rate) => `${figure(Number(rate.toFixed(3)))} Gb/s` },
      series("Sent", nearWatched, (s) => s.transmitRate), series("Received", nearWatched, (s) => s.receiveRate)),
    timePlot({ title: "Congestion", span, least: 0.05, show: percent },
      series("This end", nearWatched, (s) => s.waitShare), series("Far end", farWatched, (s) => s.waitShare)),
    timePlot({ title: "Errors", span, least: 5, show: number, counts: true },
      series("This end", near.samples, (s) => errorsIn([s])), series("Far end", far, (s) => errorsIn([s]))),
    counters.length > 0 && table("errors", ["Counter", "This end", "Far end"],
      counters.map((counter) => cells([counter, number(errorsIn(near.samples, counter)), number(errorsIn(far, counter))]))),
  ];
}

/** @type {(shown: Shown, near: PortRef, far: PortRef) => HTMLElement} */
export function drawCounters(shown, near, far) {
  const [own, other] = [historyOf(shown, near), historyOf(shown, far)];
  const both = { data: own.data && other.data && { own: own.data, other: other.data }, error: own.error ?? other.error, pending: own.pending || other.pending };
  return html("div", { id: "counters", class: "stack" }, html("div", { class: "inline" }, spanChoice()), awaited(both, (data) => plots(data.own, data.other.samples)));
}
