// The address of a view, which is all that follows # in the URL.
import { withQuery } from "./api.js";

export function currentAddress() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** @param {string} path @param {Query} [query] */
export const href = (path, query = {}) => `#${withQuery(path, query)}`;

/**
 * The present view with some parameters changed.
 * @param {Query} changes
 */
export function hrefWith(changes) {
  const { path, query } = currentAddress();
  return href(path, { ...query, ...changes });
}
