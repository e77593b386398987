// JSON in which no number loses a digit. One that a float would change is kept as its source text.

/** Whether this browser shows a reviver the source text. Without that, numbers would be rounded. */
export const exactNumbers = typeof JSON.rawJSON === "function";

/** @param {string} text @returns {any} */
export function parse(text) {
  return JSON.parse(text, (_, value, { source }) => (typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value));
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}
