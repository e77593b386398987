// Finds what a piece of text names.
import { href } from "../lib/address.js";
import { find, get, getPage, path } from "../lib/api.js";
import { card, code, empty, page } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { accountColumns } from "./accounts.js";
import { contractColumns } from "./contracts.js";

const maxMatches = 25;
// Blocks are not indexed by id, so an id is sought among the newest.
const searchedBlocks = 1000;

/**
 * The view of the one thing that has this id or number, if there is one.
 * @param {string} text
 */
async function exactPath(text) {
  const num = text.match(/^(?:block\s*)?#?(\d[\d,]{0,17})$/)?.[1].replaceAll(",", "");
  if (num && Number(num) > 0 && await find(path`/v1/blocks/${num}`)) return path`/blocks/${num}`;
  const id = text.match(/^(?:0x)?([0-9a-f]{32,64})$/)?.[1];
  if (!id) return null;
  if (id.length === 64 && await find(path`/v1/transactions/${id}`)) return path`/transactions/${id}`;
  if (await find(path`/v1/coordinations/${id}`)) return path`/coordinations/${id}`;
  /** @type {Api.Page<Api.Header>} */
  const { items } = await get("/v1/blocks", { limit: searchedBlocks });
  const block = items.find((header) => header.id === id);
  return block ? path`/blocks/${block.block_num}` : null;
}

/** @param {View} view */
export function search(view) {
  const typed = view.query.q ?? "";
  const text = typed.trim().replace(/^"|"$/g, "").toLowerCase();

  async function load() {
    const query = { q: text, limit: maxMatches };
    const [exact, accounts, contracts] = await Promise.all([
      exactPath(text),
      getPage("/v1/accounts", query),
      getPage("/v1/contracts", query),
    ]);
    if (exact && !view.signal.aborted) location.replace(href(exact));
    return { accounts: accounts.items, contracts: contracts.items };
  }

  return page({ title: "Search", about: typed && ["for ", code(typed)] },
    region(view, load, ({ accounts, contracts }) => [
      contracts.length > 0 && card("Contracts", table(contracts, contractColumns, "")),
      accounts.length > 0 && card("Accounts", table(accounts, accountColumns, "")),
      contracts.length + accounts.length === 0 && card("", empty("Nothing found. Search for a whole transaction id, " +
        "a block's number, or part of an account's or a contract's name.")),
    ]));
}
