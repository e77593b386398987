// A contract's state, and the history of one key.
import { Problem, path } from "../lib/api.js";
import { part } from "../ui/audience.js";
import { filters } from "../ui/form.js";
import { ago, blockLink, card, code, failure, keyLink, muted, transactionLink } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { contractPage } from "./contracts.js";

/** @type {import("../ui/table.js").Columns<Api.StateItem>} */
export const valueColumns = [
  ["Value", (item) => part(item.value, item.audience, { erased: item.erased }), "wide"],
  ["Block", (item) => blockLink(item.block_num), "number"],
];

/** @param {View} view @param {string} name */
export function state(view, name) {
  const { prefix, at_block, at_time } = view.query;
  /** @type {import("../ui/table.js").Columns<Api.StateItem>} */
  const stateColumns = [["Key", (item) => keyLink(name, item.key), "wide"], ...valueColumns];
  return contractPage(view.path, name, card("",
    filters(view, [
      ["prefix", "Key begins with"], ["at_block", "As of block", "newest"],
      ["at_time", "Or as of time", "2026-01-31T23:59:59Z"],
    ]),
    list(view, path`/v1/state/${name}`, { prefix, at_block: at_block?.replace(/[\s,]/g, ""), at_time: at_time?.trim() },
      stateColumns, prefix ? "No key that you can see begins so." : "It has no state that you can see.")));
}

/** @type {import("../ui/table.js").Columns<Api.Change>} */
const historyColumns = [
  ["Value", ({ value, audience, erased }) =>
    (value === null && !erased ? muted("deleted") : part(value, audience, { erased })), "wide"],
  ["Transaction", (change) => transactionLink(change.id)],
  ["Block", (change) => blockLink(change.block_num), "number"],
  ["Time", (change) => ago(change.block_time), "number"],
];

/** @param {View} view @param {string} name */
export function history(view, name) {
  const key = view.query.key ?? "";
  // A browser takes these as steps in the path, however they are encoded.
  const unaskable = ["", ".", ".."].includes(key);
  return contractPage(path`/contracts/${name}/state`, name, card(["History", code(key)], unaskable
    ? failure(new Problem(400, "invalid_key",
      'A browser cannot ask for the history of an empty key, of "." or of "..".'))
    : list(view, path`/v1/history/${name}/${key}`, {}, historyColumns,
      "This key was never written, or is sealed for others.")));
}
