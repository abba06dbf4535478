// Starts and stops the loop test, and shows its verdicts.

import { post } from "./api.js";
import { byId, fill, html, link, note, setHidden, typed } from "./dom.js";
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
  if (document.activeElement === start) byId("loop").focus(); // a disabled button drops the focus
  [remark.className, remark.textContent, start.disabled] = ["quiet", waiting, true];
  try {
    await post(`loop-test:${verb}`, body);
    remark.textContent = "";
  } catch (error) {
    [remark.className, remark.textContent] = ["toned bad", reason(error)];
  }
  start.disabled = false;
  hurry();
}

/** @param {LoopTest} test */
function showProgress({ deadlineTime, settings, loopCount, round, roundCount }) {
  const total = parseFloat(settings?.duration ?? "0");
  const left = deadlineTime ? (Date.parse(deadlineTime) - Date.now()) / 1000 : total;
  byId("loop-stage").textContent = deadlineTime
    ? `Running until ${clock(deadlineTime)}: ${count(loopCount, "loop")}, round ${round} of ${roundCount}`
    : "Writing the loops…";
  typed("loop-progress", HTMLProgressElement).value = total ? 1 - left / total : 0;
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

/** The controls stay in the page: a button that was redrawn at each poll would lose the clicks that straddle one. */
function showControls() {
  const { loopTest, status } = state;
  const running = loopTest?.state === "LOOP_TEST_STATE_RUNNING";
  const master = status?.role === "ROLE_MASTER";
  setHidden(byId("loop-form"), running || !master);
  setHidden(byId("loop-barred"), running || master || !status);
  setHidden(byId("loop-running"), !running);
  if (running) showProgress(loopTest);
}

function showVerdicts() {
  const test = state.loopTest;
  const running = test?.state === "LOOP_TEST_STATE_RUNNING";
  if (!test || test.state === "LOOP_TEST_STATE_IDLE") return fill(byId("loop-result"));
  const listed = (running ? ["VERDICT_FAILED"] : ["VERDICT_FAILED", "VERDICT_UNTESTED"]).flatMap((kind) => test.cables.filter(({ verdict }) => verdict === kind));
  fill(byId("loop-result"), ...(running ? [] : ending(test)),
    html("ul", { class: "tally" }, tally(test.passedCount, "passed", "good"), tally(test.failedCount, "failed", "bad"), tally(test.untestedCount, "untested", "warn")),
    html("ul", { class: "verdicts" }, ...listed.slice(0, mostListed).map(verdictItem)),
    listed.length > mostListed && note("quiet", `And ${number(listed.length - mostListed)} more, which heddle looptest status lists.`));
}

export function startLoopTest() {
  byId("loop-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const seconds = typed("loop-duration", HTMLInputElement).valueAsNumber * Number(typed("loop-unit", HTMLSelectElement).value);
    command("start", { consent: consent.checked, duration: `${seconds.toFixed(3)}s` }, "Starting…");
    consent.checked = false; // each test needs its own
  });
  byId("loop-stop").addEventListener("click", () => command("stop", {}, "Removing the loops…"));
  watch(["loopTest", "status"], showControls);
  watch(["loopTest"], showVerdicts);
}
