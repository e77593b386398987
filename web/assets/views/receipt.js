// What a transaction did, or in a dry run would do.
import { get, path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { differences } from "../lib/json.js";
import { hidden, part, seenBy } from "../ui/audience.js";
import { h } from "../ui/dom.js";
import { accountLink, badge, card, code, commas, contractLink, empty, keyLink, muted, notice } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { value } from "../ui/value.js";

// Each costs a request.
const maxEarlierValues = 50;

// Its keys are the entries of collections' indexes, which the ledger derives.
const indexContract = "sys.index";

/** @param {Child} label @param {Child} shown */
const leaf = (label, shown) => h("li", { class: "leaf" }, h("span", {}, label), shown);

/** @param {Api.Trace} trace @param {boolean} amongSealed */
function partsOf(trace, amongSealed) {
  /** @param {unknown} data @param {Api.Audience} audience */
  const shown = (data, audience) =>
    part(data, audience, { amongSealed, erased: trace.erased && !!audience && data == null });
  return [
    leaf(muted("args"), trace.private && !trace.audience ? hidden() : shown(trace.args, trace.audience)),
    trace.events.map((event) => leaf([muted("event "), h("b", {}, event.event)], shown(event.args, event.audience))),
    (trace.result != null || trace.result_audience) &&
      leaf(muted("result"), shown(trace.result, trace.result_audience)),
  ];
}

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

/** @param {Api.Receipt} receipt whose actions are depth first */
function actionTree({ actions: traces, sealed }) {
  if (traces.length === 0) return empty("No action ran.");
  const levels = [h("ul", { class: "tree" })];
  for (const trace of traces) {
    const below = h("ul", {}, partsOf(trace, !!sealed));
    levels[trace.depth].append(h("li", {}, actionHeading(trace), below));
    levels[trace.depth + 1] = below;
  }
  return levels[0];
}

/**
 * A block has the sealed writes that the reader may see apart from their receipt. An erased one has no value.
 * @param {Api.Entry} entry @returns {Api.Write[]}
 */
const writesOf = ({ receipt, parts = [] }) => [
  ...receipt.writes,
  ...parts.filter(({ kind }) => kind === "write").map(({ contract, name, value }) => ({ contract, key: name, value })),
];

/**
 * The values that the first writes replaced, with null for none.
 * @param {Api.Receipt} receipt @param {Api.Block | null} block null for a dry run, which replaces what is there now
 */
function earlierValues(receipt, block) {
  const entries = block?.transactions ?? [];
  const sameBlock = entries.slice(0, entries.findIndex((entry) => entry.receipt.id === receipt.id))
    .flatMap(writesOf).reverse();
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

/** @param {Api.Receipt} receipt @param {unknown[]} earlier */
function changes({ writes, sealed }, earlier) {
  // A sealed key may have had a value that was for others, or has been erased.
  const rows = writes.map((write, i) => ({ ...write, before: sealed ? earlier[i] ?? undefined : earlier[i] }));
  return table(rows, [
    ["Contract", (row) => contractLink(row.contract)],
    ["Key", (row) => keyLink(row.contract, row.key), "wide"],
    ["Change", (row) =>
      [row.erased ? h("div", {}, badge("erased")) : change(row.before, row.value), sealed && seenBy(row.audience)],
    "wide"],
  ], sealed ? "It changed no state that you can see." : "It changed no state.");
}

/**
 * @param {View} view @param {Api.Receipt} receipt
 * @param {(() => Promise<Api.Block>) | null} block null for a dry run
 */
export function effects(view, receipt, block) {
  const { error, sealed, sealed_by: sealers = [] } = receipt;
  const shown = { ...receipt, writes: receipt.writes.filter(({ contract }) => contract !== indexContract) };
  return [
    sealed && notice("secret", h("span", {},
      "Sealed", sealers.length > 0 && [" by ", commas(sealers.map(contractLink))], ". ",
      view.me.roles.includes("auditor")
        ? "As an auditor, you see every part."
        : "You see the public parts and those that are for you. There may be others.")),
    error && notice("bad",
      h("span", {}, error.contract && [contractLink(error.contract), ": "], error.message, " ", code(error.code)),
      error.audience && seenBy(error.audience)),
    card("Actions and events", actionTree(receipt)),
    card(["State changes", muted(count(shown.writes.length))],
      region(view, async () => earlierValues(shown, block && await block()), (earlier) => changes(shown, earlier))),
  ];
}
