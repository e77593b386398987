import { errorOf, LedgerError } from "./errors.js";
import { parseJSON } from "./json.js";
import { checkOptions } from "./options.js";
import { signClaims, Signer } from "./signing.js";

/** Where a ledger is and who calls it. It needs apiKey, token or signer. */
export interface Config {
  url: string;
  apiKey?: string;
  /** Returns a current token of an OpenID Connect provider. */
  token?: () => string | Promise<string>;
  /** Signs every transaction as account, for the ledger with the id ledger. */
  signer?: Signer;
  account?: string;
  ledger?: string;
  /** Bounds each request together with its retries and waiting. It is 120,000 by default. */
  timeoutMs?: number;
}

/** How long the ledger may hold one request. */
export const POLL_WAIT = "30s";
const ATTEMPT_MS = 60_000;
const TOKEN_LIFETIME_SECONDS = 300;
const TOKEN_USE_MS = 60_000;

interface RequestOptions {
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Sends single requests. */
export class Connection {
  readonly #url: string;
  readonly #tokens = new Map<string, { token: string; madeAt: number }>();
  // It is private so that logging a client shows no key.
  readonly #config: Config;

  constructor(config: Config) {
    checkOptions(config, "url", "apiKey", "token", "signer", "account", "ledger", "timeoutMs");
    if (!/^https?:\/\//i.test(config.url ?? "")) {
      throw new TypeError("the client needs a url such as http://127.0.0.1:8420");
    }
    if (!config.apiKey && !config.token && !config.signer) {
      throw new TypeError("the client needs an apiKey, a token or a signer");
    }
    if (config.signer && !(config.account && config.ledger)) {
      throw new TypeError("a signer needs its account and the ledger's id");
    }
    this.#url = config.url.replace(/\/+$/, "");
    this.#config = config;
  }

  get config(): Config {
    return this.#config;
  }

  async request(method: string, path: string, { body, headers, signal }: RequestOptions = {}): Promise<unknown> {
    const all = { ...headers, Authorization: `Bearer ${await this.#bearer(method)}` };
    // What is wrong with the request itself throws here, and is not taken for an outage.
    // Following a redirect would turn a POST into a GET.
    const request = new Request(this.#url + path, { method, body, headers: all, redirect: "manual" });
    return within(ATTEMPT_MS, signal, async (attempt) => {
      let response: Response, text: string;
      try {
        response = await fetch(request, { signal: attempt });
        text = await response.text();
      } catch (cause) {
        throw new LedgerError(503, "unavailable", `the ledger did not answer: ${cause}`, { cause });
      }
      const document = documentOf(text);
      if (response.ok && (document !== undefined || !text)) return document;
      const error = errorOf(response.ok ? 502 : response.status, document);
      error.retryAfter = Number(response.headers.get("Retry-After")) || 0;
      throw error;
    });
  }

  /** Is request for what is safe to repeat. */
  read(method: string, path: string, body?: string): Promise<unknown> {
    return this.withTimeout(undefined, async (signal) => {
      for (let failures = 1; ; failures++) {
        try {
          return await this.request(method, path, { body, signal });
        } catch (error) {
          if (!isTemporary(error) || !(await pause(failures, error, signal))) throw error;
        }
      }
    });
  }

  withTimeout<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return within(this.#config.timeoutMs ?? 120_000, signal, work);
  }

  async #bearer(method: string): Promise<string> {
    const { apiKey, token, signer, account, ledger } = this.#config;
    if (token) return token();
    if (apiKey) return apiKey.trim();
    const aud = method === "GET" ? "indenture-access" : "indenture-write";
    let made = this.#tokens.get(aud);
    if (!made || Math.abs(Date.now() - made.madeAt) > TOKEN_USE_MS) {
      const claims = { ledger, sub: account, aud };
      made = { token: await signClaims(signer as Signer, claims, TOKEN_LIFETIME_SECONDS), madeAt: Date.now() };
      this.#tokens.set(aud, made);
    }
    return made.token;
  }
}

function documentOf(text: string): unknown {
  try {
    return parseJSON(text);
  } catch {
    return undefined; // a proxy's page, or an answer that was cut short
  }
}

/** Gives work a signal that aborts after some time, or when another does. */
async function within<T>(
  ms: number, outer: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController(), abort = (): void => controller.abort();
  const timer = setTimeout(abort, ms);
  outer?.addEventListener("abort", abort);
  if (outer?.aborted) abort();
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", abort);
  }
}

export function isTemporary(error: unknown): error is LedgerError {
  return error instanceof LedgerError && error.temporary;
}

/** Waits longer after each failure, and returns false if the signal aborts first. */
export async function pause(failures: number, error: unknown, signal?: AbortSignal): Promise<boolean> {
  const backoff = Math.min(100 * 2 ** (failures - 1), 5000) * (1 - Math.random() / 4);
  const ms = Math.max(backoff, error instanceof LedgerError ? 1000 * error.retryAfter : 0);
  await within(ms, signal, async (over) => {
    if (!over.aborted) await new Promise((resolve) => over.addEventListener("abort", resolve));
  });
  return !signal?.aborted;
}

export function pathOf(...parts: string[]): string {
  return `/v1/${parts.map(encodeURIComponent).join("/")}`;
}
