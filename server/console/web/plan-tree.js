// Lays out a tree: in rows while a tier fits in one, and otherwise as a card for each pod.

import { portKey } from "./fabric.js";
import { betweenTiers, boxAt, bundle, emptyPlan, enclose, hostCables, placeHosts } from "./plan.js";
import { count, number } from "./text.js";

/** @import {Cable, Fabric} from "./fabric.js" */
/** @import {Box, Plan} from "./plan.js" */
/** @import {Tree} from "./shape.js" */

const width = 960;
const longestRow = 48;
/** Up to this many switches, a card has room for their names. */
const mostNamed = 200;

/** @type {(tier: number, tiers: number) => string} */
const tierName = (tier, tiers) => (tier === 0 ? "Leaves" : tier === 1 ? "Spines" : tier === tiers - 1 ? "Cores" : `Tier ${tier + 1}`);

/** @type {(fabric: Fabric, tree: Tree) => Plan} */
export const planTree = (fabric, tree) => (tree.tiers.every((tier) => tier.length <= longestRow) ? planRows : planCards)(fabric, tree);

/** @type {(fabric: Fabric, tree: Tree) => Plan} */
function planRows(fabric, { tiers, pods }) {
  const plan = emptyPlan(betweenTiers, true);
  const rise = Math.max(150, 330 / (tiers.length - 1));
  tiers.forEach((tier, level) => {
    const slot = width / tier.length;
    const upright = slot < 72;
    const [w, h] = upright ? [Math.min(26, slot - 5), tiers.length > 2 ? 76 : 124] : [Math.min(124, slot - 12), 34];
    const y = -level * rise;
    plan.captions.push({ x: -14, y, text: tierName(level, tiers.length), size: 20, anchor: "end" });
    tier.forEach((guid, i) => {
      plan.switches.set(guid, { x: (i + 0.5) * slot, y, w, h });
      placeHosts(plan, fabric, guid, { pitch: upright ? w / 2 : 18, gap: level ? 4 : 16, above: level > 0 });
    });
    if (level === 0) plan.captions.push({ x: -14, y: h / 2 + 25, text: "Hosts", size: 20, anchor: "end" });
  });
  if (pods.length > 1) {
    const areas = pods.map((pod) => enclose(pod.flat().flatMap((guid) => plan.switches.get(guid) ?? []), tiers[0].length > 24 ? 2 : 6));
    plan.areas = areas.every((area, i) => i === 0 || area.x - area.w / 2 >= areas[i - 1].x + areas[i - 1].w / 2) ? areas : [];
  }
  bundle(plan, fabric.cables, (guid) => plan.switches.get(guid));
  return plan;
}

/**
 * Spreads n things evenly over the fewest rows.
 * @type {(n: number, most: number) => number}
 */
const evenColumns = (n, most) => Math.ceil(n / Math.ceil(n / Math.max(2, Math.floor(most))));

/**
 * Packs switches into rows, centred on x, and returns the y of their foot.
 * @type {(plan: Plan, guids: string[], at: {x: number, top: number, columns: number, pitch: number, aspect: number}) => number}
 */
function pack(plan, guids, { x, top, columns, pitch, aspect }) {
  const used = Math.min(columns, guids.length);
  guids.forEach((guid, i) => plan.switches.set(guid,
    { x: x + ((i % used) - (used - 1) / 2) * pitch * aspect, y: top + (Math.floor(i / used) + 0.5) * pitch, w: pitch * (aspect - 0.24), h: pitch * 0.76 }));
  return top + Math.ceil(guids.length / columns) * pitch;
}

/** @type {(fabric: Fabric, tree: Tree) => Plan} */
function planCards(fabric, { tiers, pods }) {
  const plan = emptyPlan(betweenTiers, false);
  const gutter = 14;
  const across = Math.min(pods.length, Math.ceil(Math.sqrt(pods.length * 2.2)));
  const slot = width / across;
  const widest = Math.max(...pods.flat().map((tier) => tier.length));
  const named = fabric.switches.size <= mostNamed && pods.length <= 2;
  const aspect = named ? 3 : 1;
  const room = (slot - gutter - 8) / aspect;
  const columns = evenColumns(widest, room / (named ? 30 : pods.length > 8 ? 9 : 22));
  const pitch = Math.min(30, room / columns);

  const cores = tiers[tiers.length - 1];
  const corePitch = named ? pitch : cores.length > 150 ? 11.4 : 22;
  const coreColumns = evenColumns(cores.length, (width - 2 * gutter) / corePitch / aspect);
  const coreFoot = pack(plan, cores, { x: width / 2, top: 24, columns: coreColumns, pitch: corePitch, aspect }) + 8;
  plan.areas.push(boxAt(0, 0, width, coreFoot));
  plan.captions.push({ x: 12, y: 13, text: `${tierName(tiers.length - 1, tiers.length)} · ${number(cores.length)}`, size: 12, anchor: "start" });

  let [top, foot] = [0, coreFoot + (named ? 48 : 12)];
  pods.forEach((pod, i) => {
    if (i % across === 0) top = foot + 16;
    const left = (i % across) * slot + gutter;
    const card = planCard(plan, fabric, pod, { left, top, w: slot - gutter, columns, pitch, aspect, title: pods.length > 1 ? `Pod ${i + 1}` : "Leaves" });
    foot = Math.max(foot, top + card.h);
    const uplinks = cablesBetween(fabric, pod[pod.length - 1], cores);
    const path = i < across ? `M${card.x},${top}V${coreFoot}` : `M${card.x},${top}v-8H${left - gutter / 2}V${coreFoot}`;
    plan.bundles.push({ path, cables: uplinks, width: 2, opacity: 1 });
  });
  return plan;
}

/** @type {(fabric: Fabric, these: string[], those: string[]) => Cable[]} */
function cablesBetween(fabric, these, those) {
  const others = new Set(those);
  return these.flatMap((guid) => fabric.switches.get(guid)?.cables ?? []).filter(({ a, b }) => others.has(a.nodeGuid) || others.has(b.nodeGuid));
}

/** @type {(plan: Plan, fabric: Fabric, pod: string[][], at: {left: number, top: number, w: number, columns: number, pitch: number, aspect: number, title: string}) => Box} */
function planCard(plan, fabric, pod, { left, top, w, columns, pitch, aspect, title }) {
  const x = left + w / 2;
  let y = top + 22;
  for (let level = pod.length - 1; level >= 0; level--) {
    y = pack(plan, pod[level], { x, top: y, columns, pitch, aspect });
    if (level === 0) break;
    const path = [-0.3, 0, 0.3].map((offset) => `M${x + offset * w},${y + 3}v${pitch * 1.5 - 6}`).join("");
    plan.bundles.push({ path, cables: cablesBetween(fabric, pod[level], pod[level - 1]), width: 2, opacity: 1 });
    y += pitch * 1.5;
  }
  let hosts = 0;
  for (const guid of pod.flat()) {
    for (const { a, downSince } of hostCables(fabric, guid)) {
      plan.hosts.set(portKey(a), { x: plan.switches.get(guid)?.x ?? x, y: y + 6, w: 5, h: 5 });
      if (!downSince) hosts++;
    }
  }
  const card = boxAt(left, top, w, y + 25 - top);
  plan.areas.push(card);
  plan.captions.push({ x, y: top + 12, text: title, size: 12, anchor: "middle" }, { x, y: y + 15, text: count(hosts, "host"), size: 11, anchor: "middle" });
  return card;
}
