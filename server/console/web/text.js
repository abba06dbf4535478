// Words, numbers and times as people read them.

/** @import {FabricNode, PortRef} from "./types.js" */

/**
 * Spells out control characters, among them those that would reverse the text that follows.
 * @param {string} text
 */
export const printable = (text) =>
  text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });

/** @param {FabricNode} node */
export const nodeName = (node) => (node.description.trim() ? printable(node.description) : node.guid);

/** @param {PortRef} port */
export const ownerName = (port) => port.name.replace(/\/\d+$/, "");

/**
 * Drops the wrapping of a managed switch's "MF0;leaf3:MQM9701/U1", but keeps the chip of a director's "…/L01/U1".
 * @param {string} name
 */
export const shortName = (name) => name.replace(/^MF0;([^:]*):[^/]*(.*)\/U1$/, "$1$2");

/** Puts leaf2 before leaf10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/** @type {(n: number, one: string, many?: string) => string} */
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/**
 * Turns ROLE_NOT_ACTIVE into "Not active".
 * @type {(constant: string, prefix?: string) => string}
 */
export const words = (constant, prefix = "") =>
  constant.slice(prefix.length).toLowerCase().replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(gu|m?l)id/i, (acronym) => acronym.toUpperCase());

/** @param {string | number} time The date is shown unless it is today's. */
export function clock(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toLocaleDateString("en", { month: "short", day: "numeric" })} `;
  return day + date.toLocaleTimeString("en", { hourCycle: "h23" });
}

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
