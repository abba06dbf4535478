// Where the user is. It lives in the URL's fragment, so that reloading, Back and sharing a link all work.

import { state, update } from "./state.js";

const text = /^.{1,20000}$/su;
const digits = /^\d{1,9}$/;
const time = { test: (/** @type {string} */ value) => /^[12]\d{3}-\d\d-\d\dT[\d:.]{8,18}Z$/.test(value) && !Number.isNaN(Date.parse(value)) };

/** What each part may hold. One that holds anything else is dropped. */
const parts = {
  view: text, at: time, colour: /^(traffic|congestion|errors)$/, span: /^(5m|1h|6h|1d|7d)$/,
  node: text, port: /^[1-9]\d{0,2}$/, tab: text, filter: text, skip: digits,
  from: text, to: text, rail: digits, hosts: text, since: time, until: time, compare: /^now$/,
  kind: text, severity: /^(warning|critical)$/, before: /^\d{1,18}$/, check: text,
};

/** @typedef {Partial<Record<keyof typeof parts, string>>} Place */

/** @type {(place: Place) => string} */
const url = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value)).toString().replaceAll("%3A", ":")}`;

/**
 * The URL of another place, at the same time and with the same map.
 * @param {Place} place
 */
export function there(place) {
  const { at, colour, span } = state.place;
  return url({ view: place.view, ...{ at, colour, span }, ...place });
}

/**
 * The URL of this place, with some parts changed.
 * @param {Place} changes
 */
export const here = (changes) => url({ ...state.place, ...changes });

/** @param {{nodeGuid: string, number?: number}} port Without a number, the whole node. */
export const placeOf = ({ nodeGuid, number }) => ({ node: nodeGuid, port: number ? String(number) : undefined });

/**
 * @param {string} target
 * @param {{replace?: boolean}} how A step of typing or dragging replaces the last, so that Back skips it.
 */
export function go(target, { replace } = {}) {
  if (replace || target === location.hash) history.replaceState(null, "", target);
  else history.pushState(null, "", target);
  readPlace();
}

function readPlace() {
  const given = new URLSearchParams(location.hash.slice(1));
  const valid = Object.entries(parts).filter(([name, form]) => form.test(given.get(name) ?? ""));
  update({ place: Object.fromEntries(valid.map(([name]) => [name, given.get(name)])), remark: undefined, eventsRead: undefined });
  dispatchEvent(new Event("placechange"));
}

export function followPlace() {
  addEventListener("hashchange", readPlace);
  readPlace();
}
