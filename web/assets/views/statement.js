// An account's balances, and the transactions that concern it.
import { getPage } from "../lib/api.js";
import { amount } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { anyOf, asName, filters } from "../ui/form.js";
import { accountLink, blockLink, card, empty, keyLink, link, moment, muted } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";
import { briefReceiptColumns } from "./transactions.js";

const maxBalances = 100;

/** @param {View} view @param {string} account */
export function balances(view, account) {
  const load = () => getPage("/v1/collections/token/balances", {
    account: `eq.${account}`, select: "key,symbol,amount,block_num", limit: maxBalances,
  }).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  /** @type {import("../ui/table.js").Columns<{key: string, symbol: string, amount: string, block_num: number}>} */
  const columns = [
    ["Token", (held) => held.symbol],
    ["Balance", (held) => amount(held.amount), "number"],
    ["History", (held) => keyLink("token", held.key), "wide"],
    ["Changed in block", (held) => blockLink(held.block_num), "number"],
  ];
  const all = link("/contracts/token/collections", "Filter and export",
    { name: "balances", where1: `account.eq.${account}` });
  return card(["Balances", all], region(view, load, (found) => (found
    ? [
      table(found.items, columns, "It holds no token that you can see."),
      found.next != null && empty(`These are the first ${maxBalances}.`),
    ]
    : empty("This ledger's token declares no balances.")), true));
}

/** @param {Api.Receipt} receipt @returns {(Api.Trace & {args: any})[]} */
const tokenActions = ({ status, actions }) =>
  (status === "executed" ? actions.filter(({ receiver, code }) => receiver === "token" && code === "token") : []);

/** @param {Api.Receipt} receipt @param {string} account */
function payments(receipt, account) {
  return tokenActions(receipt).map(({ action, sender, args }) => {
    const gives = sender === account && ["transfer", "burn", "hold"].includes(action);
    const gets = args?.to === account && ["transfer", "issue"].includes(action);
    if (!args || gives === gets) return null;
    const other = gets ? sender : args.to;
    return h("div", {},
      h("b", { class: gets ? "gain" : "loss" }, `${gets ? "+" : "−"}${amount(args.amount)} ${args.symbol}`),
      other && [muted(gets ? " from " : action === "hold" ? " on hold for " : " to "), accountLink(other)],
      args.memo && [" ", h("bdi", { class: "muted" }, args.memo)]);
  });
}

/** @param {Api.Receipt} receipt @param {string} account */
function balancesAfter(receipt, account) {
  const events = tokenActions(receipt).flatMap((trace) => trace.events).filter(({ event }) => event === "balance");
  const last = new Map(events.map(({ args }) => /** @type {any} */ (args))
    .filter((args) => args?.account === account).map((args) => [args.symbol, args.balance]));
  return [...last].map(([symbol, balance]) => h("div", {}, `${amount(balance)} ${symbol}`));
}

/** @param {View} view @param {string} account */
export function statement(view, account) {
  const { since, before, contract, action, status } = view.query;
  /** @type {import("../ui/table.js").Columns<Api.Receipt>} */
  const columns = [
    ["Time", (receipt) => moment(receipt.time.replace(/\.\d+/, ""))],
    ...briefReceiptColumns,
    ["Payment", (receipt) => payments(receipt, account), "wide"],
    ["Balance", (receipt) => balancesAfter(receipt, account), "number"],
  ];
  return card(["Statement", link("/events", "Follow its events", { account })],
    filters(view, [
      ["since", "From (UTC)", "2026-01-01"], ["before", "Before (UTC)", "2026-02-01"], ["contract", "Contract"],
      ["action", "Action"], ["status", "Status", anyOf(["executed", "failed", "aborted"])],
    ]),
    list(view, "/v1/transactions", {
      party: account, since: since?.trim(), before: before?.trim(), contract: asName(contract),
      action: action?.trim(), status,
    }, columns, "No transactions to show."));
}
