import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { Call, ERASURE } from "./call.js";
import { CONSTRUCTOR, execute, findHandler } from "./contract.js";
import { ContractError, Refusal } from "./errors.js";
import { ABSENT, place, StoreReader } from "./harness_store.js";
import { plain, stringify } from "./json.js";
import { typeOf } from "./schema.js";

// The ledger's bounds on one transaction.
const MAX_ACTIONS = 256;
const MAX_ACTION_DEPTH = 8;
const MAX_WRITES = 4096;
const MAX_EVENTS = 4096;
const MAX_VALUE_BYTES = 256 << 10;
const MAX_SCHEDULE_NAME_BYTES = 160;

/**
 * @typedef {import("./audience.js").Names} Names
 * @typedef {import("./call.js").Effects} Effects
 * @typedef {import("./lookup.js").Action} Action
 * @typedef {import("./harness_view.js").Receipt} Receipt
 * @typedef {"call" | "deployment" | "schedule" | "migration"} Origin
 * @typedef {{action: Action, receiver: string, sender: string, audience: Names, depth: number}} Step An action as one
 *   contract receives it.
 */

/** One transaction under way in a Harness. */
export class Trial {
  /** @type {Array<[import("./harness_view.js").Event, Names]>} */
  events = [];
  /**
   * To undo its writes.
   * @type {Map<string, import("./harness_store.js").Stored>}
   */
  before = new Map();
  actions = 0;
  /** Tells a contract's own refusal from the ledger's. */
  refusedByContract = false;
  /**
   * What it has scheduled or cancelled, by place.
   * @type {Set<string>}
   */
  rescheduled = new Set();
  /** Set once it has met anything that has an audience. An error is then for lastSender alone. */
  sealed = false;
  lastSender = "";

  /** @param {import("./harness_store.js").Store} store @param {Date} now @param {Origin} origin */
  constructor(store, now, origin) {
    this.store = store;
    this.now = now;
    this.origin = origin;
    this.id = hash(String(store.transactions.size));
  }

  /**
   * Runs a transaction, all or nothing.
   * @param {string} sender @param {Action} explicit @returns {Promise<Receipt>}
   */
  async run(sender, explicit) {
    const { store, id } = this, schedule = new Map(store.schedule), step = this.step(sender, explicit, 0);
    /** @type {Receipt} */
    const receipt = {
      id, sender, status: "executed", time: this.now, actions: [explicit], result: null, events: [], error: null,
    };
    try {
      const [effects, audience] = await this.perform(step);
      if (this.origin === "migration") checkStep(explicit.args, effects);
      this.checkRecords();
      Object.assign(receipt, { result: effects.result ?? null, events: this.events.map(([event]) => event) });
      const events = this.events.map(([, names]) => names);
      store.transactions.set(id, { receipt, args: audience, outcome: effects.result_audience ?? audience, events });
    } catch (error) {
      if (!(error instanceof ContractError)) throw error;
      this.before.forEach((stored, at) => store.state.set(at, stored));
      store.schedule = schedule;
      if (this.origin === "migration" || (this.origin === "schedule" && !this.refusedByContract)) {
        return { ...receipt, status: "held", error };
      }
      Object.assign(receipt, { status: error instanceof Refusal ? "failed" : "aborted", error });
      const forSender = receipt.status === "aborted" || ["would_disclose", "not_confidential"].includes(error.code);
      store.transactions.set(id, {
        receipt, args: step.audience === "public" ? "public" : [sender],
        outcome: this.sealed ? [forSender ? sender : this.lastSender] : "public", events: [],
      });
    }
    return receipt;
  }

  /** @param {string} sender @param {Action} action @param {number} depth @returns {Step} */
  step(sender, action, depth) {
    return { action, receiver: action.contract, sender, audience: this.store.audienceOfAction(sender, action), depth };
  }

  /**
   * Returns the call's effects once all that follows from it has run, and the call's audience.
   * @param {Step} step @returns {Promise<[Effects, Names]>}
   */
  async perform(step) {
    const { action, receiver, sender, depth } = step;
    let { audience } = step;
    this.actions++;
    this.sealed ||= audience !== "public";
    this.lastSender = sender;
    if (receiver === ERASURE) { // a harness keeps no past values
      this.store.checkAudience(sender, audience);
      return [{ writes: {}, events: [], notify: [] }, audience];
    }
    const contract = this.admit(step), reader = new StoreReader(this.store, receiver);
    const call = new Call(receiver, {
      id: this.id, code: action.contract, action: action.action, sender, args: plain(action.args),
      time: this.now.toISOString(), seed: hash(this.id + this.actions), private: audience !== "public",
    }, reader, new Map());
    const effects = await execute(contract.code, call);
    this.sealed ||= reader.metSealed;
    this.refusedByContract = effects instanceof Refusal;
    if (effects instanceof ContractError && !this.refusedByContract && contract.confidential) {
      const message = `the ledger would only log ${effects.code}: ${effects.message}`;
      throw Object.assign(new ContractError("contract_error", message), { kind: effects.kind });
    }
    if (effects instanceof ContractError) throw effects;
    if (effects.notify.length > 0 && receiver !== action.contract) {
      throw new Refusal("invalid_effect", "a notification cannot notify");
    }
    if (audience !== "public") audience = [...audience, ...effects.audience ?? []];
    this.apply(call, audience, effects);
    this.check(receiver, effects);
    contract.checkEffects(call, effects);
    this.checkDisclosure(call, effects);
    for (const name of new Set(effects.notify)) {
      const handlers = this.store.contracts.get(name)?.code.notifications;
      if (name !== receiver && findHandler(handlers, `${action.contract}/${action.action}`)) {
        const notified = this.store.audienceOfNotification(name, sender, audience);
        await this.perform({ action, receiver: name, sender, audience: notified, depth: depth + 1 });
      }
    }
    for (const inline of effects.inline ?? []) await this.perform(this.step(receiver, inline, depth + 1));
    return [effects, audience];
  }

