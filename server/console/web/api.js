// Calls the REST API, with this tab's token.

/** @typedef {Record<string, string | number | boolean | undefined>} Query What is undefined or empty is left out. */
/** @typedef {{method?: string, query?: Query, body?: object, token?: string, accept?: string, signal?: AbortSignal}} Options */

const tokenKey = "heddle.token";
/** The server's own limit on a call. */
const longestCall = 600_000;

export const savedToken = () => sessionStorage.getItem(tokenKey) ?? "";

/** @param {string} token Empty to forget it. */
export const saveToken = (token) => sessionStorage.setItem(tokenKey, token);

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

/** @type {(error: unknown, status: number) => boolean} */
export const refusedWith = (error, status) => error instanceof Refusal && error.status === status;

/** @type {(path: string, query?: Query) => string} */
export const address = (path, query = {}) =>
  `v1/${path}?${new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]])))}`;

/** @type {(cause: unknown) => never} */
function noAnswer(cause) {
  throw new Error("The server did not answer.", { cause });
}

/** @type {(path: string, options?: Options) => Promise<Response>} */
export async function request(path, { method = "GET", query, body, token = savedToken(), accept = "application/json", signal } = {}) {
  const response = await fetch(address(path, query), {
    method,
    body: body && JSON.stringify(body),
    headers: { Accept: accept, ...(body && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
    cache: "no-store",
    signal: signal ?? AbortSignal.timeout(longestCall),
  }).catch(noAnswer);
  if (response.ok) return response;
  const reply = await response.json().catch(() => undefined);
  throw new Refusal(response.status, explain(response.status, reply?.message, Boolean(token)));
}

/**
 * The server's advice about tokens is for the command line.
 * @type {(status: number, message: string | undefined, hadToken: boolean) => string}
 */
function explain(status, message, hadToken) {
  if (status === 401) return hadToken ? "The server does not know this token." : "This server needs a token.";
  if (status === 403 && message?.includes("needs an operator")) return "This needs an operator's token.";
  if (status === 409) return "Someone has changed the partitions or drains in the meantime, so nothing was done.";
  return message ?? `The server answered with HTTP ${status}.`;
}

/** @type {(path: string, options?: Options) => Promise<any>} */
export const call = async (path, options) => (await request(path, options)).json().catch(noAnswer);

/**
 * Returns the first page of a list, with one field filled from every page.
 * @type {(path: string, field: string, options?: Options) => Promise<any>}
 */
export async function callAll(path, field, options) {
  /** @param {string} [pageToken] */
  const page = (pageToken) => call(path, { ...options, query: { ...options?.query, pageSize: 5000, pageToken } });
  const whole = await page();
  for (let last = whole; last.nextPageToken;) {
    last = await page(last.nextPageToken);
    whole[field].push(...last[field]);
  }
  return whole;
}
