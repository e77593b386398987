// JSON in which no number loses a digit. One that a float would change is kept as its source text.

/** Whether this browser shows a reviver the source text. Without that, numbers would be rounded. */
export const exactNumbers = typeof JSON.rawJSON === "function";

/** @param {string} text @returns {any} */
export function parse(text) {
  return JSON.parse(text, (_, value, { source }) =>
    (typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value));
}

/**
 * Lists the members in which two values differ, going down into objects. One that is absent is undefined.
 * @param {unknown} before @param {unknown} after @param {string[]} [steps]
 * @returns {{steps: string[], before: unknown, after: unknown}[]}
 */
export function differences(before, after, steps = []) {
  if (!isObject(before) || !isObject(after)) {
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ steps, before, after }];
  }
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])]
    .flatMap((name) => differences(old.get(name), current.get(name), [...steps, name]));
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}