  /** @param {Step} step */
  admit({ action, receiver, audience, depth }) {
    const contract = this.store.contracts.get(receiver);
    if (!contract) throw new Refusal("unknown_contract", `there is no contract "${receiver}"`);
    if (this.actions > MAX_ACTIONS || depth > MAX_ACTION_DEPTH) {
      throw new Refusal("limit_exceeded", `more than ${MAX_ACTIONS} actions, or deeper than ${MAX_ACTION_DEPTH}`);
    }
    if (receiver !== action.contract) {
      this.store.checkAudience(receiver, audience);
    } else if (action.action === CONSTRUCTOR && (this.origin !== "deployment" || depth > 0)) {
      throw new Refusal("constructor_only", `init runs once, when ${receiver} is deployed`);
    } else {
      contract.checkCall(action.action, action.args, this.origin === "migration");
    }
    return contract;
  }

  /**
   * Gives each effect that has no audience its default.
   * @param {Call} call @param {Names} ofCall @param {Effects} effects
   */
  apply(call, ofCall, effects) {
    const { store } = this, { receiver } = call, audiences = new Map(Object.entries(effects.audiences ?? {}));
    const given = [ofCall, effects.result_audience ?? ofCall];
    for (const [key, value] of Object.entries(effects.writes)) {
      const at = place(receiver, key), own = value === null ? "public" : audiences.get(key);
      const audience = own ?? store.audienceOfWrite(call, ofCall, key, value);
      if (!this.before.has(at)) this.before.set(at, store.state.get(at) ?? ABSENT);
      store.state.set(at, { value, audience });
      given.push(audience);
    }
    for (const { event, args, audience = ofCall } of effects.events) {
      this.events.push([{ contract: receiver, event, args }, audience]);
      given.push(audience);
    }
    for (const name of effects.cancel ?? []) store.schedule.delete(place(receiver, name));
    for (const later of effects.schedule ?? []) {
      store.schedule.set(place(receiver, later.name), { ...later, sender: receiver });
    }
    for (const audience of given) {
      this.sealed ||= audience !== "public";
      store.checkAudience(receiver, audience);
    }
  }

  /**
   * Refuses what the ledger would, once the effects have been applied.
   * @param {string} receiver @param {Effects} effects
   */
  check(receiver, { result = null, writes, events, cancel = [], schedule = [] }) {
    for (const value of [result, ...Object.values(writes), ...events.map((event) => event.args)]) {
      if (Buffer.byteLength(stringify(value)) > MAX_VALUE_BYTES) {
        throw new Refusal("limit_exceeded", `a value, an event or a result has at most ${MAX_VALUE_BYTES} bytes`);
      }
    }
    for (const name of [...cancel, ...schedule.map((later) => later.name)]) {
      if (!name || Buffer.byteLength(name) > MAX_SCHEDULE_NAME_BYTES || name.includes("\0")) {
        throw new Refusal("invalid_effect",
          `a scheduled action's name has 1 to ${MAX_SCHEDULE_NAME_BYTES} bytes and no NUL`);
      }
      this.rescheduled.add(place(receiver, name));
    }
    if (this.before.size > MAX_WRITES || this.events.length > MAX_EVENTS || this.rescheduled.size > MAX_ACTIONS) {
      throw new Refusal("limit_exceeded",
        `more than ${MAX_WRITES} writes, ${MAX_EVENTS} events or ${MAX_ACTIONS} scheduled and cancelled actions`);
    }
  }

  /**
   * Refuses a private call that would publish the args of another action.
   * @param {Call} call @param {Effects} effects
   */
  checkDisclosure(call, { audience, disclose, inline = [], schedule = [] }) {
    if (!call.private && audience) throw new Refusal("invalid_effect", "only a private call has an audience to add to");
    for (const sent of call.private && !disclose ? [...inline, ...schedule] : []) {
      if (this.store.audienceOfAction(call.receiver, sent) === "public") {
        throw new Refusal("would_disclose",
          `a private call sends ${sent.contract}/${sent.action}, which is public, without disclose`);
      }
    }
  }

  /** Refuses a write that does not fit its collection. Only a key's last value counts. */
  checkRecords() {
    for (const at of this.before.keys()) {
      const [contract, key] = at.split("\0"), value = this.store.get(contract, key);
      if (value !== null) this.store.contracts.get(contract)?.collectionOf(key)?.check(key, value);
    }
  }
}

/**
 * Refuses a step of a migration that does not say how to go on, or does what none may.
 * @param {{after?: string}} args @param {Effects} effects
 */
function checkStep({ after = "" }, { result, inline = [], notify }) {
  const next = typeOf(result) === "object" ? result.next ?? null : false;
  if (next !== null && (typeof next !== "string" || next === after)) {
    throw new Refusal("invalid_effect", "a migration returns { next, count }, where next is null or a new cursor");
  }
  if (inline.length + notify.length > 0) {
    throw new Refusal("invalid_effect", "a migration sends no inline action and no notification");
  }
}

/** @param {string} text */
function hash(text) {
  return createHash("sha256").update(text).digest("hex");
}
