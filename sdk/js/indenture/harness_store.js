import { GROUP_MARK } from "./audience.js";
import { ERASURE } from "./call.js";
import { CONSTRUCTOR } from "./contract.js";
import { Refusal } from "./errors.js";
import { expand, readMark } from "./harness_abi.js";
import { show } from "./harness_view.js";
import { plain } from "./json.js";
import { CONTRACTS, GROUPS } from "./lookup.js";
import { compareKeys, firstPage, inRange } from "./state.js";

const MAX_AUDIENCE_NAMES = 100;
const NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;

/**
 * @typedef {import("./audience.js").Names} Names
 * @typedef {{value: any, audience: Names}} Stored
 */

/** @type {Stored} */
export const ABSENT = { value: null, audience: "public" };

/** @param {string} contract @param {string} name */
export function place(contract, name) {
  return `${contract}\0${name}`;
}

/** What a Harness holds, and the ledger's rules on who sees it. */
export class Store {
  /** @type {Map<string, import("./harness_abi.js").Deployed>} */
  contracts = new Map();
  /**
   * By place.
   * @type {Map<string, Stored>}
   */
  state = new Map();
  /**
   * By place.
   * @type {Map<string, import("./call.js").Scheduled & {sender: string}>}
   */
  schedule = new Map();
  /** @type {Map<string, import("./harness_view.js").Parts>} */
  transactions = new Map();

  /** @param {string} contract @param {string} key */
  get(contract, key) {
    return plain(this.state.get(place(contract, key))?.value);
  }

  /** @param {string} contract @param {string} key */
  audience(contract, key) {
    return (this.state.get(place(contract, key)) ?? ABSENT).audience;
  }

  /** @param {string} contract @param {string} [prefix] */
  keys(contract, prefix = "") {
    const found = [...this.state].filter(([at, { value }]) => value !== null && at.startsWith(place(contract, prefix)));
    return found.map(([at]) => at.slice(place(contract, "").length)).sort(compareKeys);
  }

  /**
   * Returns who sees an action's args as it is sent: everybody, unless the ABI marks it as private.
   * @param {string} sender @param {import("./lookup.js").Action} action @returns {Names}
   */
  audienceOfAction(sender, { contract, action, args }) {
    const mark = contract === ERASURE ? {} : this.contracts.get(contract)?.markOf(action);
    if (!mark || action === CONSTRUCTOR) return "public";
    if (mark.unless) {
      const keys = expand(sender, args, [mark.unless]), ofArray = /\{[^}]*\./.test(mark.unless);
      if ((keys.length > 0 || ofArray) && keys.every((key) => this.isPublic(contract, key))) return "public";
    }
    return [sender, ...expand(sender, args, mark.audience ?? [])];
  }

  /**
   * Returns who sees a notification, where shown is the audience of the call that it shows.
   * @param {string} receiver @param {string} sender @param {Names} shown @returns {Names}
   */
  audienceOfNotification(receiver, sender, shown) {
    if (shown === "public") return this.contracts.get(receiver)?.mark ? [receiver, sender] : "public";
    return [receiver, sender, ...shown];
  }

  /**
   * Applies the ledger's defaults to a write that has no audience of its own. usual is that of the call.
   * @param {import("./call.js").Call} call @param {Names} usual @param {string} key @param {any} value
   * @returns {Names}
   */
  audienceOfWrite(call, usual, key, value) {
    const contract = this.contracts.get(call.receiver), old = this.audience(call.receiver, key);
    if (old !== "public" && call.sender === CONTRACTS) return old; // a migration
    const records = contract?.collectionOf(key), mark = readMark(records?.declared.private);
    if (records && mark) {
      const names = expand(call.sender, { ...value, ...records.fields(key, value) }, mark.audience ?? []);
      if (names.length > 0) return names;
      if (!call.private) usual = [call.sender];
    } else if (records?.declared.private === false) {
      usual = "public";
    }
    if (old !== "public") return old;
    if (this.isPublic(call.receiver, key) && usual !== "public" && !mark && !contract?.mark) {
      throw new Refusal("would_disclose", `a private call overwrites the public key ${key} without putFor`);
    }
    return usual;
  }

  /**
   * Refuses one that the contract cannot give.
   * @param {string} contract @param {Names} audience
   */
  checkAudience(contract, audience) {
    if (audience === "public") return;
    if (!this.contracts.get(contract)?.confidential) {
      throw new Refusal("not_confidential", `${contract} has no ABI with the mark "private", so it keeps no secret`);
    }
    if (new Set(audience).size > MAX_AUDIENCE_NAMES) {
      throw new Refusal("invalid_effect", `an audience has at most ${MAX_AUDIENCE_NAMES} names`);
    }
    for (const name of audience) {
      const parts = name.split("/"), isName = parts.length <= 2 && parts.every((part) => NAME.test(part));
      if (name.startsWith(GROUP_MARK) ? !this.get(GROUPS, name) : !isName) {
        throw new Refusal("invalid_effect", `${name} is no name of an audience, or of a group that exists`);
      }
    }
  }

  /** @private @param {string} contract @param {string} key */
  isPublic(contract, key) {
    return this.get(contract, key) !== null && this.audience(contract, key) === "public";
  }
}

/** Answers the reads of one contract. */
export class StoreReader {
  metSealed = false;

  /** @param {Store} store @param {string} contract */
  constructor(store, contract) {
    this.store = store;
    this.contract = contract;
  }

  /** @param {string} kind @param {any} query */
  async read(kind, query) {
    const { store } = this, owner = query.contract;
    if (kind === "transaction") { // a contract gets only what everybody sees
      const found = store.transactions.get(query), shown = found && show(found, "", (names) => names === "public");
      return { transaction: shown && plain({ ...shown, error: null }) };
    }
    if (kind === "get") {
      return { values: query.map((/** @type {any} */ { contract, key }) => this.get(checkName(contract), key)) };
    }
    const items = store.keys(owner).filter((key) => this.mayRead(owner, key))
      .map((key) => ({ key, value: store.get(owner, key) }));
    const records = store.contracts.get(owner)?.collections.get(query.collection);
    let page;
    if (kind === "range") {
      checkName(owner);
      page = firstPage(items.filter(({ key }) => inRange(query, key)), query.limit, null);
    } else if (records) {
      const values = new Map(items.map(({ key, value }) => [key, value]));
      page = records.find(query, new Map([...values, ...Object.entries(plain(query.writes))]));
    } else {
      throw new Refusal("invalid_find", `${owner} has no ABI with the collection ${query.collection}`);
    }
    for (const { key } of page.items) this.get(owner, key);
    return page;
  }

  /** @private @param {string} owner @param {string} key */
  get(owner, key) {
    if (!this.mayRead(owner, key)) return null;
    this.metSealed ||= this.store.audience(owner, key) !== "public";
    return this.store.get(owner, key);
  }

  /**
   * A contract reads its own keys, and those that name it or one of its groups.
   * @private @param {string} owner @param {string} key
   */
  mayRead(owner, key) {
    const audience = this.store.audience(owner, key);
    return owner === this.contract || audience === "public" || audience.some((name) => name === this.contract ||
      (name.startsWith(GROUP_MARK) && this.store.get(GROUPS, name)?.members.includes(this.contract)));
  }
}

/** @param {string} contract */
function checkName(contract) {
  if (NAME.test(contract)) return contract;
  throw new Refusal("invalid_key", `${JSON.stringify(contract).slice(0, 80)} cannot be a contract's name`);
}
