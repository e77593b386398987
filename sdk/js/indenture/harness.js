import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { Call, toAction } from "./call.js";
import { CONSTRUCTOR, execute, findHandler } from "./contract.js";
import { ContractError, Refusal } from "./errors.js";
import { plain, stringify } from "./json.js";
import { ACCOUNTS, CONTRACTS } from "./lookup.js";
import { compareKeys, firstPage, inRange } from "./state.js";

// The ledger's bounds on one transaction.
const MAX_ACTIONS = 256;
const MAX_ACTION_DEPTH = 8;
const MAX_WRITES = 4096;
const MAX_EVENTS = 4096;
const MAX_VALUE_BYTES = 256 << 10;
const MAX_SCHEDULE_NAME_BYTES = 160;

/**
 * @typedef {import("./contract.js").Contract} Contract
 * @typedef {import("./lookup.js").Action} Action
 * @typedef {import("./lookup.js").Transaction} Transaction
 * @typedef {{contract: string, event: string, args: any}} Event
 * @typedef {"call" | "deployment" | "schedule"} Origin
 * @typedef {{status: Transaction["status"] | "held", events: Event[], error: ContractError | null}} Outcome
 * @typedef {Omit<Transaction, "status"> & Outcome} Receipt Its events are those of all actions, depth first.
 */

/**
 * A ledger in memory, for unit tests. It runs transactions one at a time, all or nothing, with their
 * notifications, inline and scheduled actions. It does not read ABIs, and any name may send.
 */
export class Harness {
  /** The time that calls see. */
  now = new Date("2030-01-01T00:00:00Z");
  /** @type {Map<string, Contract>} */
  _contracts = new Map();
  /**
   * By place.
   * @type {Map<string, any>}
   */
  _state = new Map();
  /**
   * By place.
   * @type {Map<string, import("./call.js").Scheduled & {sender: string}>}
   */
  _schedule = new Map();
  /** @type {Map<string, unknown>} */
  _transactions = new Map();
  /** @private @type {Promise<unknown>} */
  _last = Promise.resolve();

  /**
   * Registers a contract and runs its constructor, with owner as sender.
   * @param {string} owner @param {string} name @param {Contract} contract @param {unknown} [args]
   */
  async deploy(owner, name, contract, args) {
    this._contracts.set(name, contract);
    this.put(CONTRACTS, `contract:${name}`, { name, owner, version: 1 });
    this._listListeners();
    const receipt = await this._enqueue(owner, toAction(name, CONSTRUCTOR, args), "deployment");
    if (receipt.error) {
      this._contracts.delete(name);
      this.put(CONTRACTS, `contract:${name}`, null);
      this._listListeners();
    }
    return receipt;
  }

  /**
   * Keeps the keys that say which contracts are notified of an action.
   * @private
   */
  _listListeners() {
    for (const key of this.keys(CONTRACTS, "listeners:")) this.put(CONTRACTS, key, null);
    for (const name of [...this._contracts.keys()].sort()) {
      for (const shown of Object.keys(this._contracts.get(name)?.notifications ?? {})) {
        const key = `listeners:${shown.replace("/", ":")}`;
        this.put(CONTRACTS, key, [...(this.get(CONTRACTS, key) ?? []), name]);
      }
    }
  }

  /**
   * Creates an account, or replaces its roles.
   * @param {string} name @param {string[]} roles
   */
  addAccount(name, ...roles) {
    this.put(ACCOUNTS, `account:${name}`, { roles: roles.map((role) => ({ role })) });
  }

  /**
   * Sets any contract's key, or deletes it. Use it for balances, data entries, groups and locks.
   * @param {string} contract @param {string} key @param {unknown} value
   */
  put(contract, key, value) {
    this._state.set(place(contract, key), plain(value));
  }

  /** @param {string} contract @param {string} key */
  get(contract, key) {
    return plain(this._state.get(place(contract, key)));
  }

  /** @param {string} contract @param {string} [prefix] */
  keys(contract, prefix = "") {
    const found = [...this._state].filter(([at, value]) => value !== null && at.startsWith(place(contract, prefix)));
    return found.map(([at]) => at.slice(place(contract, "").length)).sort(compareKeys);
  }

  /**
   * Moves the clock on, and runs the scheduled actions that fall due, each at its time. Only a contract's own answer
   * uses an action up. After any other end its receipt has the status "held", and the next advance tries it again.
   * @param {number} milliseconds
   */
  async advance(milliseconds) {
    const receipts = [], until = new Date(this.now.getTime() + milliseconds);
    for (const held = new Set(); ;) {
      const untried = [...this._schedule].filter(([, later]) => !held.has(later));
      if (untried.length === 0) break;
      const [[key, due]] = untried.sort(([a, x], [b, y]) => Date.parse(x.at) - Date.parse(y.at) || compareKeys(a, b));
      const at = new Date(due.at);
      if (at > until) break;
      if (at > this.now) this.now = at;
      this._schedule.delete(key);
      const receipt = await this._enqueue(due.sender, toAction(due.contract, due.action, due.args), "schedule");
      if (receipt.status === "held") {
        held.add(due);
        this._schedule.set(key, due);
      }
      receipts.push(receipt);
    }
    this.now = until;
    return receipts;
  }

  /**
   * Runs one action as a transaction, after those that were called before.
   * @param {string} sender @param {string} contract @param {string} action @param {unknown} [args]
   */
  call(sender, contract, action, args) {
    return this._enqueue(sender, toAction(contract, action, args), "call");
  }

