// Lists of transactions.
import { counted, duration, words } from "../lib/format.js";
import { asName, filters } from "../ui/form.js";
import { accountLink, ago, badge, blockLink, card, code, contractLink, muted, transactionLink } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { explorerPage } from "./explorer.js";

/** @param {Api.Receipt} receipt */
function whatItDid({ actions, sealed }) {
  if (!actions?.length) return muted("none ran");
  return [
    contractLink(actions[0].code),
    muted(" · "),
    actions[0].action,
    actions.length > 1 && muted(` +${actions.length - 1}`),
    sealed && [" ", badge("sealed")],
  ];
}

/** @type {import("../ui/table.js").Columns<Api.Receipt>} */
export const briefReceiptColumns = [
  ["Id", (receipt) => transactionLink(receipt.id)],
  ["Action", whatItDid],
  ["Sender", (receipt) => accountLink(receipt.sender)],
  ["Status", (receipt) => badge(receipt.status)],
];

/** @type {import("../ui/table.js").Columns<Api.Receipt>} */
export const receiptColumns = [
  ...briefReceiptColumns.slice(0, -1),
  ["Status", (receipt) => [badge(receipt.status), receipt.error && [" ", code(receipt.error.code)]]],
  ["Took", (receipt) => duration(receipt.cpu_us / 1000), "number"],
];

/** @param {View} view @param {Query} filter */
export function transactionList(view, filter) {
  return list(view, "/v1/transactions", filter,
    [
      ...receiptColumns,
      ["Block", (receipt) => blockLink(receipt.block_num), "number"],
      ["Time", (receipt) => ago(receipt.time), "number"],
    ],
    "No transactions to show.");
}

/** @param {View} view */
export function transactions(view) {
  return explorerPage(view, card("",
    filters(view, [["account", "Sender"], ["contract", "Contract"]]),
    transactionList(view, { account: asName(view.query.account), contract: asName(view.query.contract) })));
}

/** @type {import("../ui/table.js").Columns<Api.Pending>} */
const pendingColumns = [
  ["Id", (waiting) => transactionLink(waiting.id)],
  ["Sender", (waiting) => waiting.sender && accountLink(waiting.sender)],
  ["Contract", (waiting) => waiting.contract && contractLink(waiting.contract)],
  ["Waits for", (waiting) => [words(waiting.reason), " ", muted(waiting.detail)], "wide"],
  ["Failed", (waiting) => counted(waiting.attempts ?? 0, "time"), "number"],
  ["Accepted", (waiting) => waiting.accepted_at && ago(waiting.accepted_at), "number"],
];

/** @param {View} view */
export function pending(view) {
  return explorerPage(view, card("", list(view, "/v1/pending", {}, pendingColumns, "No transaction is waiting.")));
}
