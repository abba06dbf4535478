// Who may talk to whom.

import { actionButton } from "../actions/dialog.js";
import { adoptPartitions, deletePartition, editPartition, memberName, replacePartitions } from "../actions/partitions.js";
import { html } from "../dom.js";
import { read } from "../reads.js";
import { number, printable, sentence } from "../text.js";
import { awaited, badge, facts, heading, note, row, verdict } from "../widgets.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Member, Partition} from "../types.js" */

/** @typedef {{partitions: Partition[], revision: string}} Partitions */

const mostNamed = 24;

/** @param {Member[]} members */
const named = (members) => members.slice(0, mostNamed).map(memberName).join(", ") + (members.length > mostNamed ? ` and ${number(members.length - mostNamed)} more` : "");

/** @type {(all: Partitions, partition: Partition) => HTMLElement} */
function partitionCard(all, partition) {
  const { pkey, name, members, ipoib, index0, fromFile } = partition;
  return html("li", { class: "partition stack", "data-key": pkey },
    row(html("h3", { class: "grow" }, html("code", {}, pkey), ` ${printable(name)}`), ipoib && badge("plain", "IPoIB"), index0 && badge("plain", "Index 0")),
    members.length ? facts({ Full: named(members.filter(({ full }) => full)), Limited: named(members.filter(({ full }) => !full)) }) : note("quiet", "No members."),
    fromFile ? note("quiet", "The partitions file defines it: change it there.") : row(
      actionButton("Edit", editPartition(all, partition), { class: "small", "aria-label": `Edit ${pkey}` }),
      actionButton("Delete", deletePartition(partition), { class: "small", "aria-label": `Delete ${pkey}` })));
}

/** @type {View} */
export const partitionsView = {
  label: "Partitions",
  wide: true,
  draw({ at, status, version }) {
    /** @type {Reply<Partitions>} A reload of the file makes an event, and need not make a revision. */
    const reply = read("partitions", { at }, { all: "partitions", version: [version, status.lastSequence].join() });
    const hold = status.problems.find(({ kind }) => kind === "intent_unconfirmed");
    return [
      heading("Partitions"),
      hold && html("div", { id: "hold", class: "stack" }, verdict("warn", "On hold after a failover", sentence(hold.message.replace(/: run `.*/, ""))),
        row(actionButton("Adopt what was found", adoptPartitions), actionButton("Replace it with this SM's own", replacePartitions))),
      awaited(reply, (all) => [
        row(actionButton("New partition", editPartition(all), { class: "primary" })),
        all.partitions.length ? html("ul", { id: "partitions", class: "cards" }, ...all.partitions.map((one) => partitionCard(all, one))) : note("quiet", "This SM had none in force."),
      ]),
    ];
  },
};
