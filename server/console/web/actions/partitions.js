// The changes to partitions.

import { call } from "../api.js";
import { html } from "../dom.js";
import { printable } from "../text.js";
import { checkbox, field, note, row } from "../widgets.js";

/** @import {Action} from "./dialog.js" */
/** @import {Member, Partition} from "../types.js" */

const sets = new Set(["all", "all_adapters", "all_switches", "all_routers", "self"]);

/** @param {Member} member */
export const memberName = ({ guid, host, set }) => printable(guid || host || set || "");

/**
 * A word that was there already means what it did, even if it is a host that is called "all".
 * @type {(text: string, full: boolean, old: Member[]) => Member[]}
 */
function readMembers(text, full, old) {
  const known = new Map(old.map((member) => [memberName(member), member]));
  return (text.match(/(?:\[[^\]]*\]|[^\s,;])+/g) ?? []).map((word) => {
    const fresh = sets.has(word.toLowerCase()) ? { set: word.toLowerCase() } : /^0x[0-9a-f]+$/i.test(word) ? { guid: word } : { host: word };
    return { ...(known.get(word) ?? fresh), full };
  });
}

/** @type {(label: string, name: string, members: Member[]) => HTMLElement} */
const membersField = (label, name, members) =>
  html("label", {}, label, html("textarea", { name, rows: 2, spellcheck: "false", maxlength: 400_000 }, members.map(memberName).join(" ")));

/**
 * It holds to the revision of the list that it began from, so that it undoes nobody's change.
 * @type {(all: {partitions: Partition[], revision: string}, old?: Partition) => Action}
 */
export function editPartition({ partitions, revision }, old) {
  const members = old?.members ?? [];
  return {
    title: old ? `Edit partition ${old.pkey}` : "New partition",
    verb: "Save",
    about: "A full member can talk to any other. Two limited members cannot talk to each other.",
    fields: () => [
      row(!old && field("P_Key", { name: "pkey", required: true, placeholder: "0x0010", pattern: "\\s*(0[xX][0-9a-fA-F]{1,4}|[1-9][0-9]{0,4})\\s*", title: "A number, such as 16 or 0x0010" }),
        field("Name", { name: "name", value: old?.name })),
      membersField("Full members", "full", members.filter(({ full }) => full)),
      membersField("Limited members", "limited", members.filter(({ full }) => !full)),
      note("quiet", "Host names, hostlists such as node[01-08], GUIDs, or all, all_adapters, all_switches, all_routers and self."),
      checkbox("Make its IPoIB broadcast group", { name: "ipoib", checked: old?.ipoib ?? true }),
      checkbox("Put its key at index 0 of its members' tables", { name: "index0", checked: old?.index0 }),
    ],
    async send({ pkey = old?.pkey ?? "", name, full, limited, ipoib, index0 }, { dryRun }) {
      const taken = !old && partitions.find((other) => Number(other.pkey) === (Number(pkey) & 0x7fff));
      if (taken) throw new Error(`There is already a partition ${taken.pkey}: edit that one.`);
      const given = [...readMembers(full, true, members), ...readMembers(limited, false, members)];
      const body = { ...old, name, members: given, ipoib: Boolean(ipoib), index0: Boolean(index0), dryRun, ifRevision: revision };
      return call(`partitions/${pkey}`, { method: "PUT", body });
    },
  };
}

/** @type {(partition: Partition) => Action} */
export const deletePartition = ({ pkey }) => ({
  title: `Delete partition ${pkey}`,
  verb: "Delete",
  about: "Its members lose its key. The default partition is not removed, but goes back to how it started.",
  send: (_, how) => call(`partitions/${pkey}`, { method: "DELETE", query: how }),
});

/** @type {Action} */
export const adoptPartitions = {
  title: "Adopt the partitions that were found",
  verb: "Adopt",
  about: "The P_Keys that the ports hold are stored as this SM's partitions, and the hold ends.",
  send: (_, how) => call("partitions:adopt", { method: "POST", body: how }),
};

/** @type {Action} */
export const replacePartitions = {
  title: "Replace the partitions that were found",
  verb: "Replace",
  about: "This SM writes its own partitions, which may give hosts more access, and the hold ends.",
  send: (_, how) => call("partitions:replace", { method: "POST", body: how }),
};
