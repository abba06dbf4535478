// Lays out a tree: in rows while a tier fits in one, and otherwise as cards.

import { planCards } from "./plan-cards.js";
import { betweenTiers, bundle, chassisName, emptyPlan, enclose, placeHosts, tierName, width } from "./plan.js";

/** @import {Cabling} from "../cabling.js" */
/** @import {Plan} from "./plan.js" */
/** @import {Tree} from "./shape.js" */

const longestRow = 48;
/** Between one chassis and the next. */
const gutter = 28;

/** @type {(cabling: Cabling, tree: Tree) => Plan} */
export const planTree = (cabling, tree) => (tree.tiers.every((tier) => tier.length <= longestRow) ? planRows : planCards)(cabling, tree);

/**
 * Gives each chassis a band across its tiers, and the other switches of those tiers one more. Any other tier has the whole width.
 * @type {(tree: Tree) => {level: number, guids: string[], left: number, w: number}[]}
 */
function rowsOf({ tiers, chassis }) {
  const housed = new Set(chassis.flat(2));
  const banded = tiers.map((tier) => tier.some((guid) => housed.has(guid)));
  const rest = tiers.map((tier, level) => (banded[level] ? tier.filter((guid) => !housed.has(guid)) : []));
  const bands = [...chassis, rest].map((band) => ({ band, size: Math.max(...band.map((tier) => tier.length)) })).filter(({ size }) => size);
  const slot = (width - gutter * (bands.length - 1)) / bands.reduce((sum, { size }) => sum + size, 0);
  const rows = tiers.flatMap((guids, level) => (banded[level] ? [] : { level, guids, left: 0, w: width }));
  let left = 0;
  for (const { band, size } of bands) {
    rows.push(...band.map((guids, level) => ({ level, guids, left, w: size * slot })));
    left += size * slot + gutter;
  }
  return rows.sort((a, b) => a.level - b.level);
}

/** @type {(cabling: Cabling, tree: Tree) => Plan} */
function planRows(cabling, tree) {
  const { tiers, pods, chassis } = tree;
  const plan = emptyPlan(betweenTiers, true);
  const rise = Math.max(150, 330 / (tiers.length - 1));
  for (const { level, guids, left, w: span } of rowsOf(tree)) {
    const slot = span / guids.length;
    const upright = slot < 72;
    const [w, h] = upright ? [Math.min(26, slot * 0.84), tiers.length > 2 ? 76 : 124] : [Math.min(124, slot - 12), 34];
    guids.forEach((guid, i) => {
      plan.switches.set(guid, { x: left + (i + 0.5) * slot, y: -level * rise, w, h });
      placeHosts(plan, cabling, guid, { pitch: upright ? w / 3 : 18, gap: level ? 4 : 10, above: level > 0 });
    });
  }
  const inDirector = tiers.map((_, level) => chassis.some((one) => one[level].length && one[level + 1]?.length));
  tiers.forEach((_, level) => {
    const text = inDirector[level] ? "Cards" : inDirector[level - 1] ? "Spines" : tierName(level, tiers.length);
    plan.captions.push({ x: -18, y: -level * rise, text, size: 20, anchor: "end" });
  });
  const below = [...plan.hosts.values()].filter(({ y }) => y > 0);
  if (below.length) plan.captions.push({ x: -18, y: enclose(below, 0).y, text: "Hosts", size: 20, anchor: "end" });

  /** @type {(group: string[][], margin: number) => import("./plan.js").Box} */
  const around = (group, margin) => enclose(group.flat().flatMap((guid) => plan.switches.get(guid) ?? []), margin);
  chassis.forEach((one, i) => {
    const area = around(one, 9);
    plan.areas.push(area);
    plan.captions.push({ x: area.x, y: area.y - area.h / 2 - 14, text: chassisName(cabling, one, i), size: 20, anchor: "middle" });
  });
  const areas = pods.length > 1 && !chassis.length ? pods.map((pod) => around(pod, tiers[0].length > 24 ? 2 : 6)) : [];
  if (areas.every((area, i) => i === 0 || area.x - area.w / 2 >= areas[i - 1].x + areas[i - 1].w / 2)) plan.areas.push(...areas);
  bundle(plan, cabling.cables, (guid) => plan.switches.get(guid));
  return plan;
}
