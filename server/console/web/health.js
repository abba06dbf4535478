// Says how the fabric stands, and lists what is wrong or out of service.

import { byId, fill, html } from "./dom.js";
import { select, state, watch } from "./state.js";
import { clock, count, number, ownerName, words } from "./text.js";

/** @import {Finding} from "./findings.js" */

const mostListed = 100;

/** @param {boolean} drained */
const listed = (drained) => state.findings.filter(({ tone }) => (tone === "drained") === drained);

/** @returns {[tone: string, text: string]} */
function verdict() {
  const { status, lost } = state;
  if (lost) return ["bad", "State unknown"];
  if (!status) return ["", "Connecting…"];
  const problems = listed(false).filter(({ tone }) => tone !== "quiet").length;
  const critical = status.problems.some(({ severity }) => severity === "SEVERITY_CRITICAL");
  /** @type {(tone: string, text: string) => [string, string]} */
  const withProblems = (tone, text) => (problems ? [tone === "bad" || critical ? "bad" : "warn", `${text}, with ${count(problems, "problem")}`] : [tone, text]);
  if (status.up) return withProblems("good", "Fabric up");
  if (status.role !== "ROLE_MASTER") return withProblems("chosen", words(status.role, "ROLE_"));
  return status.progress ? withProblems("warn", `Sweeping: ${status.progress.phase}`) : withProblems("bad", "Fabric not up");
}

function showHealth() {
  const [tone, text] = verdict();
  const health = byId("health");
  health.className = tone;
  if (health.textContent !== text) health.textContent = text; // or a screen reader would repeat it
  document.title = `${text} · Heddle`;
}

function showSummary() {
  const { status, drains } = state;
  const summary = status?.summary;
  const counts = summary ? [count(summary.adapters, "host adapter"), count(summary.switches, "switch", "switches"), count(summary.links, "cable")] : [];
  if (drains.length) counts.push(count(drains.length, "drain"));
  fill(byId("summary"), ...counts.map((text) => html("span", {}, text)));
}

function showLost() {
  byId("lost").hidden = !state.lost;
  byId("lost").textContent = state.lost ?? "";
  document.body.classList.toggle("stale", Boolean(state.lost));
}

/** @param {Finding} finding */
function findingItem({ tone, title, message, time, ports: [port] }) {
  const attributes = port && { type: "button", "data-key": title + port.name, click: () => select(port.nodeGuid, ownerName(port), port.number) };
  return html("li", {}, html(port ? "button" : "div", { class: `finding ${tone}`, ...attributes },
    html("b", { class: "toned" }, title), html("time", {}, time && clock(time)), html("span", {}, message)));
}

/** @type {(id: string, findings: Finding[]) => void} */
function showList(id, findings) {
  const more = findings.length - mostListed;
  fill(byId(id), ...findings.slice(0, mostListed).map(findingItem),
    more > 0 && html("li", { class: "quiet" }, `And ${number(more)} more.`),
    !findings.length && html("li", { class: "quiet" }, Number(state.generation) ? "None." : "Not known yet."));
}

function showFindings() {
  showList("findings", listed(false));
  showList("drains", listed(true));
  byId("drains").hidden = byId("drains-title").hidden = !state.drains.length;
}

export function startHealth() {
  watch(["status", "findings", "lost"], showHealth);
  watch(["status", "drains"], showSummary);
  watch(["lost"], showLost);
  watch(["findings", "generation"], showFindings);
}
