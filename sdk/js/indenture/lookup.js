import { encodeAudience, GROUP_MARK } from "./audience.js";
import { Decimal } from "./decimal.js";
import { Finder } from "./find.js";
import { MAX_PAGE_ITEMS } from "./state.js";

export const ACCOUNTS = "sys.accounts";
export const CONTRACTS = "sys.contracts";
export const GROUPS = "sys.groups";

/**
 * @typedef {{contract: string, action: string, args: any}} Action
 * @typedef {{
 *   id: string, sender: string, status: "executed" | "failed" | "aborted", time: Date, actions: Action[], result: any
 * }} Transaction
 * @typedef {{name: string, owners: string[], members: string[]}} Group
 *   A privacy group. Contracts never see its payloads.
 * @typedef {{hash: string, sender: string, time: Date, erased: boolean}} GroupItem
 *   The ledger's record of a payload that was shared in a group.
 * @typedef {{key: string, value: any, state: "LOCKED" | "UNLOCKED", lockValue: any, owner: string | null}} Lock
 */

/**
 * The promise of a yes or no, which notices when it is awaited. A promise is truthy, so a condition without its await
 * would let everybody pass.
 * @extends {Promise<boolean>}
 */
class Verdict extends Promise {
  /** @type {(() => void) | undefined} */
  onAwait;

  /** @param {any} [onFulfilled] @param {any} [onRejected] @returns {Promise<any>} */
  then(onFulfilled, onRejected) {
    this.onAwait?.();
    this.onAwait = undefined;
    return super.then(onFulfilled, onRejected);
  }
}

/** Reads of what the ledger itself and the token contract keep. */
export class Lookups extends Finder {
  /**
   * @param {string} receiver
   * @param {import("./state.js").Reader} reader
   * @param {Map<string, any>} known
   * @param {string} time
   */
  constructor(receiver, reader, known, time) {
    super(receiver, reader, known);
    /** @private */
    this._time = time;
  }

  /** The only clock that a contract may use, cut to milliseconds. */
  get time() {
    return new Date(this._time);
  }

  /**
   * Looks up an earlier transaction.
   * @param {string} id @returns {Promise<Transaction | null>}
   */
  async transaction(id) {
    const found = /^[0-9a-f]{64}$/i.test(id) && (await this._read("transaction", id.toLowerCase())).transaction;
    if (!found) return null;
    const { sender, status, time, actions, result = null } = found;
    return { id: found.id, sender, status, time: new Date(time), actions: actions ?? [], result };
  }

  /**
   * Reports whether name is an account or a contract.
   * @param {string} name
   */
  exists(name) {
    const keys = [{ contract: ACCOUNTS, key: `account:${name}` }, { contract: CONTRACTS, key: `contract:${name}` }];
    return this._verdict(this.getMany(keys).then((records) => records.some((record) => record !== null)));
  }

  /**
   * Lists the roles that an account holds at the call's time.
   * @param {string} account
   */
  async roles(account) {
    return this._current((await this._account(account)).roles);
  }

  /** @param {string} account @param {string} role */
  hasRole(account, role) {
    return this._verdict(this.roles(account).then((roles) => roles.includes(role)));
  }

  /**
   * Returns the organisation that an account belongs to. An organisation's own account belongs to it.
   * @param {string} account @returns {Promise<string | null>}
   */
  async organisation(account) {
    return (await this._account(account)).organisation ?? null;
  }

  /**
   * Lists an account's roles in its organisation. Each grants its own, so a role means nothing without that.
   * @param {string} account
   */
  async organisationRoles(account) {
    return this._current((await this._account(account)).organisation_roles);
  }

  /** @param {string} account @param {string} organisation @param {string} role */
  hasOrganisationRole(account, organisation, role) {
    return this._verdict(this._account(account).then((record) =>
      record.organisation === organisation && this._current(record.organisation_roles).includes(role)));
  }

