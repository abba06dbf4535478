// The acceptance test: is this fabric fit to hand over?

import { command } from "../actions/command.js";
import { refusedWith, request } from "../api.js";
import { html } from "../dom.js";
import { go, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state, update } from "../state.js";
import { clock, count, number, reason, sentence, words } from "../text.js";
import { spanChoice, spanStart } from "../time.js";
import { awaited, badge, button, cells, field, form, heading, item, link, list, note, remark, row, section, severityTones, submitButton, table, verdict, withCommands } from "../widgets.js";
import { barPlot } from "./plot.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Check, CheckFinding} from "../types.js" */

/** What the API takes in one message of JSON. */
const largestPlan = 500 * 1024;
const placesListed = 50;

/** @type {Record<string, string>} */
const tones = { Passed: "good", Failed: "bad", Incomplete: "warn", Partial: "warn", Unknown: "warn", Skipped: "plain" };

/** @type {(_: unknown, settings: HTMLFormElement) => Promise<void>} */
async function run(_, settings) {
  const plan = /** @type {File} */ (new FormData(settings).get("plan"));
  if (plan.size > largestPlan) return update({ remark: { tone: "bad", text: "The console takes a plan of up to 500 KiB. Give a larger one to heddle check." } });
  const bytes = Array.from(new Uint8Array(await plan.arrayBuffer()), (byte) => String.fromCharCode(byte)).join("");
  /** @type {Check | undefined} */
  const check = await command("checks", { since: spanStart(), plan: btoa(bytes), planName: plan.name }, { waiting: "Reading every port and device…" });
  if (check && state.place.view === "check") go(there({ view: "check", check: check.id }));
}

/**
 * A plain link could not carry the token.
 * @type {(check: Check, format: string) => Promise<void>}
 */
async function save({ id }, format) {
  try {
    const file = await (await request(`checks/${id}/${format}`, { accept: "application/octet-stream" })).blob();
    const href = URL.createObjectURL(file);
    link("", href, { download: `heddle-check-${id}.${format}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    update({ remark: { tone: "bad", text: `${clock(Date.now())}: ${sentence(reason(error))}` } });
  }
}

/** @param {CheckFinding} finding */
const findingItem = ({ kind, severity, message, advice, items, itemCount }) =>
  item({ tone: severityTones[severity], title: words(kind), aside: html("span", { class: "quiet" }, words(severity, "SEVERITY_")) },
    html("p", {}, sentence(message)),
    advice && note("quiet", ...withCommands(advice)),
    items.length > 0 && html("details", {}, html("summary", {}, count(itemCount, "place")),
      html("ul", { class: "places" }, ...items.slice(0, placesListed).map(({ port, message: text }) => html("li", {}, port ? link(text, there(placeOf(port))) : text))),
      itemCount > placesListed && note("quiet", `And ${number(itemCount - placesListed)} more, which the CSV lists.`)));

/** @param {Check["subjects"][number]} subject */
function subjectRow({ title, outcome, scope, gaps }) {
  const result = words(outcome, "CHECK_OUTCOME_");
  return cells([badge(tones[result], result), [html("b", {}, title), note("quiet", ...withCommands(scope)), ...gaps.map((gap) => note("warn", ...withCommands(gap)))]]);
}

/** @param {Check} check */
function drawCheck(check) {
  const result = words(check.verdict, "CHECK_VERDICT_");
  return [
    verdict(tones[result], result, sentence(check.summary)),
    row(html("p", { class: "quiet grow" }, `Made at ${clock(check.createTime)}, of generation ${check.generation}, with errors since ${clock(check.since)}.`),
      button("Save the report", () => save(check, "html"), { class: "small" }), button("Save as CSV", () => save(check, "csv"), { class: "small" })),
    html("div", { class: "columns" },
      html("div", { class: "stack" },
        section("Findings", check.findings.length ? list("findings", check.findings, findingItem) : note("quiet", "None.")),
        check.plots.length > 0 && section("Figures", ...check.plots.map(({ title, unit, bars }) => barPlot(`${title} (${unit})`, bars.map((bar) => [bar.label, Number(bar.count)]))))),
      section("What was checked", table("subjects", ["Outcome", "Subject"], check.subjects.map(subjectRow)))),
  ];
}

/** @type {View} */
export const checkView = {
  label: "Check",
  wide: true,
  draw({ at }) {
    const { check } = state.place;
    /** @type {Reply<Check>} */
    const reply = read(`checks/${encodeURIComponent(check ?? "latest")}`, {}, { version: 0 });
    const none = refusedWith(reply.error, 404) && note("quiet", check
      ? "That check is no longer kept: the server has the last eight since it started."
      : "A check reads every port and device, and judges the links, routes, firmware and cabling. It changes nothing. None has been made yet.");
    return [
      heading("Acceptance check"),
      at ? note("quiet", "A check is made of the present, and this one says when.")
        : form({ id: "check-form" }, run, row(spanChoice("Count errors over"), field("Cabling plan, if there is one", { name: "plan", type: "file" }), submitButton("Run a check"))),
      remark(),
      html("div", { id: "check-result" }, none || awaited(reply, drawCheck)),
    ];
  },
};
