// Starts and stops the loop test, and shows its verdicts.

import { post } from "./api.js";
import { button, byId, fill, html, link, note, typed } from "./dom.js";
import { hurry } from "./follow.js";
import { select, state, watch } from "./state.js";
import { clock, count, number, ownerName, reason, words } from "./text.js";

/** @import {CableVerdict, LoopTest} from "./types.js" */

const mostListed = 100;
const consent = typed("loop-consent", HTMLInputElement);
const start = typed("loop-start", HTMLButtonElement);

/** @type {(verb: string, body: object, waiting: string) => Promise<void>} */
async function command(verb, body, waiting) {
  const remark = byId("loop-note");
  [remark.className, remark.textContent, start.disabled] = ["quiet", waiting, true];
  try {
    await post(`loop-test:${verb}`, body);
    remark.textContent = "";
    consent.checked = false; // each test needs its own
  } catch (error) {
    [remark.className, remark.textContent] = ["toned bad", reason(error)];
  }
  start.disabled = false;
  hurry();
}

/** @param {LoopTest} test */
function progress({ deadlineTime, settings, loopCount, round, roundCount }) {
  const total = parseFloat(settings?.duration ?? "0");
  const left = deadlineTime ? (Date.parse(deadlineTime) - Date.now()) / 1000 : total;
  return [
    note("chosen", deadlineTime ? `Running until ${clock(deadlineTime)}: ${count(loopCount, "loop")}, round ${round} of ${roundCount}` : "Writing the loops…"),
    html("progress", { max: total, value: Math.max(0, total - left), "aria-label": "Time gone" }),
    html("div", {}, button("Stop", () => command("stop", {}, "Removing the loops…"))),
  ];
}

/** @param {LoopTest} test */
const ending = (test) => [
  html("p", {}, html("b", {}, words(test.state, "LOOP_TEST_STATE_")), test.endTime && ` at ${clock(test.endTime)}`, test.endReason && `: ${test.endReason}`),
  test.lingering && note("warn", "Its loops may stay in the switches until a master has swept."),
];

/** @type {(n: number, label: string, tone: string) => HTMLElement} */
const tally = (n, label, tone) => html("li", { class: n > 0 && tone }, html("b", {}, number(n)), ` ${label}`);

/** @param {CableVerdict} cable */
const verdictItem = ({ a, b, verdict, reason: why }) =>
  html("li", { class: verdict === "VERDICT_FAILED" ? "bad" : "warn" },
    html("span", { class: "toned" }, `${words(verdict, "VERDICT_")} `),
    link(`${a.name} to ${b.name}`, () => select(a.nodeGuid, ownerName(a), a.number)), note("quiet", why));

function show() {
  const test = state.loopTest;
  const running = test?.state === "LOOP_TEST_STATE_RUNNING";
  byId("loop-form").hidden = running;
  if (!test || test.state === "LOOP_TEST_STATE_IDLE") return fill(byId("loop-result"));
  const listed = (running ? ["VERDICT_FAILED"] : ["VERDICT_FAILED", "VERDICT_UNTESTED"]).flatMap((kind) => test.cables.filter(({ verdict }) => verdict === kind));
  fill(byId("loop-result"), ...(running ? progress(test) : ending(test)),
    html("ul", { class: "tally" }, tally(test.passedCount, "passed", "good"), tally(test.failedCount, "failed", "bad"), tally(test.untestedCount, "untested", "warn")),
    html("ul", { class: "verdicts" }, ...listed.slice(0, mostListed).map(verdictItem)),
    listed.length > mostListed && note("quiet", `And ${number(listed.length - mostListed)} more, which heddle looptest status lists.`));
}

export function startLoopTest() {
  byId("loop-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const seconds = typed("loop-duration", HTMLInputElement).valueAsNumber * Number(typed("loop-unit", HTMLSelectElement).value);
    command("start", { consent: consent.checked, duration: `${seconds.toFixed(3)}s` }, "Writing the loops…");
  });
  watch(["loopTest"], show);
}
