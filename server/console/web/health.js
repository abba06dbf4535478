// Says how the fabric stands, and lists what is wrong.

import { byId, fill, html } from "./dom.js";
import { select, state, watch } from "./state.js";
import { clock, count, number, ownerName, words } from "./text.js";

/** @import {Finding} from "./findings.js" */

const mostListed = 100;

/** @returns {[tone: string, text: string]} */
function verdict() {
  const { status, findings, lost } = state;
  if (lost) return ["bad", "State unknown"];
  if (!status) return ["", "Connecting…"];
  const problems = findings.length ? count(findings.length, "problem") : "";
  /** @type {(tone: string, text: string) => [string, string]} */
  const withProblems = (tone, text) => (problems ? [tone === "bad" ? tone : "warn", `${text}, with ${problems}`] : [tone, text]);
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
  const summary = state.status?.summary;
  byId("summary").textContent = summary
    ? [count(summary.adapters, "host adapter"), count(summary.switches, "switch", "switches"), count(summary.links, "cable")].join(" · ")
    : "";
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

function showFindings() {
  const { findings, generation } = state;
  const more = findings.length - mostListed;
  fill(byId("findings"), ...findings.slice(0, mostListed).map(findingItem),
    more > 0 && html("li", { class: "quiet" }, `And ${number(more)} more.`),
    !findings.length && html("li", { class: "quiet" }, Number(generation) ? "None." : "Not known yet."));
}

export function startHealth() {
  watch(["status", "findings", "lost"], showHealth);
  watch(["lost"], showLost);
  watch(["findings", "generation"], showFindings);
}
