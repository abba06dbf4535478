// The first view: the whole fabric, or the node or link that is selected.

import { refusedWith } from "../api.js";
import { html } from "../dom.js";
import { there } from "../place.js";
import { read } from "../reads.js";
import { state } from "../state.js";
import { printable, shortName } from "../text.js";
import { awaited, heading, link, note } from "../widgets.js";
import { drawLink } from "./link.js";
import { drawNode } from "./node.js";
import { drawOverview } from "./overview.js";

/** @import {View} from "./index.js" */
/** @import {Reply} from "../reads.js" */
/** @import {Shown} from "../shown.js" */
/** @import {FabricNode} from "../types.js" */

/** @type {(shown: Shown) => Reply<FabricNode> | undefined} */
const selected = ({ at }) => (state.place.node ? read(`nodes/${encodeURIComponent(state.place.node)}`, { at, showLost: true }) : undefined);

/** @type {View} */
export const fabricView = {
  label: "Fabric",
  draw(shown) {
    const { node: name = "", port } = state.place;
    const reply = selected(shown);
    if (!reply) return drawOverview(shown);
    const node = reply.data;
    const trail = html("nav", { class: "trail", "aria-label": "Back" }, link("Fabric", there({})), node && port && link(shortName(node.name), there({ node: node.guid })));
    if (node) return [trail, ...(port ? drawLink(shown, node, Number(port)) : drawNode(shown, node))];
    const absent = refusedWith(reply.error, 404) && note("quiet", shown.at ? "The fabric had no such node then." : "The fabric has no such node, and expects none.");
    return [trail, heading(shown.cabling.byGuid.get(name)?.name ?? printable(name)), absent || awaited(reply, () => [])];
  },
  marks(shown) {
    const { node, port } = state.place;
    const nodeGuid = selected(shown)?.data?.guid ?? node;
    return nodeGuid ? [{ port: { nodeGuid, number: Number(port ?? 0) }, tone: "chosen", selected: true }] : [];
  },
};
