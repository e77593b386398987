import { ContractError } from "./errors.js";

/**
 * @typedef {import("./audience.js").Names} Names
 * @typedef {import("./lookup.js").Transaction} Transaction
 * @typedef {{contract: string, event: string, args: any}} Event
 * @typedef {{status: Transaction["status"] | "held", events: Event[], error: ContractError | null}} Outcome
 * @typedef {Omit<Transaction, "status"> & Outcome} Receipt Its events are those of all actions, depth first.
 * @typedef {{receipt: Receipt, args: Names, outcome: Names, events: Names[]}} Parts A whole receipt with its audiences.
 *   outcome is that of the result or the error.
 */

/**
 * Returns a receipt without what is not for a reader.
 * @param {Parts} parts @param {string} reader @param {(audience: Names) => boolean} sees @returns {Receipt}
 */
export function show({ receipt, args, outcome, events }, reader, sees) {
  const shown = { ...receipt, events: receipt.events.filter((_, i) => sees(events[i])) };
  if (!sees(args)) shown.actions = [{ ...receipt.actions[0], args: null }];
  if (!sees(outcome)) shown.result = null;
  if (!sees(outcome) && receipt.error) {
    const code = reader === receipt.sender ? receipt.error.code : "sealed";
    shown.error = new ContractError(code, "the details are sealed");
    shown.error.kind = receipt.error.kind;
  }
  return shown;
}

/** What one account sees of a Harness, with the roles and memberships that it has when it looks. */
export class View {
  /**
   * @param {import("./harness_store.js").Store} store
   * @param {string} reader
   * @param {(audience: Names) => Promise<boolean>} sees
   */
  constructor(store, reader, sees) {
    /** @private */
    this._store = store;
    /** @private */
    this._reader = reader;
    /** @private */
    this._sees = sees;
  }

  /**
   * A key that is not for the reader is absent.
   * @param {string} contract @param {string} key
   */
  async get(contract, key) {
    return (await this._sees(this._store.audience(contract, key))) ? this._store.get(contract, key) : null;
  }

  /** @param {string} contract @param {string} [prefix] */
  async keys(contract, prefix = "") {
    const keys = this._store.keys(contract, prefix);
    const values = await Promise.all(keys.map((key) => this.get(contract, key)));
    return keys.filter((_, i) => values[i] !== null);
  }

  /**
   * Leaves out what is not for the reader. A sealed error has the code "sealed", but for the transaction's sender.
   * @param {string} id
   */
  async receipt(id) {
    const parts = this._store.transactions.get(id);
    if (!parts) throw new RangeError(`there is no transaction ${id}`);
    const audiences = [parts.args, parts.outcome, ...parts.events];
    const seen = await Promise.all(audiences.map(this._sees));
    return show(parts, this._reader, (audience) => seen[audiences.indexOf(audience)]);
  }
}
