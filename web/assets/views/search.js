// Finds what a piece of text names.
import { href } from "../lib/address.js";
import { find, get, getPage, path } from "../lib/api.js";
import { findKeys, maxContracts } from "../lib/find-keys.js";
import { h } from "../ui/dom.js";
import { card, code, commas, contractLink, empty, keyLink, link, notice, page } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { accountColumns } from "./accounts.js";
import { contractColumns } from "./contracts.js";
import { groupColumns } from "./groups.js";
import { valueColumns } from "./state.js";

const maxMatches = 25;
// Blocks are not indexed by id, so an id is sought among the newest.
const searchedBlocks = 1000;

/**
 * The view of the one thing that has this id, if there is one.
 * @param {string} text
 */
async function pathOfId(text) {
  const id = text.match(/^(?:0x)?([0-9a-f]{32,64})$/)?.[1];
  if (!id) return null;
  const findProposal = () =>
    get(path`/v1/proposals/${id}`).catch((error) => (error.passing ? Promise.reject(error) : null));
  if (await findProposal()) return path`/proposals/${id}`;
  if (id.length === 64 && await find(path`/v1/transactions/${id}`)) return path`/transactions/${id}`;
  if (await find(path`/v1/coordinations/${id}`)) return path`/coordinations/${id}`;
  /** @type {Api.Page<Api.Header>} */
  const { items } = await get("/v1/blocks", { limit: searchedBlocks });
  const block = items.find((header) => header.id === id);
  return block ? path`/blocks/${block.block_num}` : null;
}

/** @param {string} text */
async function blockNumber(text) {
  const num = text.match(/^(?:block\s*)?#?(\d[\d,]{0,17})$/)?.[1].replaceAll(",", "");
  return num && Number(num) > 0 && await find(path`/v1/blocks/${num}`) ? num : null;
}

/** @param {Awaited<ReturnType<typeof findKeys>>} found */
function keysCard({ keys, more }) {
  return keys.length > 0 && card("Keys",
    table(keys, [
      ["Contract", (item) => contractLink(item.contract)], ["Key", (item) => keyLink(item.contract, item.key), "wide"],
      ...valueColumns,
    ], ""),
    more.length > 0 && h("p", { class: "pager" }, h("span", {}, "More in ",
      commas(more.map(({ contract, prefix }) => link(path`/contracts/${contract}/state`, contract, { prefix }))))));
}

/** @param {View} view */
export function search(view) {
  const typed = view.query.q ?? "";
  // Letter case counts in a key, and in nothing else.
  const key = typed.trim().replace(/^"|"$/g, "");
  const text = key.toLowerCase();

  /** @param {string} to */
  const leave = (to) => void (view.signal.aborted || location.replace(href(to)));

  async function load() {
    const identified = await pathOfId(text);
    if (identified) return leave(identified);
    const [block, state, accounts, contracts, groups] = await Promise.all([
      blockNumber(text), key ? findKeys(key, view.signal) : { keys: [], more: [], partial: false },
      ...["/v1/accounts", "/v1/contracts", "/v1/groups"]
        .map(async (url) => (await getPage(url, { q: text, limit: maxMatches })).items),
    ]);
    // A number may be an invoice's as well as a block's.
    if (block && !state.keys.some(({ exact }) => exact)) return leave(path`/blocks/${block}`);
    return { block, state, accounts, contracts, groups };
  }

  return page({ title: "Search", about: typed && ["for ", code(typed)] }, region(view, load, (found) => {
    if (!found) return null;
    const { block, state, accounts, contracts, groups } = found;
    const cards = [
      contracts.length > 0 && card("Contracts", table(contracts, contractColumns, "")),
      accounts.length > 0 && card("Accounts", table(accounts, accountColumns, "")),
      groups.length > 0 && card("Groups", table(groups, groupColumns, "")),
      keysCard(state),
      block && card("Blocks", h("p", { class: "padded" }, link(path`/blocks/${block}`, `Block ${block}`))),
    ];
    return [
      state.partial && notice("warn", `Keys were sought in the first ${maxContracts} contracts and collections. ` +
        "For another, use its State tab."),
      cards.some(Boolean) ? cards : card("", empty("Nothing found. Search for a whole id, a block's number, part of " +
        "a name, or the beginning of a key, in which letter case counts.")),
    ];
  }));
}
