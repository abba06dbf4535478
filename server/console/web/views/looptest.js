// Starts and stops the loop test, and shows its verdicts.

import { command } from "../actions/command.js";
import { html } from "../dom.js";
import { placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { asOperator } from "../sign-in.js";
import { state } from "../state.js";
import { clock, count, number, words } from "../text.js";
import { awaited, button, checkbox, choice, field, form, heading, item, list, note, remark, row, submitButton } from "../widgets.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {CableVerdict, LoopTest} from "../types.js" */
/** @import {Values} from "../widgets.js" */

const longest = 7 * 86_400;
/** A larger test's links are fetched only when one fails, and at the end. */
const liveVerdicts = 2000;

/** @returns {Reply<LoopTest>} */
const latestTest = () => read("loop-test", { pageSize: 1 }, { version: [state.heard, state.commands].join() });

/** @returns {CableVerdict[] | undefined} */
function verdicts() {
  const test = state.shown?.at ? undefined : latestTest().data;
  if (!test?.startTime) return undefined;
  const version = [test.startTime, test.state, test.failedCount, test.cableCount <= liveVerdicts && test.passedCount].join();
  return /** @type {Reply<LoopTest>} */ (read("loop-test", {}, { all: "cables", version })).data?.cables;
}

/** @type {(values: Values, settings: HTMLFormElement) => void} */
function start({ duration, unit, consent }, settings) {
  const seconds = Number(duration) * Number(unit);
  const input = /** @type {HTMLInputElement} */ (settings.elements.namedItem("duration"));
  input.setCustomValidity(seconds > longest ? "A test can last 7 days at most." : "");
  if (!input.reportValidity()) return;
  settings.reset(); // each test needs its own consent
  asOperator(() => command("loop-test:start", { consent: Boolean(consent), duration: `${seconds.toFixed(3)}s` }, { waiting: "Starting…" }));
}

const startForm = () => form({ id: "loop-form", class: "stack", input: ({ target }) => target.form.elements.duration.setCustomValidity("") }, start,
  checkbox("I accept that the loops can stall other traffic on their VL while the test runs.", { name: "consent", required: true }),
  row(field("Duration", { name: "duration", type: "number", min: 0.1, step: "any", value: 10, required: true }),
    choice("Unit", [["1", "seconds"], ["60", "minutes"], ["3600", "hours"]], { name: "unit" }), submitButton("Start")));

/** @param {LoopTest} test */
function progress({ deadlineTime, settings, loopCount, round, roundCount }) {
  const total = parseFloat(settings?.duration ?? "0");
  const left = deadlineTime ? (Date.parse(deadlineTime) - Date.now()) / 1000 : total;
  return html("div", { id: "loop-running", class: "stack" },
    row(html("progress", { "aria-label": "Time gone", value: total ? 1 - left / total : 0 }),
      button("Stop", () => asOperator(() => command("loop-test:stop", {}, { waiting: "Removing the loops…" })))),
    note("chosen", deadlineTime ? `Running until ${clock(deadlineTime)}: ${count(loopCount, "loop")}, round ${round} of ${roundCount}` : "Writing the loops…"));
}

/** @type {(n: number, label: string, tone: string) => HTMLElement} */
const tally = (n, label, tone) => html("li", { class: n > 0 && tone }, html("b", {}, number(n)), html("span", {}, ` ${label}`));

/** @param {CableVerdict} cable */
const verdictItem = ({ a, b, verdict, reason }) =>
  item({ tone: verdict === "VERDICT_FAILED" ? "bad" : "warn", title: words(verdict, "VERDICT_"), href: there(placeOf(a)) }, html("p", {}, `${a.name} to ${b.name}: ${reason}`));

/** @param {LoopTest} test */
function results(test) {
  const running = test.state === "LOOP_TEST_STATE_RUNNING";
  const listed = ["VERDICT_FAILED", ...(running ? [] : ["VERDICT_UNTESTED"])].flatMap((kind) => verdicts()?.filter(({ verdict }) => verdict === kind) ?? []);
  return html("div", { id: "loop-result", class: "stack" },
    !running && html("p", {}, html("b", {}, words(test.state, "LOOP_TEST_STATE_")), test.endTime && ` at ${clock(test.endTime)}`, test.endReason && `: ${test.endReason}`),
    test.lingering && note("warn", "Its loops may stay in the switches until a master has swept."),
    html("ul", { class: "tally" }, tally(test.passedCount, "passed", "good"), tally(test.failedCount, "failed", "bad"), tally(test.untestedCount, "untested", "warn")),
    list("verdicts", listed, verdictItem));
}

/** @type {View} */
export const loopTestView = {
  label: "Loop test",
  draw: ({ at, status }) => [
    heading("Loop test"),
    note("quiet", "Packets circulate on spare LIDs, and the port counters give a verdict on each link between switches."),
    at ? html("p", {}, "Loop tests have no history. One that a link had failed is among that time's problems.") : awaited(latestTest(), (test) => [
      test.state === "LOOP_TEST_STATE_RUNNING" ? progress(test)
        : status.role === "ROLE_MASTER" ? startForm() : html("p", {}, "Only the master can run a loop test, and this SM is not the master."),
      remark(),
      test.state !== "LOOP_TEST_STATE_IDLE" && results(test),
    ]),
  ],
  verdicts,
  marks: () => (verdicts() ?? []).filter(({ verdict }) => verdict === "VERDICT_FAILED").map(({ a }) => ({ port: a, tone: "bad" })),
};
