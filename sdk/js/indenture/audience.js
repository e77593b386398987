export const GROUP_MARK = "group:";

/** Everybody, as an audience. */
export const PUBLIC = Symbol("public");

/**
 * @typedef {string[] | typeof PUBLIC} Audience Who may read a value, an event or a result, beside the auditors and the
 *   contract itself. A name is an account, a contract, an organisation for all its members, "organisation/role" for
 *   those with that role in it, or "group:name". The sender is in an audience only if it is named.
 * @typedef {string[] | "public"} Names An audience as the protocol spells it.
 */

/**
 * Throws for null and undefined, which a look-up may give by accident.
 * @param {Audience} audience @returns {Names}
 */
export function encodeAudience(audience) {
  if (audience === PUBLIC) return "public";
  if (!Array.isArray(audience)) throw new TypeError("an audience is PUBLIC, or an array of names");
  return checkNames([...audience]);
}

/** @param {string[]} names */
export function checkNames(names) {
  if (names.some((name) => typeof name !== "string")) throw new TypeError("each name is a string of its own");
  return names;
}
