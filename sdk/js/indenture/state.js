import { Buffer } from "node:buffer";
import process from "node:process";
import { ContractError, Refusal } from "./errors.js";
import { plain } from "./json.js";

const MAX_KEY_BYTES = 512;
const DEFAULT_PAGE_ITEMS = 100;
export const MAX_PAGE_ITEMS = 1000;
const RANGE_MEMBERS = ["contract", "prefix", "start", "end", "after", "limit"];

/**
 * @typedef {{key: string, value: any}} Item
 * @typedef {{items: Item[], next: string | null}} Page Unless next is null, pass it as after. A page may be
 *   short, or empty, and still have a successor.
 * @typedef {object} Range Keys sort by UTF-8 byte. start is included; end and after are not.
 * @property {string} [contract]
 * @property {string} [prefix]
 * @property {string} [start]
 * @property {string} [end]
 * @property {string | null} [after]
 * @property {number} [limit] The size of a page: 100 by default, and 1,000 at most.
 * @typedef {{read(kind: string, query: any): Promise<any>}} Reader Answers one of the protocol's reads. It does
 *   not know the current call's writes.
 */

/**
 * JavaScript's own order, by UTF-16 unit, differs beyond U+FFFF.
 * @param {string} a @param {string} b
 */
export function compareKeys(a, b) {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** @param {Range} range @param {string} key */
export function inRange({ prefix, start, end, after }, key) {
  return key.startsWith(prefix ?? "") && compareKeys(key, start ?? "") >= 0 && compareKeys(key, after ?? "") > 0 &&
    (!end || compareKeys(key, end) < 0);
}

/** @param {Item[]} items @param {number} limit @param {string | null} next @returns {Page} */
export function firstPage(items, limit, next) {
  items = items.filter((item) => item.value !== null).sort((a, b) => compareKeys(a.key, b.key));
  return { items: items.slice(0, limit), next: items.length > limit ? items[limit - 1].key : next };
}

/**
 * Calls back once all promises that can go on have done so.
 * @template T @param {() => T} callback @returns {Promise<T>}
 */
function whenIdle(callback) {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(() => resolve(callback()))));
}

/**
 * A prefix on its own, or a misspelt member, would otherwise select every key.
 * @param {unknown} range
 */
function checkRange(range) {
  if (typeof range !== "object" || !range || Object.keys(range).some((name) => !RANGE_MEMBERS.includes(name))) {
    throw new TypeError(`a range is an object such as { prefix: "a:" }, with only ${RANGE_MEMBERS.join(", ")}`);
  }
}

/**
 * A call's view of the ledger's keys. Every value that is read is a copy: changing it changes nothing until it is put.
 */
export class State {
  /** @type {Map<string, any>} */
  _writes = new Map();
  /**
   * The keys that the call took from those known.
   * @type {Set<string>}
   */
  _used = new Set();
  /** @type {ContractError | undefined} */
  _halted;
  /** The reads whose answers the handler has not taken. */
  _unawaited = 0;

  /**
   * @param {string} receiver
   * @param {Reader} reader
   * @param {Map<string, any>} known Own keys that need no round trip.
   */
  constructor(receiver, reader, known) {
    /**
     * This contract's name.
     * @readonly
     */
    this.receiver = receiver;
    /** @private */
    this._reader = reader;
    /** @private */
    this._known = known;
  }

  /**
   * Reads one of this contract's keys. An absent one is null.
   * @param {string} key @returns {Promise<any>}
   */
  get(key) {
    return this.getFrom(this.receiver, key);
  }

  /**
   * Reads any contract's key.
   * @param {string} contract @param {string} key @returns {Promise<any>}
   */
  async getFrom(contract, key) {
    if (this._isLocal(contract, key)) return await this._later(this._local(key));
    return (await this.getMany([{ contract, key }]))[0];
  }

  /**
   * Reads own keys and other contracts' in at most one round trip.
   * @param {Array<string | {contract?: string, key: string}>} keys @returns {Promise<any[]>}
   */
  async getMany(keys) {
    /** @type {Map<number, {contract: string, key: string}>} */
    const missing = new Map();
    const values = keys.map((wanted, position) => {
      const { contract, key } = typeof wanted === "string" ? { contract: "", key: wanted } : wanted;
      if (this._isLocal(contract, key)) return this._local(key);
      missing.set(position, { contract: contract || this.receiver, key: this._checkKey(key) });
      return null;
    });
    if (missing.size === 0) return this._later(values);
    const answer = await this._read("get", [...missing.values()]);
    [...missing.keys()].forEach((position, i) => { values[position] = answer.values[i]; });
    return values;
  }

