import { Refusal } from "./errors.js";
import { ExactNumber, withoutExponent } from "./json.js";

const MAX_CHARACTERS = 256;
const FORM = /^(?=[-+]?\.?[0-9])([-+]?[0-9]*)(?:\.([0-9]*))?$/;
// A double holds any 15 digits. More are the mark of arithmetic that has rounded, as in 0.1 + 0.2.
const DOUBLE_DIGITS = 15;

/** @typedef {Decimal | string | bigint | number | ExactNumber} DecimalLike */

/** @param {unknown} value */
function isExact(value) {
  if (typeof value !== "number") return value instanceof ExactNumber;
  return Number.isSafeInteger(value) ||
    Math.abs(value) < Number.MAX_SAFE_INTEGER && Number(value.toPrecision(DOUBLE_DIGITS)) === value;
}

/** An exact decimal number, such as an amount of money. In JSON it is a string. It never changes. */
export class Decimal {
  /**
   * The number units / 10^scale. Decimal.from is the usual way to make one.
   * @param {bigint} units @param {number} [scale]
   */
  constructor(units, scale = 0) {
    // Without trailing zeros, equal numbers are also deeply equal.
    for (; scale > 0 && units % 10n === 0n; scale--) units /= 10n;
    /** @readonly */
    this.units = units;
    /**
     * The digits after the point, without trailing zeros.
     * @readonly
     */
    this.places = scale;
  }

  /**
   * Reads a string such as "-12.50" or a number that has not been rounded, and refuses anything else as invalid_args.
   * @param {DecimalLike} value
   */
  static from(value) {
    if (value instanceof Decimal) return value;
    if (typeof value === "bigint") return new Decimal(value);
    const text = isExact(value) ? withoutExponent(String(value), MAX_CHARACTERS) : value;
    const parts = typeof text === "string" && text.length <= MAX_CHARACTERS && FORM.exec(text);
    if (!parts) {
      const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 64)) : `a value of type ${typeof value}`;
      throw new Refusal("invalid_args",
        `${shown} is not a decimal string such as "12.5", of at most ${MAX_CHARACTERS} characters`);
    }
    const [, whole, fraction = ""] = parts;
    return new Decimal(BigInt(whole + fraction), fraction.length);
  }

  /** @param {DecimalLike} other */
  add(other) {
    const that = Decimal.from(other), scale = Math.max(this.places, that.places);
    return new Decimal(unitsAt(this, scale) + unitsAt(that, scale), scale);
  }

  /** @param {DecimalLike} other */
  sub(other) {
    return this.add(Decimal.from(other).neg());
  }

  /**
   * Keeps every digit.
   * @param {DecimalLike} other
   */
  mul(other) {
    const that = Decimal.from(other);
    return new Decimal(this.units * that.units, this.places + that.places);
  }

  /**
   * Cuts toward zero after places digits.
   * @param {DecimalLike} other @param {number} places
   */
  div(other, places) {
    if (!Number.isInteger(places) || places < 0) throw new RangeError(`div needs a count of places, not ${places}`);
    const that = Decimal.from(other), scale = Math.max(this.places, that.places);
    return new Decimal(unitsAt(this, scale + places) / unitsAt(that, scale), places);
  }

  /**
   * Cuts toward zero after places digits.
   * @param {number} places
   */
  truncate(places) {
    return this.div(1n, places);
  }

  neg() {
    return new Decimal(-this.units, this.places);
  }

  /**
   * Returns -1, 0 or 1 as this is less than, equal to or greater than other.
   * @param {DecimalLike} other
   */
  cmp(other) {
    return this.sub(other).sign();
  }

  sign() {
    return this.units < 0n ? -1 : Number(this.units > 0n);
  }

  /** Returns the canonical form, with no exponent and no needless zeros: "90", "0.5". */
  toString() {
    if (this.places === 0) return String(this.units);
    const negative = this.units < 0n;
    const digits = String(negative ? -this.units : this.units).padStart(this.places + 1, "0");
    return `${negative ? "-" : ""}${digits.slice(0, -this.places)}.${digits.slice(-this.places)}`;
  }

  toJSON() {
    const text = this.toString();
    if (text.length > MAX_CHARACTERS) {
      throw new RangeError(`a decimal has at most ${MAX_CHARACTERS} characters, not ${text.length}`);
    }
    return text;
  }

  /** Makes a < b and a + b fail, which would compare or join the text. */
  valueOf() {
    throw new TypeError("a Decimal has no operators: use cmp, add, sub, mul and div");
  }
}

/** @param {Decimal} number @param {number} scale */
function unitsAt(number, scale) {
  return scale === number.places ? number.units : number.units * 10n ** BigInt(scale - number.places);
}
