// Plots: of samples over time, and of counts.

import { html, svg } from "../dom.js";
import { clock, number } from "../text.js";

/** @typedef {{from: number, to: number, value: number}} Point It holds for all of its time. */
/** @typedef {{label: string, points: Point[]}} Series */
/**
 * @typedef {object} Axes
 * @property {string} title
 * @property {{from: number, to: number}} span
 * @property {number} least The lowest that the top may be, so that next to nothing does not look like much.
 * @property {(value: number) => string} show
 * @property {boolean} [counts] The values add up, and are drawn as bars.
 */

const [width, height] = [400, 60];
const inks = ["first", "second"];

/** @param {number} value Gives 1, 2 or 5 times a power of ten. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/** @type {(axes: Axes, ...all: Series[]) => HTMLElement} */
export function timePlot({ title, span, least, show, counts }, ...all) {
  const top = roundUp(Math.max(least, ...all.flatMap(({ points }) => points.map(({ value }) => value))));
  /** @param {number} time */
  const x = (time) => Math.max(0, Math.min(1, (time - span.from) / (span.to - span.from))) * width;
  /** @param {number} value */
  const y = (value) => height * (1 - value / top);
  /** @param {Point[]} points The line breaks where nothing was read. */
  const steps = (points) => points.map(({ from, to, value }, i) => `${i && from - points[i - 1].to < 1000 ? "L" : "M"}${x(from)},${y(value)}H${x(to)}`).join("");
  /** @param {Point[]} points */
  const bars = (points) => points.filter(({ value }) => value).map(({ from, to, value }) => `M${Math.min(x(from), x(to) - 3)},${height}V${Math.min(y(value), height - 2)}H${x(to)}V${height}z`).join("");
  /** @param {Series} one */
  const summary = ({ label, points }) => {
    const values = points.map(({ value }) => value);
    if (!values.length) return `${label}: not read`;
    return counts ? `${label}: ${show(values.reduce((a, b) => a + b))}` : `${label}: peak ${show(Math.max(...values))}`;
  };
  /** @param {Point} point */
  const tip = ({ from, to }) => svg("rect", { x: x(from), width: x(to) - x(from), height }, svg("title", {}, [
    `${clock(from)} to ${clock(to)}`,
    ...all.flatMap(({ label, points }) => points.filter((p) => p.from < to && p.to >= to).map(({ value }) => `${label}: ${show(value)}`)),
  ].join("\n")));

  return html("figure", { class: "plot" },
    html("figcaption", {}, html("b", {}, title), ...all.map((one, i) => html("span", { class: `key ${inks[i]}` }, summary(one)))),
    html("span", { class: "top" }, show(top)),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title} over time` },
      ...all.map(({ points }, i) => svg("path", { class: `${counts ? "bars" : "line"} ${inks[i]}`, d: (counts ? bars : steps)(points) })).reverse(),
      ...all[0].points.map(tip)),
    html("div", { class: "axis" }, html("span", {}, clock(span.from)), html("span", {}, clock(span.to))));
}

/** @type {(title: string, bars: [label: string, count: number][]) => HTMLElement} */
export function barPlot(title, bars) {
  const most = Math.max(1, ...bars.map(([, count]) => count));
  return html("figure", { class: "bar-plot" }, html("figcaption", {}, title), ...bars.flatMap(([label, count]) => [
    html("span", {}, label),
    svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${count && Math.max(1, (100 * count) / most)}%`, height: "100%", rx: 2 })),
    html("span", {}, number(count)),
  ]));
}
