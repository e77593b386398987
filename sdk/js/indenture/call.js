import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { plain } from "./json.js";
import { Lookups } from "./lookup.js";

const RANDOM_LABEL = "indenture-random-1";

/**
 * @typedef {import("./lookup.js").Action} Action
 * @typedef {Action & {name: string, at: string}} Scheduled
 * @typedef {{id: string, code: string, action: string, sender: string, args: any, time: string, seed: string}} Message
 * @typedef {object} Effects
 * @property {Record<string, any>} writes
 * @property {Array<{event: string, args: any}>} events
 * @property {string[]} notify
 * @property {Action[]} [inline]
 * @property {string[]} [cancel]
 * @property {Scheduled[]} [schedule]
 * @property {any} [result]
 */

/** One action for the contract to run, and the effects that it gathers. Use it only until the handler has settled. */
export class Call extends Lookups {
  /** @private @type {Effects} */
  _effects = { writes: {}, events: [], notify: [] };

  /**
   * @param {string} receiver
   * @param {Message} message
   * @param {import("./state.js").Reader} reader
   * @param {Map<string, any>} known
   */
  constructor(receiver, message, reader, known) {
    super(receiver, reader, known, message.time);
    /**
     * The transaction's id.
     * @readonly
     */
    this.id = message.id;
    /**
     * Differs from receiver in a notification, where it names the contract whose action is shown.
     * @readonly
     */
    this.code = message.code;
    /** @readonly */
    this.action = message.action;
    /**
     * An account, or the contract that sent an inline or a scheduled action.
     * @readonly
     */
    this.sender = message.sender;
    /** @readonly */
    this.args = message.args;
    /** @private @type {{seed: string, blocks: bigint, unread?: Uint8Array}} */
    this._random = { seed: message.seed, blocks: 0n };
  }

  /**
   * Adds an event, which the ABI must describe.
   * @param {string} event @param {unknown} [args]
   */
  emit(event, args) {
    this._effects.events.push({ event: String(event), args: plain(args ?? {}) });
  }

  /**
   * Shows this action, after the handler returns, to each name that is a contract and asks for it.
   * @param {string[]} names
   */
  notify(...names) {
    // The ledger skips a name that it does not know, so an array in its place would notify nobody.
    if (names.some((name) => typeof name !== "string")) throw new TypeError("notify takes each name as a string");
    this._effects.notify.push(...names);
  }

  /**
   * Runs an action in this transaction, after the handler returns, with this contract as sender.
   * @param {string} contract @param {string} action @param {unknown} [args]
   */
  inline(contract, action, args) {
    (this._effects.inline ??= []).push(toAction(contract, action, args));
  }

  /**
   * Makes an action a transaction of its own, once, at a time or later. It replaces one of that name.
   * @param {string} name @param {Date} at @param {string} contract @param {string} action @param {unknown} [args]
   */
  schedule(name, at, contract, action, args) {
    this._unschedule(name).push({ name: String(name), at: at.toISOString(), ...toAction(contract, action, args) });
  }

  /**
   * Drops this contract's scheduled action of that name, if there is one.
   * @param {string} name
   */
  cancel(name) {
    this._unschedule(name); // the executor cancels before it schedules
    (this._effects.cancel ??= []).push(String(name));
  }

  /**
   * Returns the next bytes of the call's seeded stream. The seed is in the receipt, so they are no secret.
   * @param {number} count
   */
  randomBytes(count) {
    const random = this._random, parts = random.unread ? [random.unread] : [];
    for (let length = random.unread?.length ?? 0; length < count; length += 32) {
      const number = Buffer.alloc(8);
      number.writeBigUInt64BE(random.blocks++);
      parts.push(
        createHash("sha256").update(RANDOM_LABEL).update(Buffer.from(random.seed, "hex")).update(number).digest(),
      );
    }
    const stream = Buffer.concat(parts);
    random.unread = stream.subarray(count);
    return Buffer.from(stream.subarray(0, count));
  }

  /**
   * Returns a number from 0 to bound-1, each as likely as the others.
   * @param {number} bound
   */
  randomBelow(bound) {
    if (!Number.isSafeInteger(bound) || bound <= 0) {
      throw new RangeError(`randomBelow needs a positive whole bound, not ${bound}`);
    }
    for (const size = BigInt(bound); ;) {
      // The last, partial stretch of bound numbers would favour small results.
      const drawn = this.randomBytes(8).readBigUInt64BE();
      if (drawn - (drawn % size) + size <= 2n ** 64n) return Number(drawn % size);
    }
  }

  /** @param {unknown} result @returns {Effects} */
  _success(result) {
    if (result !== undefined) this._effects.result = plain(result);
    this._effects.writes = Object.fromEntries(this._writes);
    return this._effects;
  }

  /** @private @param {string} name */
  _unschedule(name) {
    return (this._effects.schedule = (this._effects.schedule ?? []).filter((later) => later.name !== String(name)));
  }
}

/** @param {string} contract @param {string} action @param {unknown} args @returns {Action} */
export function toAction(contract, action, args) {
  return { contract: String(contract), action: String(action), args: plain(args ?? {}) };
}
