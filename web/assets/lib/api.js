// Requests to the public API.
import { parse } from "./json.js";
import { apiKey, setKey, signOn } from "./session.js";
import { freshKey } from "./sign-on.js";
import { after } from "./wait.js";

const answerTimeoutMs = 70_000;
const maxTries = 4;
// The Date header is cut to whole seconds, so a smaller difference says nothing.
const clockToleranceMs = 3000;
let clockOffsetMs = 0;

/** An RFC 9457 problem. Its status is 0 where no answer came. */
export class Problem extends Error {
  /** @param {number} status @param {string} code @param {string} detail @param {Api.Receipt} [receipt] */
  constructor(status, code, detail, receipt) {
    super(detail);
    this.status = status;
    this.code = code;
    this.receipt = receipt;
  }

  /** Whether the same request is worth repeating. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** The time by the server's clock, in milliseconds. */
export const now = () => Date.now() + clockOffsetMs;

/**
 * A template tag that percent-encodes each value.
 * @param {TemplateStringsArray} parts @param {...(string | number)} values
 */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/**
 * Adds the parameters that are not empty.
 * @param {string} base @param {Query} query
 */
export function withQuery(base, query) {
  const given = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter((value) => value != null && value !== "").map((value) => [name, String(value)]));
  return given.length ? `${base}?${new URLSearchParams(given)}` : base;
}

/**
 * A browser drops requests whenever the machine's addresses change, as when a container starts, so
 * each gets a few tries. Writes have an idempotency key.
 * @param {string} url @param {RequestInit} init
 */
async function reach(url, init) {
  for (let tries = 0; tries < maxTries && !init.signal?.aborted; tries++) {
    const response = await fetch(url, init).catch(() => null);
    if (response) return response;
  }
  throw new Problem(0, "unreachable", "The server did not answer.");
}

/** @param {string} [refused] */
async function usableKey(refused) {
  const key = await freshKey(refused);
  if (key !== null) return key;
  throw new Problem(503, "provider_unavailable", "Your sign-in cannot be renewed, since its provider does not answer.");
}

/**
 * Returns a successful response, or throws a Problem.
 * @param {string} url @param {RequestInit} init @param {boolean} [repeated] whether a key has been refused already
 * @returns {Promise<Response>}
 */
export async function open(url, init, repeated = false) {
  const [key, wasSignOn] = [await usableKey(), signOn()?.id];
  const response = await reach(url, {
    ...init, cache: "no-store", headers: { Authorization: `Bearer ${key}`, ...init.headers },
  });
  const offsetMs = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  clockOffsetMs = Math.abs(offsetMs) > clockToleranceMs ? offsetMs : 0;
  if (response.ok) return response;

  const body = await response.text().then(parse).catch(() => null);
  const problem = new Problem(response.status, body?.code ?? "unexpected_response",
    body?.detail ?? `The server answered ${response.status}.`, body?.receipt);
  // A provider's token may have ended early, or on its way.
  if (problem.status === 401 && !repeated && wasSignOn && await usableKey(key) !== key && signOn()?.id === wasSignOn) {
    return open(url, init, true);
  }
  if (problem.status === 401 && key && key === apiKey()) setKey("", problem.message);
  throw problem;
}

/** @param {string} url @param {RequestInit} [init] */
export async function readText(url, init = {}) {
  const response = await open(url, { ...init, signal: after(answerTimeoutMs) });
  return response.text().catch(() => {
    throw new Problem(0, "unreachable", "The answer broke off.");
  });
}

/** @param {string} url @param {Query} [query] @returns {Promise<any>} */
export async function get(url, query = {}) {
  return parse(await readText(withQuery(url, query)));
}

// A page looks at a thousand names, so this searches a hundred thousand.
const maxEmptyPages = 100;

/**
 * Is get for a list, and goes on past the pages on which its filter found nothing.
 * @param {string} url @param {Query} query @returns {Promise<Api.Page<any>>}
 */
export async function getPage(url, query) {
  let page = await get(url, query);
  for (let empty = 1; page.items.length === 0 && page.next != null && empty < maxEmptyPages; empty++) {
    page = await get(url, { ...query, cursor: page.next });
  }
  return page;
}

/**
 * Is get, with null for what does not exist.
 * @param {string} url @param {Query} [query] @returns {Promise<any>}
 */
export function find(url, query) {
  return get(url, query).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

/**
 * Returns a function that asks once, and again only after a failure.
 * @param {string} url @returns {() => Promise<any>}
 */
export function getOnce(url) {
  /** @type {Promise<any> | null} */
  let answer = null;
  return () => (answer ??= get(url).catch((error) => {
    answer = null;
    throw error;
  }));
}

// Unlike randomUUID, this works over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {string} method @param {string} url @param {unknown} [value] @returns {Promise<any>} */
export async function send(method, url, value, idempotencyKey = newKey()) {
  const answer = await readText(url, {
    method,
    body: JSON.stringify(value),
    headers: { "Content-Type": "application/json", "Idempotency-Key": idempotencyKey },
  });
  return answer ? parse(answer) : null;
}

/**
 * Posts what must not happen twice. Until an answer has come, the same request keeps its idempotency key,
 * across a reload too.
 * @param {string} url @param {unknown} value
 */
export async function postOnce(url, value) {
  const request = `unanswered ${url} ${JSON.stringify(value)}`;
  const key = sessionStorage.getItem(request) ?? newKey();
  sessionStorage.setItem(request, key);
  try {
    const answer = await send("POST", url, value, key);
    sessionStorage.removeItem(request);
    return answer;
  } catch (error) {
    if (error instanceof Problem && !error.passing) sessionStorage.removeItem(request);
    throw error;
  }
}
