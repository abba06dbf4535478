// The changes to links, nodes and routes.

import { call } from "../api.js";
import { portKey } from "../cabling.js";
import { count, ownerName } from "../text.js";
import { checkbox, choice, field, verdict } from "../widgets.js";

/** @import {Action} from "./dialog.js" */
/** @import {PortRef} from "../types.js" */

/** @type {(path: string, body: object) => Promise<any>} */
const post = (path, body) => call(path, { method: "POST", body });

/**
 * Port 0 stands for a whole node. It is named by GUID, which nothing else can take.
 * @param {PortRef} port
 */
const targetOf = (port) => (port.number ? portKey(port) : port.nodeGuid);

/** @param {PortRef} port */
const nameOf = (port) => (port.number ? port.name : ownerName(port));

/** @type {[value: string, text: string][]} */
const lifetimes = [["", "Until it is undrained"], ["3600s", "For an hour"], ["28800s", "For 8 hours"], ["86400s", "For a day"], ["604800s", "For a week"]];

/** @type {(port: PortRef) => Action} */
export const drain = (port) => ({
  title: `Drain ${nameOf(port)}`,
  verb: "Drain",
  about: "Every route is moved off it, so that it can be worked on. It is no problem if it then goes down.",
  fields: () => [
    field("Reason", { name: "reason", required: true, pattern: ".*\\S.*", placeholder: "A ticket, or what is to be done" }),
    choice("How long", lifetimes, { name: "ttl" }),
    port.number > 0 && checkbox("Also turn the port off", { name: "disable" }),
    checkbox("Force it, even if hosts are cut off", { name: "force" }),
  ],
  send: ({ reason, ttl, disable, force }, how) =>
    post("drains", { target: targetOf(port), reason, ttl: ttl || undefined, disable: Boolean(disable), force: Boolean(force), ...how }),
});

/** @type {(port: PortRef) => Action} */
export const undrain = (port) => ({
  title: `Undrain ${nameOf(port)}`,
  verb: "Undrain",
  about: "It goes back into service. A port that the drain turned off is turned on.",
  send: (_, how) => call(`drains/${targetOf(port)}`, { method: "DELETE", query: how }),
});

/** @type {(port: PortRef, lost: boolean) => Action} */
export const forget = (port, lost) => ({
  title: `Forget ${lost ? "" : "the errors of "}${nameOf(port)}`,
  verb: "Forget",
  about: lost
    ? "Heddle stops expecting it, and whatever only it led to. Do this when it was removed on purpose. If it returns, it is expected again."
    : "This clears its failed loop test and the last hour's errors. Do this after changing the cable.",
  send: () => post("topology:forget", { target: targetOf(port) }),
  outcome: ({ nodeCount, linkCount, findingCount }) =>
    [verdict("good", "Forgotten", `${count(nodeCount, "node")}, ${count(linkCount, "link")} and ${count(findingCount, "finding")}.`)],
});

/** @type {Action} */
export const reroute = {
  title: "Reroute the fabric",
  verb: "Reroute",
  about: "The switches move, in safe stages, to the tables that routing from nothing gives. A running loop test ends.",
  send: (_, { dryRun }) => post("routing:reroute", { dryRun }),
};
