// The list of blocks, and one block.
import { href } from "../lib/address.js";
import { get, path } from "../lib/api.js";
import { count, counted } from "../lib/format.js";
import { h } from "../ui/dom.js";
import {
  accountLink, ago, badge, blockLink, card, code, commas, facts, link, moment, page, shortHash,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, pager, table } from "../ui/table.js";
import { explorerPage } from "./explorer.js";
import { receiptColumns } from "./transactions.js";

const transactionsPerPage = 100;

/** @type {import("../ui/table.js").Columns<Api.Header>} */
const headerColumns = [
  ["Block", (header) => blockLink(header.block_num)],
  ["Id", (header) => shortHash(header.id)],
  ["Transactions", (header) => count(header.size - header.first), "number"],
  ["Time", (header) => ago(header.block_time), "number"],
];

/** @type {import("../ui/table.js").Columns<Api.Vote>} */
const voteColumns = [
  ["Signed by", (vote) => commas(Object.keys(vote.signatures).map(accountLink)), "wide"],
  ["Covers", (vote) => counted(atob(vote.results).length / 32, "call"), "number"],
  ["Run on block", (vote) => blockLink(vote.block_num), "number"],
];

/** @param {View} view */
export const blocks = (view) =>
  explorerPage(view, card("", list(view, "/v1/blocks", {}, headerColumns, "No blocks yet.")));

/**
 * Says whether a block is irreversible, and keeps asking until it is.
 * @param {View} view @param {number} num
 */
export function finality(view, num) {
  /** @param {Api.Ledger} ledger */
  const waits = (ledger) => ledger.irreversible < num;
  return region(view, () => get("/v1/ledger"),
    (ledger) => h("span", {}, badge(waits(ledger) ? "not_yet_irreversible" : "irreversible")), waits);
}

/** @param {View} view @param {Api.Block} shown */
function details(view, shown) {
  const from = Number(view.query.cursor) || 0;
  const to = from + transactionsPerPage;
  return [
    card("", facts({
      Finality: finality(view, shown.block_num),
      Time: moment(shown.block_time),
      Id: code(shown.id),
      Previous: shown.block_num > 1 && link(path`/blocks/${shown.block_num - 1}`, code(shown.previous)),
      "Log root": code(shown.root),
      "Log size": counted(shown.size, "receipt"),
    })),
    card(counted(shown.transactions.length, "transaction"),
      table(shown.transactions.slice(from, to).map((entry) => entry.receipt), receiptColumns, "Nothing on this page."),
      pager(view, to < shown.transactions.length ? String(to) : null)),
    card("Votes", table(shown.votes ?? [], voteColumns, "No transaction of this block needed votes.")),
    card("Signed checkpoint", h("pre", { tabindex: 0 }, shown.checkpoint)),
  ];
}

/** @param {View} view @param {string} name */
export function block(view, name) {
  const num = Number(name);
  /** @param {number} to @param {string} label */
  const step = (to, label) => to >= 1 && h("a", { class: "button", href: href(path`/blocks/${to}`) }, label);
  return page({
    title: `Block ${Number.isSafeInteger(num) ? count(num) : name}`,
    trail: link("/blocks", "Blocks"),
    tools: [step(num - 1, "Previous"), step(num + 1, "Next")],
  }, region(view, () => get(path`/v1/blocks/${name}`), (shown) => details(view, shown)));
}
