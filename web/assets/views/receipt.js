// What a transaction did, or in a dry run would do.
import { get, path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { differences } from "../lib/json.js";
import { h } from "../ui/dom.js";
import { accountLink, badge, card, code, contractLink, empty, keyLink, muted, notice } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { value } from "../ui/value.js";

// Each costs a request.
const maxEarlierValues = 50;

/** @param {Child} label @param {unknown} data */
const leaf = (label, data) => h("li", { class: "leaf" }, h("span", {}, label), value(data));

/** @param {Api.Trace} trace */
function actionHeading(trace) {
  const notified = trace.receiver !== trace.code;
  return h("div", { class: "action" },
    h("strong", {}, contractLink(trace.receiver), notified ? [" hears of ", trace.code] : "",
      muted(" · "), trace.action),
    trace.depth > 0 && badge(notified ? "notification" : "inline"),
    h("small", { class: "muted" }, "sent by ", accountLink(trace.sender),
      trace.version > 0 && `, version ${trace.version}`));
}

/** @param {Api.Trace[]} traces depth first */
function actionTree(traces) {
  if (traces.length === 0) return empty("No action ran.");
  const levels = [h("ul", { class: "tree" })];
  for (const trace of traces) {
    const below = h("ul", {},
      leaf(muted("args"), trace.args),
      trace.events.map((event) => leaf([muted("event "), h("b", {}, event.event)], event.args)),
      trace.result != null && leaf(muted("result"), trace.result));
    levels[trace.depth].append(h("li", {}, actionHeading(trace), below));
    levels[trace.depth + 1] = below;
  }
  return levels[0];
}

/**
 * The values that the first writes replaced, with null for none.
 * @param {Api.Receipt} receipt @param {Api.Block | null} block null for a dry run, which replaces what is there now
 */
function earlierValues(receipt, block) {
  const entries = block?.transactions ?? [];
  const sameBlock = entries.slice(0, entries.findIndex((entry) => entry.receipt.id === receipt.id))
    .flatMap((entry) => entry.receipt.writes).reverse();
  return Promise.all(receipt.writes.slice(0, maxEarlierValues).map(async ({ contract, key }) => {
    const write = sameBlock.find((other) => other.contract === contract && other.key === key);
    if (write || block?.block_num === 1) return write?.value ?? null;
    const { items } = await get(path`/v1/state/${contract}`, {
      prefix: key, limit: 1, at_block: block && block.block_num - 1,
    });
    return items[0]?.key === key ? items[0].value : null;
  }));
}

/**
 * @param {unknown} before null for none, undefined where it was not looked up
 * @param {unknown} after null for a deletion
 */
function change(before, after) {
  if (after === null) return h("div", { class: "change" }, badge("deleted"), before != null && value(before));
  if (before == null) return h("div", { class: "change" }, badge(before === null ? "new" : "set"), value(after));
  const parts = differences(before, after);
  if (parts.length === 0) return h("div", { class: "change" }, badge("unchanged"), value(after));
  /** @param {unknown} member */
  const side = (member) => (member === undefined ? muted("absent") : value(member));
  return parts.map((part) => h("div", { class: "change" },
    part.steps.length > 0 && code(part.steps.join(".")), side(part.before), muted("→"), side(part.after)));
}

/** @param {Api.Write[]} writes @param {unknown[]} earlier */
function changes(writes, earlier) {
  return table(writes.map((write, i) => ({ ...write, before: earlier[i] })), [
    ["Contract", (row) => contractLink(row.contract)],
    ["Key", (row) => keyLink(row.contract, row.key), "wide"],
    ["Change", (row) => change(row.before, row.value), "wide"],
  ], "It changed no state.");
}

/**
 * @param {View} view @param {Api.Receipt} receipt
 * @param {(() => Promise<Api.Block>) | null} block null for a dry run
 */
export function effects(view, receipt, block) {
  const { error, writes } = receipt;
  return [
    error && notice("bad",
      h("span", {}, error.contract && [contractLink(error.contract), ": "], error.message, " ", code(error.code))),
    card("Actions and events", actionTree(receipt.actions)),
    card(["State changes", muted(count(writes.length))],
      region(view, async () => earlierValues(receipt, block && await block()), (earlier) => changes(writes, earlier))),
  ];
}