  /**
   * Reads one page of a range, with the call's own writes and deletes laid over it.
   * @param {Range} [wanted]
   */
  async page(wanted = {}) {
    checkRange(wanted);
    const { contract } = wanted, limit = this._pageSize(wanted.limit);
    const [prefix, start, end, after] = [wanted.prefix, wanted.start, wanted.end, wanted.after]
      .map((bound) => (bound ? this._checkKey(bound) : ""));
    const range = { contract: contract || this.receiver, prefix, start, end, after, limit };
    /** @type {Page} */
    const { items, next } = await this._read("range", range);
    const values = new Map((items ?? []).map((item) => [item.key, item.value]));
    for (const [key, value] of this._owns(contract) ? this._writes : []) {
      if (inRange(range, key) && (!next || compareKeys(key, next) <= 0)) values.set(key, plain(value));
    }
    return firstPage([...values].map(([key, value]) => ({ key, value })), limit, next || null);
  }

  /**
   * Yields a whole range, in pages of limit. A loop that stops early conflicts less with a small one.
   * @param {Range} [range] @returns {AsyncGenerator<Item>}
   */
  async *scan(range = {}) {
    checkRange(range);
    let after = range.after;
    do {
      const page = await this.page({ ...range, after });
      for (const { key, value } of page.items) {
        // The loop's body may have changed it since the page was read.
        const current = this._owns(range.contract) && this._writes.has(key) ? this._local(key) : value;
        if (current !== null) yield { key, value: current };
      }
      after = page.next;
    } while (after);
  }

  /**
   * Sets an own key to JSON values, bigints, Decimals and Dates. null deletes.
   * @param {string} key @param {unknown} value
   */
  put(key, value) {
    if (value === undefined) throw new TypeError(`the value for ${key} is undefined`);
    const stored = plain(value);
    if (stored === null && value !== null) throw new TypeError(`the value for ${key} would be written as null`);
    this._writes.set(this._checkKey(key), stored);
  }

  /** @param {string} key */
  delete(key) {
    this.put(key, null);
  }

  /** @protected @param {string} kind @param {unknown} query */
  async _read(kind, query) {
    this._unawaited++;
    try {
      return await this._reader.read(kind, query);
    } catch (error) {
      throw error instanceof ContractError ? this._halt(error) : error;
    } finally {
      await this._later(null);
      this._unawaited--;
    }
  }

  /**
   * Holds back an answer that is at hand, so that a missing await shows as it does after a round trip.
   * @private @template T @param {T} value @returns {Promise<T>}
   */
  _later(value) {
    this._unawaited++;
    return whenIdle(() => {
      this._unawaited--;
      return value;
    });
  }

  /** Throws if the handler has left a read behind. What follows that read would be lost, while the rest counted. */
  async _checkAwaited() {
    if (this._unawaited > 0 || await whenIdle(() => this._unawaited > 0)) {
      throw new Error("the handler has ended without the answer to a read: an await is missing");
    }
  }

  /** @protected */
  _pageSize(limit = DEFAULT_PAGE_ITEMS) {
    if (Number.isInteger(limit) && limit >= 1 && limit <= MAX_PAGE_ITEMS) return limit;
    throw this._halt(new Refusal("invalid_range", `a page has 1 to ${MAX_PAGE_ITEMS} items, not ${limit}`));
  }

  /** @protected @param {string | undefined} contract */
  _owns(contract) {
    return !contract || contract === this.receiver;
  }

  /** @private @param {string | undefined} contract @param {string} key */
  _isLocal(contract, key) {
    return this._owns(contract) && (this._known.has(key) || this._writes.has(key));
  }

  /** @private @param {string} key */
  _local(key) {
    if (this._writes.has(key)) return plain(this._writes.get(key));
    this._used.add(key);
    return plain(this._known.get(key));
  }

  /**
   * Refuses rather than fails, since a key is usually made from a caller's args.
   * @private @param {string} key
   */
  _checkKey(key) {
    if (typeof key === "string" && key && Buffer.byteLength(key) <= MAX_KEY_BYTES && !/[\0\p{Surrogate}]/u.test(key)) {
      return key;
    }
    const shown = JSON.stringify(String(key).slice(0, 64));
    throw this._halt(
      new Refusal("invalid_key", `a key is 1 to ${MAX_KEY_BYTES} bytes of UTF-8 without NUL, unlike ${shown}`),
    );
  }

  /**
   * The first cause decides how the call ends, even if the handler catches it.
   * @private @param {ContractError} cause
   */
  _halt(cause) {
    this._halted ??= cause;
    return cause;
  }
}
