// What the fabric did to a job's hosts.

import { html } from "../dom.js";
import { go, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state, update } from "../state.js";
import { clock, count, fromLocalInput, number, sentence, toLocalInput, words } from "../text.js";
import { timeInput } from "../time.js";
import { awaited, field, form, heading, item, link, list, note, row, section, severityTones, submitButton, verdict, withCommands } from "../widgets.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {JobFinding, JobReport} from "../types.js" */
/** @import {Values} from "../widgets.js" */

/** @type {Record<string, [tone: string, title: string]>} */
const verdicts = {
  JOB_VERDICT_CLEAR: ["good", "The fabric is clear"], JOB_VERDICT_SUSPECT: ["bad", "The fabric is suspect"], JOB_VERDICT_UNKNOWN: ["warn", "It cannot be told"],
};

/**
 * A report is costly, and says what time it covers, so it is made only when asked for.
 * @type {(shown: Shown) => Reply<JobReport> | undefined}
 */
function report({ at }) {
  const { hosts, since, until = at } = state.place;
  return hosts ? read("job", { hosts, since, until }, { version: state.commands }) : undefined;
}

/** @param {Values} values */
function ask({ hosts, since, until }) {
  go(there({ view: "job", hosts, since: fromLocalInput(since), until: fromLocalInput(until) }));
  update({ commands: state.commands + 1 });
}

/** @param {JobFinding} finding */
const findingItem = ({ kind, severity, port, endTime, message, advice }) =>
  item({
    tone: severityTones[severity], title: words(kind), href: port && there(placeOf(port)),
    aside: endTime && link(clock(endTime), there({ ...(port && placeOf(port)), at: endTime }), { title: "Show the fabric as it was then" }),
  }, html("p", {}, message), advice && note("quiet", ...withCommands(advice)));

/** @param {JobReport} job */
const drawReport = (job) => [
  verdict(...verdicts[job.verdict], sentence(job.summary)),
  note("quiet", `${count(job.hostCount, "host")}, ${count(job.adapterCount, "adapter")} and ${count(job.linkCount, "link")}, from ${clock(job.since)} to ${clock(job.until)}.`),
  job.findings.length > 0 && section("Findings", list("findings", job.findings, findingItem, job.findings.length),
    job.findingCount > job.findings.length && note("quiet", `And ${number(job.findingCount - job.findings.length)} lesser ones.`)),
  job.gaps.length > 0 && section("What this leaves out", ...job.gaps.map((gap) => note("quiet", gap))),
];

/** @type {View} */
export const jobView = {
  label: "Job",
  draw(shown) {
    const { hosts, since, until } = state.place;
    const reply = report(shown);
    return [
      heading("Why was my job slow?"),
      form({ id: "job", class: "stack" }, ask,
        row(field("Hosts", { name: "hosts", value: hosts, required: true, placeholder: "node[001-064]", maxlength: 20_000 }), submitButton("Examine")),
        html("div", { class: "row times" },
          field("Since", { ...timeInput, name: "since", value: toLocalInput(since) }), field("Until", { ...timeInput, name: "until", value: toLocalInput(until) }))),
      html("div", { id: "job-result", "aria-live": "polite" }, reply ? awaited(reply, drawReport)
        : note("quiet", "Heddle follows the routes among these hosts, and ranks what was wrong on the links that they used. Without times, it takes the last hour.")),
    ];
  },
  marks: (shown) => (report(shown)?.data?.findings ?? []).toReversed().flatMap(({ port, severity }) => (port ? { port, tone: severityTones[severity] } : [])),
};
