import { toAction } from "./call.js";
import { CONSTRUCTOR } from "./contract.js";
import { Deployed } from "./harness_abi.js";
import { place, Store, StoreReader } from "./harness_store.js";
import { Trial } from "./harness_trial.js";
import { View } from "./harness_view.js";
import { plain } from "./json.js";
import { ACCOUNTS, CONTRACTS, GROUPS, Lookups } from "./lookup.js";
import { compareKeys } from "./state.js";

/**
 * @typedef {import("./contract.js").Contract} Contract
 * @typedef {import("./lookup.js").Action} Action
 * @typedef {import("./harness_trial.js").Origin} Origin
 */

/**
 * A ledger in memory, for unit tests. It runs transactions one at a time, all or nothing, with their
 * notifications, inline and scheduled actions. Any name may send. A contract that has an ABI is held to it.
 */
export class Harness {
  /** The time that calls see. */
  now = new Date("2030-01-01T00:00:00Z");
  /** @private */
  _store = new Store();
  /** @private @type {Promise<unknown>} */
  _last = Promise.resolve();

  /**
   * Registers a contract and runs its constructor, with owner as sender.
   * @param {string} owner @param {string} name @param {Contract} contract @param {unknown} [args]
   */
  async deploy(owner, name, contract, args) {
    this._install({ name, owner, version: 1 }, contract);
    const receipt = await this._enqueue(owner, toAction(name, CONSTRUCTOR, args), "deployment");
    if (receipt.error) {
      this._store.contracts.delete(name);
      this.put(CONTRACTS, `contract:${name}`, null);
      this._listListeners();
    }
    return receipt;
  }

  /**
   * Replaces a contract's code and ABI, and keeps its state. It then runs the action migration in steps, and returns
   * their receipts. It stops at a step that does not succeed, whose status is "held".
   * @param {string} name @param {Contract} contract @param {string} [migration]
   */
  async upgrade(name, contract, migration) {
    const record = this.get(CONTRACTS, `contract:${name}`);
    if (!record) throw new RangeError(`there is no contract ${name} to upgrade`);
    this._install({ ...record, version: record.version + 1 }, contract);
    const steps = [];
    for (let after; migration && after !== null;) {
      /** @type {import("./harness_view.js").Receipt} */
      const step = await this._enqueue(CONTRACTS, toAction(name, migration, { after }), "migration");
      steps.push(step);
      after = step.result?.next ?? null;
    }
    return steps;
  }

  /** @private @param {{name: string, owner: string, version: number}} record @param {Contract} contract */
  _install(record, contract) {
    this._store.contracts.set(record.name, new Deployed(contract));
    this.put(CONTRACTS, `contract:${record.name}`, record);
    this._listListeners();
  }

  /**
   * Keeps the keys that say which contracts are notified of an action.
   * @private
   */
  _listListeners() {
    for (const key of this.keys(CONTRACTS, "listeners:")) this.put(CONTRACTS, key, null);
    for (const name of [...this._store.contracts.keys()].sort()) {
      for (const shown of Object.keys(this._store.contracts.get(name)?.code.notifications ?? {})) {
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
    this._editAccount(name, { roles: roles.map((role) => ({ role })) });
  }

  /**
   * Puts an account in an organisation, with these roles in it. It creates either if need be.
   * @param {string} organisation @param {string} account @param {string[]} roles
   */
  addMember(organisation, account, ...roles) {
    this._editAccount(organisation, { organisation });
    this._editAccount(account, { organisation, organisation_roles: roles.map((role) => ({ role })) });
  }

  /**
   * Creates a privacy group, or replaces its members. The first is its owner.
   * @param {string} name @param {string[]} members
   */
  addGroup(name, ...members) {
    this.put(GROUPS, `group:${name}`, { name, owners: members.slice(0, 1), members });
  }

  /** @private @param {string} name @param {object} members */
  _editAccount(name, members) {
    this.put(ACCOUNTS, `account:${name}`, { ...this.get(ACCOUNTS, `account:${name}`), ...members });
  }

  /**
   * Sets any contract's key for everybody to see, or deletes it. Use it for balances, data entries and locks, and for
   * old records: it checks no collection.
   * @param {string} contract @param {string} key @param {unknown} value
   */
  put(contract, key, value) {
    this._store.state.set(place(contract, key), { value: plain(value), audience: "public" });
  }

  /**
   * Reads any key, sealed or not. seenBy shows what a reader sees.
   * @param {string} contract @param {string} key
   */
  get(contract, key) {
    return this._store.get(contract, key);
  }

  /** @param {string} contract @param {string} [prefix] */
  keys(contract, prefix = "") {
    return this._store.keys(contract, prefix);
  }

  /**
   * Returns an account's view.
   * @param {string} reader
   */
  seenBy(reader) {
    return new View(this._store, reader, (audience) =>
      new Lookups("", new StoreReader(this._store, ""), new Map(), this.now.toISOString())._sees(reader, audience));
  }

  /**
   * Moves the clock on, and runs the scheduled actions that fall due, each at its time. Only a contract's own answer
   * uses an action up. After any other end its receipt has the status "held", and the next advance tries it again.
   * @param {number} milliseconds
   */
  async advance(milliseconds) {
    const receipts = [], until = new Date(this.now.getTime() + milliseconds);
    for (const held = new Set(); ;) {
      const untried = [...this._store.schedule].filter(([, later]) => !held.has(later));
      if (untried.length === 0) break;
      const [[key, due]] = untried.sort(([a, x], [b, y]) => Date.parse(x.at) - Date.parse(y.at) || compareKeys(a, b));
      const at = new Date(due.at);
      if (at > until) break;
      if (at > this.now) this.now = at;
      this._store.schedule.delete(key);
      const receipt = await this._enqueue(due.sender, toAction(due.contract, due.action, due.args), "schedule");
      if (receipt.status === "held") {
        held.add(due);
        this._store.schedule.set(key, due);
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
    const receipt = this._last.then(() => new Trial(this._store, this.now, origin).run(sender, explicit));
    this._last = receipt;
    return receipt;
  }
}
