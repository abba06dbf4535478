// A switch's forwarding table, a page at a time.

import { html } from "../dom.js";
import { go, here, placeOf, there } from "../place.js";
import { read } from "../reads.js";
import { state } from "../state.js";
import { count, number } from "../text.js";
import { awaited, badge, cells, field, link, nodeLink, row, table } from "../widgets.js";

/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {FabricNode, Routes} from "../types.js" */

const noRoute = 255;
const pageSize = 200;

/** @type {(node: FabricNode, port: number) => HTMLElement | string} */
function exit({ guid }, port) {
  if (port === noRoute) return badge("bad", "No route");
  return port ? link(String(port), there(placeOf({ nodeGuid: guid, number: port })), { class: "port", "aria-label": `Port ${port}` }) : "itself";
}

/** @type {(skip: number, routes: Routes) => HTMLElement} */
function pager(skip, { entries, totalSize }) {
  const last = Math.floor((totalSize - 1) / pageSize) * pageSize;
  /** @type {(label: string, to: number) => HTMLElement} */
  const turn = (label, to) => link(label, here({ skip: to > 0 ? String(to) : undefined }), { "data-key": label });
  const range = entries.length && entries.length < totalSize ? `${number(skip + 1)} to ${number(skip + entries.length)} of ` : "";
  return row(html("p", { id: "route-count", class: "quiet grow" }, range + count(totalSize, "entry", "entries")),
    skip > 0 && turn("Previous", Math.min(skip - pageSize, last)), skip < last && turn("Next", skip + pageSize), skip < last && turn("Last", last));
}

/** @type {(shown: Shown, node: FabricNode) => HTMLElement} */
export function drawForwarding({ at }, node) {
  const { filter, skip } = state.place;
  /** @type {Reply<Routes>} */
  const reply = read(`switches/${node.guid}/routes`, { at, query: filter, skip, pageSize });
  return html("div", { class: "stack" },
    field("Filter", {
      id: "route-filter", type: "search", value: filter, placeholder: "A name, a LID, or port:N",
      input: ({ target }) => go(here({ filter: target.value, skip: undefined }), { replace: true }),
    }),
    awaited(reply, (routes) => [
      pager(Number(skip ?? 0), routes),
      table("routes", ["LID", "Exit port", "Destination"],
        routes.entries.map(({ lid, port, destination }) => cells([String(lid), exit(node, port), destination ? nodeLink(destination) : "nobody"]))),
    ]));
}
