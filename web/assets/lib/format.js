// Numbers and times as text.

const grouped = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => grouped.format(n);

/**
 * For measurements, never for amounts.
 * @param {number} n
 */
export const roughly = (n) => rough.format(n);

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Groups the digits of a decimal string, and keeps them all.
 * @param {string} decimal
 */
export const amount = (decimal) => decimal.replace(/\d+/, (whole) => grouped.format(BigInt(whole)));

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1) return `${roughly(ms * 1000)} µs`;
  if (ms < 1000) return `${roughly(ms)} ms`;
  return ms < 60_000 ? `${roughly(ms / 1000)} s` : age(ms);
}

/** @param {number} ms */
export function age(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

/**
 * The time of day where the reader is.
 * @param {number} ms
 */
export const clock = (ms) => new Date(ms).toLocaleTimeString("en-GB");

/** @param {string} code such as "half_open" */
export const words = (code) => code.replaceAll("_", " ");

/**
 * Starts the API's lower-case details with a capital, unless the first word may be a name.
 * @param {string} text
 */
export const sentence = (text) =>
  text.replace(/^(the|there|this|no|an?|only)\b/, (word) => word[0].toUpperCase() + word.slice(1));