  /** @private @param {string} sender @param {Action} explicit @param {Origin} origin */
  _enqueue(sender, explicit, origin) {
    const receipt = this._last.then(() => this._transact(sender, explicit, origin));
    this._last = receipt;
    return receipt;
  }

  /** @private @param {string} sender @param {Action} explicit @param {Origin} origin @returns {Promise<Receipt>} */
  async _transact(sender, explicit, origin) {
    const trial = new Trial(this, hash(String(this._transactions.size)), origin === "deployment");
    const schedule = new Map(this._schedule);
    /** @type {Transaction} */
    const transaction = { id: trial.id, sender, status: "executed", time: this.now, actions: [explicit], result: null };
    let error = null;
    try {
      transaction.result = await trial.perform(explicit.contract, sender, explicit, 0);
    } catch (cause) {
      if (!(cause instanceof ContractError)) throw cause;
      error = cause;
      trial.before.forEach((value, at) => this._state.set(at, value));
      this._schedule = schedule;
      if (origin === "schedule" && !trial.refusedByContract) {
        return { ...transaction, status: "held", events: [], error };
      }
      transaction.status = cause instanceof Refusal ? "failed" : "aborted";
    }
    this._transactions.set(trial.id, plain(transaction));
    return { ...transaction, events: error ? [] : trial.events, error };
  }
}

/** One transaction under way. */
class Trial {
  /** @type {Event[]} */
  events = [];
  /**
   * To undo its writes.
   * @type {Map<string, any>}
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

  /** @param {Harness} harness @param {string} id @param {boolean} deploying */
  constructor(harness, id, deploying) {
    this.harness = harness;
    this.id = id;
    this.deploying = deploying;
  }

  /**
   * @param {string} receiver
   * @param {string} sender
   * @param {Action} action
   * @param {number} depth
   * @returns {Promise<any>}
   */
  async perform(receiver, sender, action, depth) {
    const contracts = this.harness._contracts, contract = contracts.get(receiver);
    if (!contract) throw new Refusal("unknown_contract", `there is no contract "${receiver}"`);
    if (action.action === CONSTRUCTOR && (!this.deploying || depth > 0) && receiver === action.contract) {
      throw new Refusal("constructor_only", `init runs once, when ${receiver} is deployed`);
    }
    this.actions++;
    if (this.actions > MAX_ACTIONS || depth > MAX_ACTION_DEPTH) {
      throw new Refusal("limit_exceeded", `more than ${MAX_ACTIONS} actions, or deeper than ${MAX_ACTION_DEPTH}`);
    }
    const message = {
      id: this.id, code: action.contract, action: action.action, sender, args: plain(action.args),
      time: this.harness.now.toISOString(), seed: hash(this.id + this.actions),
    };
    const effects = await execute(contract, new Call(receiver, message, this, new Map()));
    this.refusedByContract = effects instanceof Refusal;
    if (effects instanceof ContractError) throw effects;
    if (effects.notify.length > 0 && receiver !== action.contract) {
      throw new Refusal("invalid_effect", "a notification cannot notify");
    }
    this.apply(receiver, effects);
    this.check(receiver, effects);
    for (const name of new Set(effects.notify)) {
      if (name !== receiver && findHandler(contracts.get(name)?.notifications, `${action.contract}/${action.action}`)) {
        await this.perform(name, sender, action, depth + 1);
      }
    }
    for (const inline of effects.inline ?? []) await this.perform(inline.contract, receiver, inline, depth + 1);
    return effects.result ?? null;
  }

  /** @param {string} kind @param {any} query */
  async read(kind, query) {
    const { harness } = this;
    if (kind === "transaction") return { transaction: plain(harness._transactions.get(query)) };
    if (kind === "get") {
      return { values: query.map((/** @type {any} */ { contract, key }) => harness.get(checkName(contract), key)) };
    }
    const keys = harness.keys(checkName(query.contract)).filter((key) => inRange(query, key));
    return firstPage(keys.map((key) => ({ key, value: harness.get(query.contract, key) })), query.limit, null);
  }

  /** @param {string} receiver @param {import("./call.js").Effects} effects */
  apply(receiver, effects) {
    const { _state: state, _schedule: schedule } = this.harness;
    for (const [key, value] of Object.entries(effects.writes)) {
      const at = place(receiver, key);
      if (!this.before.has(at)) this.before.set(at, state.get(at) ?? null);
      state.set(at, value);
    }
    this.events.push(...effects.events.map((event) => ({ contract: receiver, ...event })));
    for (const name of effects.cancel ?? []) schedule.delete(place(receiver, name));
    for (const later of effects.schedule ?? []) {
      schedule.set(place(receiver, later.name), { ...later, sender: receiver });
    }
  }

  /**
   * Refuses what the ledger would, once the effects have been applied.
   * @param {string} receiver @param {import("./call.js").Effects} effects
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
}

/** @param {string} contract */
function checkName(contract) {
  if (/^[a-z0-9][a-z0-9._-]{0,63}$/.test(contract)) return contract;
  throw new Refusal("invalid_key", `${JSON.stringify(contract).slice(0, 80)} cannot be a contract's name`);
}

/** @param {string} contract @param {string} name */
function place(contract, name) {
  return `${contract}\0${name}`;
}

/** @param {string} text */
function hash(text) {
  return createHash("sha256").update(text).digest("hex");
}
