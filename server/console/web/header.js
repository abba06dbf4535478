// Says how the fabric stands now, who manages it, who the user is, and whether the page is live.

import { byId, html, patch } from "./dom.js";
import { here, there } from "./place.js";
import { askForToken } from "./sign-in.js";
import { state } from "./state.js";
import { clock, words } from "./text.js";
import { currentView, views } from "./views/index.js";
import { button, link } from "./widgets.js";

/** @import {Child} from "./dom.js" */

/** @type {Record<string, string>} */
const tones = { CONDITION_GOOD: "good", CONDITION_UNCONFIRMED: "chosen", CONDITION_WARNING: "warn", CONDITION_CRITICAL: "bad" };

/** @returns {[tone: string, text: string]} */
function health() {
  const { now, outage, place } = state;
  if (outage) return ["bad", "Not live"];
  return now ? [tones[now.health.condition], (place.at ? "Now: " : "") + now.health.headline] : ["plain", "Connecting…"];
}

/** @type {(label: string, value: string) => HTMLElement} */
const labelled = (label, value) => html("p", { title: value }, html("span", { class: "quiet" }, `${label} `), html("b", {}, value));

function identity() {
  const { now, outage } = state;
  const known = outage ? undefined : now;
  return [
    html("div", { id: "managers" },
      labelled("This SM", known ? words(known.role, "ROLE_") : "unknown"),
      labelled("Master", known ? (known.master?.name ?? "none") : "unknown")),
    button(known ? (known.caller.operator ? "Operator" : "Viewer") : "Sign in", askForToken, { id: "caller", title: "Change this tab's token" }),
  ];
}

/** @type {(id: string, tone: string, ...children: Child[]) => HTMLElement} */
const notice = (id, tone, ...children) => html("p", { id, class: `notice ${tone}`, role: tone === "bad" ? "alert" : undefined }, ...children);

function notices() {
  const { now, outage, heard, place, shown } = state;
  const at = shown ? shown.at : place.at;
  const elsewhere = !outage && now?.role !== "ROLE_MASTER" && now?.master;
  return [
    outage && notice("outage", "bad", html("b", {}, "Not live. "), outage.message, heard ? ` This is what was known at ${clock(heard)}.` : "",
      outage.needsToken && button("Sign in", askForToken)),
    elsewhere && notice("elsewhere", "chosen", `The master is ${elsewhere.name}. This SM shows the fabric as it last read it, and writes nothing to it.`),
    at && notice("past", "past", html("b", {}, `As it was at ${clock(at)}`), shown && `, in generation ${shown.status.generation}.`,
      link("What changed", there({ view: "history" })), link("Back to live", here({ at: undefined }))),
  ];
}

export function drawHeader() {
  const [tone, text] = health();
  patch(byId("standing"), link(text, there({ at: undefined }), { id: "health", class: tone, title: text }));
  patch(byId("identity"), ...identity());
  patch(byId("views"), ...[...views].map(([view, { label }]) => link(label, there({ view }), { "aria-current": label === currentView().label && "page" })));
  patch(byId("notices"), ...notices());
  document.body.classList.toggle("stale", Boolean(state.outage));
  document.title = `${text} · ${currentView().label} · Heddle`;
}
