// A contract's state, and the history of one key.
import { Problem, path } from "../lib/api.js";
import { filters } from "../ui/form.js";
import { ago, blockLink, card, code, failure, keyLink, muted, transactionLink } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { value } from "../ui/value.js";
import { contractPage } from "./contracts.js";

/** @param {View} view @param {string} name */
export function state(view, name) {
  const { prefix, at_block } = view.query;
  /** @type {import("../ui/table.js").Columns<Api.StateItem>} */
  const stateColumns = [
    ["Key", (item) => keyLink(name, item.key), "wide"],
    ["Value", (item) => value(item.value), "wide"],
    ["Block", (item) => blockLink(item.block_num), "number"],
  ];
  return contractPage(view.path, name, card("",
    filters(view, [["prefix", "Key begins with"], ["at_block", "As of block", "newest"]]),
    list(view, path`/v1/state/${name}`, { prefix, at_block: at_block?.replace(/[\s,]/g, "") }, stateColumns,
      prefix ? "No key begins so." : "It has no state.")));
}

/** @type {import("../ui/table.js").Columns<Api.Change>} */
const historyColumns = [
  ["Value", (change) => (change.value === null ? muted("deleted") : value(change.value)), "wide"],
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
    : list(view, path`/v1/history/${name}/${key}`, {}, historyColumns, "This key was never written.")));
}
