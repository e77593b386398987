// JSON in which no number loses a digit.

/** A JSON number with a fraction or an exponent that a double cannot hold. It is written back digit for digit. */
export class ExactNumber {
  constructor(readonly text: string) {
    if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text)) throw new TypeError(`${text} is not a JSON number`);
  }

  toString(): string {
    return this.text;
  }
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g;
/** A double gives back any number of this many digits. */
const SAFE_DIGITS = 15;

/** Reads JSON. A whole number beyond 2^53 becomes a bigint, and another that a double would round an ExactNumber. */
export function parseJSON(text: string): unknown {
  // A reviver is not shown a number's digits everywhere. So each value travels as a string that says what it is.
  const marked = text.replace(TOKEN, (token, isName) => {
    if (isName) return token;
    return token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`;
  });
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== "string") return value;
    return value.startsWith("s") ? value.slice(1) : numberOf(value.slice(1));
  });
}

function numberOf(text: string): number | bigint | ExactNumber {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number : BigInt(text);
  const isShort = /^-?[\d.]+$/.test(text) && text.replace(/\D/g, "").length <= SAFE_DIGITS;
  return isShort || (String(number) === text && !isRounded(number)) ? number : new ExactNumber(text);
}

function isRounded(number: number): boolean {
  return !(Math.abs(number) <= Number.MAX_SAFE_INTEGER);
}

/** Writes JSON. It throws where JSON.stringify would lose something in silence, as for NaN, 2 ** 60 or a Map. */
export function stringifyJSON(value: unknown): string {
  if (typeof value === "bigint" || value instanceof ExactNumber) return value.toString();
  if (typeof value === "number" && isRounded(value)) {
    throw new RangeError(`the number ${value} is not exact: use a bigint, an ExactNumber or a string`);
  }
  if (value === null || ["string", "number", "boolean"].includes(typeof value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${Array.from(value, stringifyJSON).join()}]`;
  if (value instanceof Date) return JSON.stringify(value.toISOString());
  if (typeof value !== "object" || Symbol.iterator in (value as object) || value instanceof Promise) {
    throw new TypeError(`${Object.prototype.toString.call(value)} cannot be written as JSON`);
  }
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === "function") return stringifyJSON(toJSON.call(value));
  const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${stringifyJSON(member)}`).join()}}`;
}
