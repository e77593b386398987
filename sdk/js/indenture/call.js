import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { checkNames, encodeAudience } from "./audience.js";
import { plain } from "./json.js";
import { Lookups } from "./lookup.js";

const RANDOM_LABEL = "indenture-random-1";
export const ERASURE = "sys.erasure";

/**
 * @typedef {import("./lookup.js").Action} Action
 * @typedef {Action & {name: string, at: string}} Scheduled
 * @typedef {import("./audience.js").Audience} Audience
 * @typedef {import("./audience.js").Names} Names
 * @typedef {{
 *   id: string, code: string, action: string, sender: string, args: any, time: string, seed: string, private?: boolean
 * }} Message
 * @typedef {object} Effects
 * @property {Record<string, any>} writes
 * @property {Array<{event: string, args: any, audience?: Names}>} events
 * @property {string[]} notify
 * @property {Action[]} [inline]
 * @property {string[]} [cancel]
 * @property {Scheduled[]} [schedule]
 * @property {any} [result]
 * @property {Record<string, Names>} [audiences] Of writes.
 * @property {Names} [result_audience]
 * @property {string[]} [audience] What is added to the call's.
 * @property {boolean} [disclose]
 */

/** One action for the contract to run, and the effects that it gathers. Use it only until the handler has settled. */
export class Call extends Lookups {
  /** @private @type {Effects} */
  _effects = { writes: {}, events: [], notify: [] };
  /** @private @type {Map<string, Names> | undefined} */
  _audiences;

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
    /**
     * Set if the ABI marks this action as private, or that of a notification. Its args, and by default all that it
     * writes, emits and returns, are then for the call's audience alone.
     * @readonly
     */
    this.private = message.private ?? false;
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
   * Puts a key that only an audience may see. It keeps that audience when it is put again.
   * @param {Audience} audience @param {string} key @param {unknown} value
   */
  putFor(audience, key, value) {
    const names = encodeAudience(audience);
    this.put(key, value);
    (this._audiences ??= new Map()).set(key, names);
  }

  /**
   * Adds an event that only an audience may see.
   * @param {Audience} audience @param {string} event @param {unknown} [args]
   */
  emitFor(audience, event, args) {
    this._effects.events.push({ event: String(event), args: plain(args ?? {}), audience: encodeAudience(audience) });
  }

  /**
   * Gives the call's result an audience: `return call.returnFor(["alice"], price)`.
   * @template T @param {Audience} audience @param {T} result
   */
  returnFor(audience, result) {
    this._effects.result_audience = encodeAudience(audience);
    return result;
  }

  /**
   * Adds to the audience of a private call. That sees the args, and whatever the call gives no other audience.
   * @param {string[]} names
   */
  share(...names) {
    if (names.length > 0) (this._effects.audience ??= []).push(...checkNames(names));
  }

  /** Lets a private call send inline and scheduled actions that are not private, whose args everybody can read. */
  disclose() {
    this._effects.disclose = true;
  }

  /**
   * Has the ledger erase an own key's sealed past. It also deletes the key, unless this call puts a new value.
   * @param {string} key
   */
  erase(key) {
    if (!this._writes.has(key)) this.delete(key);
    this.inline(ERASURE, "request", { contract: this.receiver, key });
  }

  /**
   * Shows this action, after the handler returns, to each name that is a contract and asks for it.
   * @param {string[]} names
   */
  notify(...names) {
    // The ledger skips a name that it does not know, so an array in its place would notify nobody.
    this._effects.notify.push(...checkNames(names));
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
    if ((result ?? null) === null && this._effects.result_audience) delete this._effects.result_audience;
    if (this._audiences) { // a deletion is for those who saw the value
      const kept = [...this._audiences].filter(([key]) => this._writes.get(key) !== null);
      this._effects.audiences = Object.fromEntries(kept);
    }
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
