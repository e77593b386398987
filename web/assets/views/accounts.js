// The list of accounts, and one account.
import { find, get, path } from "../lib/api.js";
import { count, words } from "../lib/format.js";
import { filters } from "../ui/form.js";
import { accountLink, blockLink, card, code, commas, contractLink, facts, link, muted, page } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list } from "../ui/table.js";
import { explorerPage } from "./explorer.js";
import { transactionList } from "./transactions.js";

/** @param {Api.Account} shown */
const roles = (shown) => (shown.roles.length ? shown.roles.map(words).join(", ") : muted("none"));

/** @type {import("../ui/table.js").Columns<Api.Account>} */
export const accountColumns = [
  ["Name", (shown) => accountLink(shown.name)],
  ["Roles", roles],
  ["Keys", (shown) => count(shown.keys.length), "number"],
  ["Changed in block", (shown) => blockLink(shown.block_num), "number"],
];

/** @param {View} view */
export function accounts(view) {
  return explorerPage(view, card("", filters(view, [["q", "Name holds"]]),
    list(view, "/v1/accounts", { q: view.query.q?.trim() }, accountColumns, "No account has such a name.")));
}

/**
 * A sender may also be a contract, or the system.
 * @param {string} name @returns {Promise<Record<string, Child>>}
 */
async function describe(name) {
  if (name === "sys" || name.startsWith("sys.")) return { Kind: "The ledger itself" };
  /** @type {Api.Account} */
  const shown = await get(path`/v1/accounts/${name}`)
    .catch(async (error) => ((await find(path`/v1/contracts/${name}`)) ? null : Promise.reject(error)));
  if (!shown) return { Kind: ["The contract ", contractLink(name)] };
  return {
    Roles: roles(shown),
    Keys: commas(shown.keys.map((key) => [
      code(key.id),
      muted(` ${key.read_only ? "read-only " : ""}${key.type === "api_key" ? "API key" : "public key"}`),
    ])),
    "Changed in block": blockLink(shown.block_num),
  };
}

/** @param {View} view @param {string} name */
export function account(view, name) {
  return page({ title: name, trail: link("/accounts", "Accounts") },
    card("", region(view, () => describe(name), facts)),
    card(["Transactions sent", link("/events", "Follow its events", { account: name })],
      transactionList(view, { account: name })));
}
