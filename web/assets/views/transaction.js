// One transaction.
import { get, getOnce, path } from "../lib/api.js";
import { count, duration, words } from "../lib/format.js";
import { lastExplicit } from "../lib/sealed.js";
import { part } from "../ui/audience.js";
import { h } from "../ui/dom.js";
import {
  accountLink, badge, blockLink, card, code, contractLink, facts, link, moment, muted, page,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { finality } from "./blocks.js";
import { evidence } from "./evidence.js";
import { effects } from "./receipt.js";

/** @type {Record<number, string>} */
const types = { 103: "create contract", 104: "call", 106: "disable contract", 107: "update contract" };

/** @type {Record<string, string>} */
const authorities = {
  signature: "signed by the sender",
  api_key: "with an API key or a login, for which the executor vouches",
  schedule: "scheduled earlier",
  genesis: "in the first block",
};

/** @param {Api.Pending} waiting */
function pendingDetails(waiting) {
  return card("", facts({
    Status: badge("pending"),
    Id: code(waiting.id),
    "Waits for": [words(waiting.reason), " ", muted(waiting.detail)],
    Sender: waiting.sender && accountLink(waiting.sender),
    Contract: waiting.contract && contractLink(waiting.contract),
    "Failed attempts": waiting.attempts,
  }));
}

/** @param {View} view @param {Api.Receipt} receipt */
function details(view, receipt) {
  const block = getOnce(path`/v1/blocks/${receipt.block_num}`);
  return [
    card("", facts({
      Status: h("div", { class: "tools" }, badge(receipt.status), finality(view, receipt.block_num)),
      Id: code(receipt.id),
      Sender: [accountLink(receipt.sender), " ", muted(authorities[receipt.auth])],
      Block: [blockLink(receipt.block_num), " ", muted(`position ${count(receipt.position)} in the log`)],
      Time: moment(receipt.time),
      Type: [
        types[receipt.transaction_type], " ",
        muted(`${receipt.transaction_type}; ${count(receipt.size_bytes)} bytes; ` +
          `ran for ${duration(receipt.cpu_us / 1000)}`),
      ],
      Result: receipt.result != null && part(receipt.result, lastExplicit(receipt)?.result_audience),
    })),
    effects(view, receipt, block),
    evidence(view, receipt, block),
  ];
}

/** @param {View} view @param {string} id */
export function transaction(view, id) {
  /** @param {Api.Receipt | Api.Pending} found */
  const render = (found) => (found.status === "pending" ? pendingDetails(found) : details(view, found));
  return page({ title: `Transaction ${id.slice(0, 10)}`, trail: link("/transactions", "Transactions") },
    region(view, () => get(path`/v1/transactions/${id}`), render, (found) => found.status === "pending"));
}
