// Words, numbers and times as people read them.

/** @import {PortRef} from "./types.js" */

/**
 * Spells out control characters, among them those that would reverse the text that follows.
 * @param {string} text
 */
export const printable = (text) =>
  text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });

/** @param {PortRef} port */
export const ownerName = (port) => port.name.replace(/\/\d+$/, "");

/**
 * Drops the wrapping of a managed switch's "MF0;leaf3:MQM9701/U1", but keeps the chip of a director's "…/L01/U1".
 * Of a namesake's GUID it keeps the end.
 * @param {string} name
 */
export const shortName = (name) => name.replace(/^MF0;([^:]*):[^/]*(.*)\/U1(?=$|@|\/\d+$)/, "$1$2").replace(/@0x[0-9a-f]{10}(?=[0-9a-f]{6}(\/\d+)?$)/, "@");

/** Puts leaf2 before leaf10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

export const number = new Intl.NumberFormat("en").format;

/** Three significant digits. */
export const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;

/** @type {(n: number | string, one: string, many?: string) => string} */
export const count = (n, one, many = `${one}s`) => `${number(Number(n))} ${Number(n) === 1 ? one : many}`;

/**
 * Turns ROLE_NOT_ACTIVE into "Not active".
 * @type {(constant: string, prefix?: string) => string}
 */
export const words = (constant, prefix = "") =>
  constant.slice(prefix.length).toLowerCase().replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(gu|m?l)id/i, (acronym) => acronym.toUpperCase());

/** Any other first word may be a node's name, and so keeps its case. */
const opening = /^(?:(?:the|an?|no|nothing|that|this|there|it|its|revision|unknown) |(?:source|destination|refused|invalid|unavailable):)/;

/** @param {string} message One of the API's. */
export const sentence = (message) => message.replace(opening, (word) => word[0].toUpperCase() + word.slice(1)).replace(/(?<![.?!…])$/, ".");

/**
 * What to call a node in a form. The API does not take a name whose control characters are spelled out.
 * @param {{guid: string, name: string}} node
 */
export const typedName = ({ guid, name }) => (name.includes("\\") ? guid : name);

const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const dayOfYear = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const wholeDate = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

/** @param {string | number} time The date is shown unless it is today's. */
export function clock(time) {
  const [date, today] = [new Date(time), new Date(Date.now())];
  if (date.toDateString() === today.toDateString()) return timeOfDay.format(date);
  return `${(date.getFullYear() === today.getFullYear() ? dayOfYear : wholeDate).format(date)} ${timeOfDay.format(date)}`;
}

/** @param {string | undefined} time As a datetime-local input holds it. */
export function toLocalInput(time) {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** @param {string} value Of a datetime-local input. It gives the end of that second, which takes in all that a clock showed in it. */
export const fromLocalInput = (value) => (value ? new Date(value).toISOString().replace(".000Z", ".999999999Z") : undefined);

/** @param {unknown} error */
export const reason = (error) => printable(error instanceof Error ? error.message : String(error));
