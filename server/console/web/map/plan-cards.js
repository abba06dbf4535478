// Lays out a large tree: the cores and each chassis above, and a card for each pod below.

import { portKey } from "../cabling.js";
import { count, number } from "../text.js";
import { betweenTiers, boxAt, chassisName, emptyPlan, hostCables, tierName, width } from "./plan.js";

/** @import {Cable, Cabling} from "../cabling.js" */
/** @import {Box, Plan} from "./plan.js" */
/** @import {Tree} from "./shape.js" */

/** @typedef {{title: string, tiers: string[][]}} Card Leaves first. */

const gutter = 14;
/** Up to this many switches, a card has room for their names. */
const mostNamed = 200;

/** @type {(cabling: Cabling, tree: Tree) => Plan} */
export function planCards(cabling, { tiers, chassis, cores, pods }) {
  const plan = emptyPlan(betweenTiers, false);
  const named = cabling.switches.size <= mostNamed && pods.length <= 2;
  const upper = chassis.map((one, i) => ({ title: chassisName(cabling, one, i), tiers: one }));
  if (cores.length) upper.push({ title: `${tierName(tiers.length - 1, tiers.length)} · ${number(cores.length)}`, tiers: [cores] });
  const lower = pods.map((pod, i) => ({ title: pod.slice(1).flat().length ? `Pod ${i + 1}` : `Leaves · ${number(pod[0].length)}`, tiers: pod }));

  const above = planDeck(plan, cabling, upper, { top: 0, named });
  const foot = Math.max(...above.map(({ y, h }) => y + h / 2));
  const below = planDeck(plan, cabling, lower, { top: foot + (named ? 56 : 28), named });
  const upperSwitches = upper.flatMap((card) => card.tiers.flat());
  const rail = upper.length > 1 ? foot + 14 : foot;
  below.forEach(({ x, y, w, h }, i) => {
    const top = y - h / 2;
    const path = Math.round(top) === Math.round(below[0].y - below[0].h / 2) ? `M${x},${top}V${rail}` : `M${x},${top}v-8H${x - (w + gutter) / 2}V${rail}`;
    addLine(plan, path, cablesBetween(cabling, lower[i].tiers.flat(), upperSwitches));
  });
  if (upper.length === 1) return plan;
  above.forEach(({ x, y, h }, i) => {
    const own = new Set(upper[i].tiers.flat());
    addLine(plan, `M${x},${y + h / 2}V${rail}H${width / 2}`, cablesBetween(cabling, [...own], [...cabling.switches.keys()].filter((guid) => !own.has(guid))));
  });
  return plan;
}

/** @type {(plan: Plan, path: string, cables: Cable[]) => void} */
function addLine(plan, path, cables) {
  if (cables.length) plan.bundles.push({ path, cables, width: 2, opacity: 1 });
}

/**
 * Spreads n things evenly over the fewest rows.
 * @type {(n: number, most: number) => number}
 */
const evenColumns = (n, most) => Math.ceil(n / Math.ceil(n / Math.max(2, Math.floor(most))));

/**
 * Lays cards out in rows across the whole width.
 * @type {(plan: Plan, cabling: Cabling, cards: Card[], at: {top: number, named: boolean}) => Box[]}
 */
function planDeck(plan, cabling, cards, { top, named }) {
  const across = Math.min(cards.length, Math.max(4, Math.ceil(Math.sqrt(cards.length * 2.2))));
  const slot = width / across;
  const widest = Math.max(...cards.flatMap(({ tiers }) => tiers.map((tier) => tier.length)));
  const aspect = named ? 3 : 1;
  const room = (slot - gutter - 8) / aspect;
  const largest = named ? 26 : cards.length > 8 ? 9 : widest > 150 ? 11.4 : 22;
  const columns = evenColumns(widest, room / largest);
  const pitch = Math.min(30, room / columns);
  let [rowTop, foot] = [top, top - 16];
  return cards.map((card, i) => {
    if (i % across === 0) rowTop = foot + 16;
    const box = planCard(plan, cabling, card, { left: (i % across) * slot + gutter, top: rowTop, w: slot - gutter, columns, pitch, aspect });
    foot = Math.max(foot, rowTop + box.h);
    return box;
  });
}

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

/** @type {(cabling: Cabling, these: string[], those: string[]) => Cable[]} */
function cablesBetween(cabling, these, those) {
  const others = new Set(those);
  return these.flatMap((guid) => cabling.switches.get(guid)?.cables ?? []).filter(({ a, b }) => others.has(a.nodeGuid) || others.has(b.nodeGuid));
}

/** @type {(plan: Plan, cabling: Cabling, card: Card, at: {left: number, top: number, w: number, columns: number, pitch: number, aspect: number}) => Box} */
function planCard(plan, cabling, { title, tiers: all }, { left, top, w, columns, pitch, aspect }) {
  const tiers = all.filter((tier) => tier.length);
  const x = left + w / 2;
  let y = top + 22;
  for (let level = tiers.length - 1; level >= 0; level--) {
    y = pack(plan, tiers[level], { x, top: y, columns, pitch, aspect });
    if (level === 0) break;
    addLine(plan, [-0.3, 0, 0.3].map((offset) => `M${x + offset * w},${y + 3}v${pitch * 1.5 - 6}`).join(""), cablesBetween(cabling, tiers[level], tiers[level - 1]));
    y += pitch * 1.5;
  }
  const hosts = tiers.flat().flatMap((guid) => hostCables(cabling, guid));
  for (const { a } of hosts) plan.hosts.set(portKey(a), { x: plan.switches.get(a.nodeGuid)?.x ?? x, y: y + 6, w: 5, h: 5 });
  const box = boxAt(left, top, w, y + (hosts.length ? 25 : 8) - top);
  plan.areas.push(box);
  plan.captions.push({ x, y: top + 12, text: title, size: 12, anchor: "middle" });
  if (hosts.length) plan.captions.push({ x, y: y + 15, text: count(hosts.length, "host port"), size: 11, anchor: "middle" });
  return box;
}
