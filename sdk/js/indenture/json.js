// JSON in which no number loses a digit. A whole number beyond 2^53 is a bigint, and any other that
// a double would round is an ExactNumber.

/** A JSON number that a double cannot hold. It is written back digit for digit. */
export class ExactNumber {
  /** @param {string} text */
  constructor(text) {
    if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text)) throw new TypeError(`${text} is not a JSON number`);
    /** @readonly */
    this.text = text;
  }

  toString() {
    return this.text;
  }

  toJSON() {
    throw new TypeError("JSON.stringify cannot write an ExactNumber");
  }
}

// Admits any 256-bit number, and keeps a short one such as 1e400 from swelling.
const MAX_WHOLE_DIGITS = 78;
// A double holds any 15 digits. The test may also match inside a string, which only costs time.
const MAY_ROUND = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d+(?:[\s,\]}]|$))/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g;

/** @param {string} text @returns {any} */
export function parse(text) {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  // Node 20 shows a reviver no source text. So numbers travel as strings, and each value says which it is.
  const tagged = text.replace(STRING_OR_NUMBER, (token, isName) => {
    if (isName) return token;
    return token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`;
  });
  return JSON.parse(tagged, (_, value) => {
    if (typeof value !== "string") return value;
    return value[0] === "s" ? value.slice(1) : parseNumber(value.slice(1));
  });
}

/** @param {string} text */
function parseNumber(text) {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number : BigInt(text);
  const digits = significant(text), inRange = Math.abs(number) <= Number.MAX_SAFE_INTEGER;
  if (inRange && digits === significant(String(number))) return number;
  // To JSON Schema 1e20 is an integer, so an ABI admits it as one.
  const written = withoutExponent(text, MAX_WHOLE_DIGITS);
  return written && !written.includes(".") ? BigInt(written) : new ExactNumber(text);
}

/**
 * Spells a JSON number with no exponent and no needless zeros, unless its first digit lies more than maxDigits from
 * the point.
 * @param {string} text @param {number} maxDigits
 */
export function withoutExponent(text, maxDigits) {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d+)(?:\.(\d+))?(?:[eE](.+))?$/.exec(text) ?? [];
  const point = (whole + fraction).replace(/^0+/, "").length - fraction.length + Number(exponent);
  const digits = significant(text);
  if (!digits) return "0";
  if (Math.abs(point) > maxDigits) return undefined;
  if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
  if (point < digits.length) return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
  return sign + digits.padEnd(point, "0");
}

/** @param {string} text */
function significant(text) {
  return /[1-9](?:\d*[1-9])?/.exec(text.split(/[eE]/)[0].replace(".", ""))?.[0];
}

/**
 * Returns a copy of value as it would be read back from JSON.
 * @param {any} value @returns {any}
 */
export function plain(value) {
  switch (typeof value) {
  case "string":
  case "boolean":
    return value;
  case "undefined":
    return null;
  case "bigint":
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  case "number":
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    throw new RangeError(`the number ${value} is not exact: use a bigint or a Decimal`);
  case "object":
    return value === null || value instanceof ExactNumber ? value : plainObject(value);
  default:
    throw new TypeError(`a ${typeof value} cannot be written as JSON`);
  }
}

/** @param {any} value */
function plainObject(value) {
  if (Array.isArray(value)) return Array.from(value, plain);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Error) throw new TypeError(`an error cannot be written as JSON: throw it (${value.message})`);
  if (typeof value.toJSON === "function") return plain(value.toJSON());
  if (value instanceof Promise) throw new TypeError("a Promise cannot be written as JSON: an await is missing");
  if (Symbol.iterator in value) {
    throw new TypeError(`a ${value.constructor.name} cannot be written as JSON: use an array or an object`);
  }
  const own = Object.entries(value), members = own.filter(([, member]) => member !== undefined);
  if (own.length === 0 && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new TypeError(`a ${value.constructor?.name} has no public fields to be written as JSON: give it toJSON`);
  }
  return Object.fromEntries(members.map(([name, member]) => [name, plain(member)]));
}

/**
 * Encodes what plain has returned.
 * @param {any} value @returns {string}
 */
export function stringify(value) {
  try {
    return JSON.stringify(value);
  } catch { // it knows no big numbers, and is much faster where there is none
    return stringifyExactly(value);
  }
}

/** @param {any} value @returns {string} */
function stringifyExactly(value) {
  if (typeof value === "bigint" || value instanceof ExactNumber) return value.toString();
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExactly).join()}]`;
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${stringifyExactly(member)}`);
  return `{${members.join()}}`;
}
