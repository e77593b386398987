import { readABI } from "./abi.js";
import { CONSTRUCTOR } from "./contract.js";
import { Refusal } from "./errors.js";
import { Collection } from "./harness_collections.js";
import { stringify } from "./json.js";
import { Schema, typeOf } from "./schema.js";

/** @typedef {{audience?: string[], unless?: string}} Mark */

/** A contract in a Harness. Without an ABI it admits any args and events, and has nothing private. */
export class Deployed {
  /** @param {import("./contract.js").Contract} code */
  constructor(code) {
    const abi = code.abi ? readABI(code.abi) : {};
    this.code = code;
    /** @type {Map<string, any>} */
    this.actions = new Map(Object.entries(abi.actions ?? {}));
    /** @type {Map<string, any>} */
    this.events = new Map(Object.entries(abi.events ?? {}));
    /** @type {Array<[string, any]>} */
    const declared = Object.entries(abi.collections ?? {});
    this.collections = new Map(declared.map(([name, each]) => [name, new Collection(each)]));
    /** The default of its actions. A private collection makes them private. */
    this.mark = readMark(abi.private ?? declared.some(([, each]) => each.private));
    /** Only a contract whose ABI has a mark can seal, or be shown what is private. */
    this.confidential = [abi, ...this.actions.values(), ...declared.map(([, each]) => each)]
      .some((each) => (each.private ?? null) !== null);
  }

  /** @param {string} key */
  collectionOf(key) {
    return [...this.collections.values()].find(({ declared }) => key.startsWith(declared.prefix));
  }

  /**
   * Returns the mark of an action that is private: its own, or else the contract's default.
   * @param {string} action
   */
  markOf(action) {
    return readMark(this.actions.get(action)?.private ?? this.mark);
  }

  /** @param {string} action @param {unknown} args @param {boolean} migrating */
  checkCall(action, args, migrating) {
    const declared = this.actions.get(action), misfit = new Schema(declared?.args).misfit(args);
    if (action === CONSTRUCTOR && this.markOf(action) && stringify(args) !== "{}") {
      throw new Refusal("would_disclose", "a constructor's args are public, so one under a private mark takes none");
    }
    if (this.code.abi && !declared && action !== CONSTRUCTOR) {
      throw new Refusal("unknown_action", `the ABI has no action ${action}`);
    }
    if (this.code.abi && migrating && !declared?.migration) {
      throw new Refusal("unknown_action", `the ABI does not mark ${action} as a migration`);
    }
    if (declared?.migration && !migrating) throw new Refusal("migration_only", `only an upgrade runs ${action}`);
    if (misfit) throw new Refusal("invalid_args", misfit);
  }

  /** @param {import("./call.js").Call} call @param {import("./call.js").Effects} effects */
  checkEffects(call, { writes, events, notify, inline = [], cancel = [], schedule = [] }) {
    const hasEffects = [Object.keys(writes), events, notify, inline, cancel, schedule].some((list) => list.length > 0);
    if (call.code === call.receiver && this.actions.get(call.action)?.query && hasEffects) {
      throw new Refusal("invalid_effect", `${call.action} is a query, which has no effects`);
    }
    for (const { event, args } of this.code.abi ? events : []) {
      if (!this.events.has(event)) throw new Refusal("invalid_event", `the ABI has no event ${event}`);
      const misfit = new Schema(this.events.get(event).args).misfit(args);
      if (misfit) throw new Refusal("invalid_event", `event ${event}: ${misfit}`);
    }
  }
}

/**
 * Reads the member "private", which is true, false or an object. What is not private has no mark.
 * @param {any} member @returns {Mark | undefined}
 */
export function readMark(member) {
  return member === true ? {} : member || undefined;
}

/**
 * Fills in templates such as "group:{deal}" or "{changes.to}". An array gives a text for each of its elements, and what
 * is missing gives none.
 * @param {string} sender @param {unknown} values @param {string[]} templates @returns {string[]}
 */
export function expand(sender, values, templates) {
  return templates.flatMap((template) => {
    const [, before, path, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(template) ?? [];
    if (path === undefined) return [template];
    return (path === "$sender" ? [sender] : textsAt(values, path.split(".")))
      .flatMap((filling) => expand(sender, values, [after]).map((tail) => before + filling + tail));
  });
}

/** @param {any} value @param {string[]} path @returns {string[]} */
function textsAt(value, path) {
  if (Array.isArray(value)) return value.flatMap((element) => textsAt(element, path));
  if (path.length > 0) return typeOf(value) === "object" ? textsAt(value[path[0]], path.slice(1)) : [];
  return value !== "" && ["string", "integer", "number"].includes(typeOf(value)) ? [String(value)] : [];
}
