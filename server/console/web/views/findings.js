// Problems and drains, wherever they are listed.

import { actionButton } from "../actions/dialog.js";
import { undrain } from "../actions/fabric.js";
import { portKey } from "../cabling.js";
import { html } from "../dom.js";
import { placeOf, there } from "../place.js";
import { clock, printable, words } from "../text.js";
import { item, link, severityTones, time } from "../widgets.js";

/** @import {Drain, Problem} from "../types.js" */

/** @param {Problem} problem */
export function problemItem({ kind, severity, message, port, startTime }) {
  const href = kind === "intent_unconfirmed" ? there({ view: "partitions" }) : port && there(placeOf(port));
  const aside = html("span", { class: "quiet" }, `${words(severity, "SEVERITY_")} · `, time(startTime));
  return item({ tone: severityTones[severity], title: words(kind), href, key: kind + (port ? portKey(port) : message), aside }, html("p", {}, message));
}

/** @param {Drain} drain */
export const drainTitle = ({ port, disable }) => (disable ? "Disabled" : port.number ? "Drained" : "Switch drained");

/** @param {Drain} drain */
export const drainReason = ({ reason, expireTime }) => (printable(reason) || "no reason given") + (expireTime ? `, until ${clock(expireTime)}` : "");

/** @param {Drain} drain */
export function drainItem(drain) {
  const { port, peer, createTime } = drain;
  return item({ tone: "drained", title: drainTitle(drain), key: portKey(port), aside: createTime && time(createTime) },
    html("p", {}, link(port.name + (peer ? ` to ${peer.name}` : ""), there(placeOf(port))), `: ${drainReason(drain)}`),
    actionButton("Undrain", undrain(port), { class: "small" }));
}
