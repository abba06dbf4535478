// Calls the REST API.

import { askForToken, forgetToken, token } from "./token.js";

/** @typedef {Record<string, string | number>} Query */

const readTimeout = 15_000;
const changeTimeout = 600_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Once the user has declined to give a token, polling does not ask again. */
let declined = false;

/**
 * @param {string} path
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<any>}
 */
async function call(path, body) {
  for (;;) {
    const sent = token();
    const response = await fetch(`v1/${path}`, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { ...(body && { "Content-Type": "application/json" }), ...(sent && { Authorization: `Bearer ${sent}` }) },
      cache: "no-store",
      signal: AbortSignal.timeout(body ? changeTimeout : readTimeout),
    }).catch((cause) => {
      throw new Error("The server is not answering.", { cause });
    });
    if (response.ok) return response.json();
    const { message } = await response.json().catch(() => ({ message: `the server answered with HTTP ${response.status}` }));
    const refusal = new Refusal(response.status, message);
    if (response.status !== 401 && response.status !== 403) throw refusal;
    if (token() && token() !== sent) continue; // one was given in the meantime
    if (response.status === 401) forgetToken();
    if (declined && !body && !sent) throw refusal;
    declined = !(await askForToken(whyRefused(response.status, Boolean(sent))));
    if (declined) throw refusal;
  }
}

/** @type {(status: number, hadToken: boolean) => string} */
function whyRefused(status, hadToken) {
  if (status === 403) return "This needs an operator's token, such as operator.token in the server's data folder.";
  return hadToken ? "The server does not know that token." : "This server needs a token.";
}

/** @type {<T>(path: string, query?: Query) => Promise<T>} */
export const get = (path, query = {}) =>
  call(`${path}?${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]))}`);

/** @type {<T>(path: string, body: object) => Promise<T>} */
export const post = (path, body) => call(path, body);

/**
 * Returns one field of every page of a list.
 * @template T
 * @param {string} path
 * @param {string} field
 * @param {Query} [query]
 * @returns {Promise<T[]>}
 */
export async function list(path, field, query) {
  const items = [];
  let pageToken = "";
  do {
    /** @type {Record<string, any>} */
    const page = await get(path, { ...query, pageSize: 5000, pageToken });
    items.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return items;
}