  /**
   * Reports whether the ledger would show an account what has that audience. A contract reads all its own keys, so ask
   * this before a query returns one.
   * @param {string} account @param {import("./audience.js").Audience} audience
   */
  sees(account, audience) {
    return this._verdict(this._sees(account, encodeAudience(audience)));
  }

  /** @param {string} account @param {import("./audience.js").Names} names */
  async _sees(account, names) {
    if (names === "public" || names.includes(account)) return true;
    const parties = await this._parties(account);
    for (const name of names) {
      const group = name.startsWith(GROUP_MARK) ? await this.group(name.slice(GROUP_MARK.length)) : null;
      if ((group?.members ?? [name]).some((member) => parties.has(member))) return true;
    }
    return (await this.roles(account)).includes("auditor");
  }

  /**
   * Its own name, its organisation's, its roles there, and the accounts that it controls, through others too.
   * @private @param {string} account
   */
  async _parties(account) {
    const { organisation, organisation_roles: roles, controls = [] } = await this._account(account);
    const parties = new Set(controls);
    for (const name of parties) { // the set grows meanwhile
      for (const other of (await this._account(name)).controls ?? []) parties.add(other);
    }
    const within = organisation ? [organisation, ...this._current(roles).map((role) => `${organisation}/${role}`)] : [];
    return new Set([account, ...parties, ...within]);
  }

  /** @private @param {string} name */
  async _account(name) {
    return (await this.getFrom(ACCOUNTS, `account:${name}`)) ?? {};
  }

  /** @private @param {Array<{role: string, until?: string}> | undefined} grants */
  _current(grants) {
    return (grants ?? []).filter(({ until }) => !until || this.time < new Date(until)).map(({ role }) => role);
  }

  /** @private @param {Promise<boolean>} answer @returns {Promise<boolean>} */
  _verdict(answer) {
    const verdict = new Verdict((resolve) => resolve(answer));
    this._unawaited++;
    verdict.onAwait = () => this._unawaited--;
    return verdict;
  }

  /**
   * Reads an entry that an account has set for itself. The account chooses the value, so check it.
   * @param {string} account @param {string} key @returns {Promise<unknown>}
   */
  data(account, key) {
    return this.getFrom(ACCOUNTS, `data:${account}:${key}`);
  }

  /**
   * Returns what an account or a contract holds in the token contract. Of a private symbol, a contract sees only its
   * own balance, or all if it is the creator: any other reads as zero.
   * @param {string} account @param {string} symbol
   */
  async balance(account, symbol) {
    return Decimal.from((await this.getFrom("token", `balance:${symbol}:${account}`)) ?? 0n);
  }

  /** @param {string} name @returns {Promise<Group | null>} */
  async group(name) {
    const found = await this.getFrom(GROUPS, `group:${name}`);
    return found && { name: found.name, owners: found.owners, members: found.members };
  }

  /** @param {string} group @param {string} hash @returns {Promise<GroupItem | null>} */
  async groupItem(group, hash) {
    const found = await this.getFrom(GROUPS, `item:${group}:${hash}`);
    return found && toGroupItem(found);
  }

  /**
   * Lists a group's items in the order of their hashes.
   * @param {string} group
   */
  async groupItems(group) {
    const items = [];
    for await (const { value } of this.scan({ contract: GROUPS, prefix: `item:${group}:`, limit: MAX_PAGE_ITEMS })) {
      items.push(toGroupItem(value));
    }
    return items;
  }

  /**
   * Looks up a two-phase commit key.
   * @param {string} key @returns {Promise<Lock | null>}
   */
  async lock(key) {
    const found = await this.getFrom("sys.locks", `lock:${key}`);
    return found && {
      key, value: found.value ?? null, state: found.state, lockValue: found.lock_value ?? null,
      owner: found.owner ?? null,
    };
  }
}

/** @param {{hash: string, sender: string, time: string, erased?: boolean}} record @returns {GroupItem} */
function toGroupItem({ hash, sender, time, erased = false }) {
  return { hash, sender, time: new Date(time), erased };
}
