// The whole fabric: its size, what is wrong or out of service, and its managers.

import { command } from "../actions/command.js";
import { html } from "../dom.js";
import { readHeat } from "../map/colours.js";
import { asOperator } from "../sign-in.js";
import { state } from "../state.js";
import { clock, figure, number, percent, shortName, words } from "../text.js";
import { awaited, button, cells, facts, heading, list, note, portLink, remark, row, section, table } from "../widgets.js";
import { drainItem, problemItem } from "./findings.js";

/** @import {Child} from "../dom.js" */
/** @import {Shown} from "../shown.js" */
/** @import {Status, Tally} from "../types.js" */

/** @type {(label: string, tally: Tally) => HTMLElement} */
const tally = (label, { present, expected }) =>
  html("li", { class: present < expected && "warn" }, html("b", {}, number(present)), present < expected && ` of ${number(expected)}`, html("span", {}, ` ${label}`));

/** @param {Shown} shown */
function hottest(shown) {
  const heat = readHeat(shown);
  const show = state.place.colour === "errors" ? number : percent;
  return heat && section(`Most ${state.place.colour}`, awaited(heat, ({ hottest: links }) => [
    links.length
      ? table("hottest", ["Port", "Far end", words(state.place.colour ?? "")], links.map(({ port, peer, value }) => cells([portLink(port), shortName(peer.name), show(value)])))
      : note("quiet", "No link counted any in that time."),
  ]));
}

const sweep = () => asOperator(() => command("sweeps", {}, { waiting: "Sweeping…", done: "the sweep ended." }));

/** @param {Status} status */
const manager = ({ self, role, roleReason, otherManagers, lastSweep, generation, version }) => section("This subnet manager",
  facts({
    "Runs on": self.name,
    Role: `${words(role, "ROLE_")}: ${roleReason}`,
    Others: otherManagers.map((other) => `${other.name} (${words(other.role, "ROLE_").toLowerCase()})`).join(", "),
    "Last sweep": lastSweep && `${clock(lastSweep.startTime)}, in ${figure(parseFloat(lastSweep.duration) * 1000)} ms: ${lastSweep.cause}`,
    Generation: generation,
    Version: version,
  }),
  row(button("Sweep now", sweep)), remark());

/** @type {(shown: Shown) => Child[]} */
export function drawOverview(shown) {
  const { map, status, drains, at } = shown;
  return [
    heading("Fabric"),
    html("ul", { id: "summary", class: "tally" }, tally("host adapters", map.adapterTally), tally("switches", map.switchTally), tally("links", map.linkTally)),
    hottest(shown),
    section("Problems", status.problems.length ? list("problems", status.problems, problemItem) : html("p", { id: "problems", class: "quiet" }, "None.")),
    drains.length > 0 && section("Out of service", list("drains", drains, drainItem)),
    !at && manager(status),
  ];
}
