import { Buffer } from "node:buffer";
import { Refusal } from "./errors.js";
import { ExactNumber, withoutExponent } from "./json.js";
import { typeOf } from "./schema.js";
import { compareKeys } from "./state.js";

// The ledger's bounds on a field.
const MAX_INDEXED_TEXT_BYTES = 256;
const MAX_FIELD_DIGITS = 100; // on each side of the point

// A field's rank is a string that sorts as the field does. This one is that of null, which comes last.
const NULL_RANK = "\x02";
const NUMBER = /^-?\d+(\.\d+)?([eE][+-]?\d+)?$/;
const TIME = /^(\d{4}-\d\d-\d\d)(?:T((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d))?$/;
/** @type {Record<string, number[]>} The orders of a field and a bound that each operator admits. */
const BOUNDS = { gt: [1], gte: [0, 1], lt: [-1], lte: [-1, 0] };

/** A collection in a Harness: which records fit it, and the order of its indexes. */
export class Collection {
  /**
   * @param {{
   *   prefix: string, fields: Record<string, string>, indexes?: string[][], key?: string[], value?: string,
   *   private?: unknown
   * }} declared
   */
  constructor(declared) {
    this.declared = { indexes: [], key: [], ...declared };
  }

  /**
   * Returns a record's fields by name. One whose place the record lacks is left out.
   * @param {string} key @param {any} value
   */
  fields(key, value) {
    const { prefix, fields: types, key: named, value: whole } = this.declared;
    const parts = key.slice(prefix.length).split(":");
    /** @type {Record<string, any>} */
    const fields = Object.create(null);
    for (const [name, type] of Object.entries(types)) {
      const at = named.indexOf(name);
      if (at >= 0 && at < parts.length) {
        const part = at === named.length - 1 ? parts.slice(at).join(":") : parts[at];
        const number = type === "integer" && NUMBER.test(part) && withoutExponent(part, MAX_FIELD_DIGITS);
        fields[name] = number ? new ExactNumber(number) : part;
      } else if (name === whole) {
        fields[name] = value;
      } else if (at < 0 && typeOf(value) === "object") {
        fields[name] = Object.hasOwn(value, name) ? value[name] : null;
      }
    }
    return fields;
  }

  /**
   * Refuses a record that does not fit.
   * @param {string} key @param {any} value
   */
  check(key, value) {
    const fields = this.fields(key, value);
    for (const [name, type] of Object.entries(this.declared.fields)) {
      if (!this.rankStored(name, fields[name])) {
        throw new Refusal("invalid_record", `${key.slice(0, 64)}: the field ${name} is not of the type ${type}`);
      }
    }
  }

  /**
   * Answers a query from all of the collection's records.
   * @param {any} query @param {Map<string, any>} records
   */
  find(query, records) {
    const admits = this.filter(query), direction = query.descending ? -1 : 1;
    if (!/^([0-9a-f]{2})*$/.test(query.after ?? "")) {
      throw new Refusal("invalid_find", "after is not the next of an earlier page");
    }
    const after = Buffer.from(query.after ?? "", "hex").toString(), found = [];
    for (const [key, value] of records) {
      if (value === null || !key.startsWith(this.declared.prefix)) continue;
      const fields = this.fields(key, value);
      const ranks = query.index.map((/** @type {string} */ name) => this.rankStored(name, fields[name]) ?? NULL_RANK);
      const position = ranks.join("") + key;
      if (admits(ranks) && (!after || compareKeys(position, after) === direction)) found.push({ position, key, value });
    }
    found.sort((a, b) => direction * compareKeys(a.position, b.position));
    return {
      items: found.slice(0, query.limit).map(({ key, value }) => ({ key, value })),
      next: found.length > query.limit ? Buffer.from(found[query.limit - 1].position).toString("hex") : null,
    };
  }

  /** @private @param {any} query @returns {(ranks: string[]) => boolean} */
  filter(query) {
    /** @type {{index: string[], equal?: unknown[]}} */
    const { index, equal = [] } = query;
    const given = Object.keys(BOUNDS).filter((operator) => operator in query);
    if (!this.declared.indexes.some((declared) => JSON.stringify(declared) === JSON.stringify(index))) {
      throw new Refusal("invalid_find", `${query.collection} has no index ${JSON.stringify(index)}`);
    }
    if (equal.length + Math.min(given.length, 1) > index.length) {
      throw new Refusal("invalid_find", "the index has fewer fields than the query");
    }
    if (("gt" in query && "gte" in query) || ("lt" in query && "lte" in query)) {
      throw new Refusal("invalid_find", "a query has at most one lower and one upper bound");
    }
    const rankAt = (/** @type {unknown} */ value, /** @type {number} */ at) => {
      const rank = this.rank(index[at], value), type = this.declared.fields[index[at]];
      if (!rank) throw new Refusal("invalid_find", `the value for ${index[at]} is not of the type ${type}`);
      return rank;
    };
    const wanted = equal.map(rankAt), bounds = given.map((operator) => rankAt(query[operator], equal.length));
    return (ranks) => wanted.every((rank, at) => rank === ranks[at]) && given.every((operator, i) =>
      ranks[equal.length] !== NULL_RANK && BOUNDS[operator].includes(compareKeys(ranks[equal.length], bounds[i])));
  }

  /**
   * A record's text is bounded if it is in an index.
   * @private @param {string} field @param {unknown} value
   */
  rankStored(field, value) {
    const { fields, indexes } = this.declared;
    const isLong = typeof value === "string" && Buffer.byteLength(value) > MAX_INDEXED_TEXT_BYTES;
    return isLong && fields[field] === "text" && indexes.flat().includes(field) ? undefined : this.rank(field, value);
  }

  /**
   * Returns nothing for a value that does not fit the field.
   * @private @param {string} field @param {any} value
   */
  rank(field, value) {
    if (value === null) return NULL_RANK;
    const type = this.declared.fields[field], given = typeOf(value);
    const isNumber = given === "number" || given === "integer";
    let rank;
    if (type === "text" && given === "string" && !value.includes("\0")) {
      rank = value;
    } else if (type === "decimal" && (isNumber || (given === "string" && NUMBER.test(value)))) {
      rank = rankNumber(String(value));
    } else if (type === "integer" && isNumber && isInt64(String(value))) {
      rank = rankNumber(String(value));
    } else if (type === "time" && given === "string") {
      rank = rankTime(value.toUpperCase());
    } else if (type === "boolean" && given === "boolean") {
      rank = String(value);
    }
    return rank === undefined ? undefined : `\x01${rank}\0`;
  }
}

/** @param {string} text */
function isInt64(text) {
  const plain = withoutExponent(text, MAX_FIELD_DIGITS);
  return plain && !plain.includes(".") && BigInt.asIntN(64, BigInt(plain)) === BigInt(plain);
}

/**
 * Makes a number positive and whole, and pads it.
 * @param {string} text
 */
function rankNumber(text) {
  const [whole, fraction = ""] = withoutExponent(text, MAX_FIELD_DIGITS)?.split(".") ?? [];
  if (!whole || fraction.length > MAX_FIELD_DIGITS) return undefined;
  const units = BigInt(whole + fraction.padEnd(MAX_FIELD_DIGITS, "0")) + 10n ** BigInt(2 * MAX_FIELD_DIGITS);
  return String(units).padStart(2 * MAX_FIELD_DIGITS + 1, "0");
}

/**
 * A Date has no microseconds, and takes the 30th of February.
 * @param {string} text
 */
function rankTime(text) {
  const [, date, time = "00:00:00", fraction = "", offset = "Z"] = TIME.exec(text) ?? [];
  const at = new Date(`${date}T${time}${offset}`), year = at.getUTCFullYear();
  if (!date || !(year >= 1 && year <= 9999) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return at.toISOString().slice(0, -"000Z".length) + fraction.padEnd(6, "0").slice(0, 6);
}
