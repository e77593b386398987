// The list of accounts, and one account.
import { find, get, path } from "../lib/api.js";
import { count, words } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { filters } from "../ui/form.js";
import {
  accountLink, accountLinks, blockLink, card, code, columns, contractLink, facts, link, muted, organisationLink, page,
  when,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list } from "../ui/table.js";
import { explorerPage } from "./explorer.js";
import { balances, statement } from "./statement.js";

/** @param {Api.Account} shown */
const roles = (shown) => (shown.roles.length ? shown.roles.map(words).join(", ") : muted("none"));

/** @type {import("../ui/table.js").Columns<Api.Account>} */
export const accountColumns = [
  ["Name", (shown) => accountLink(shown.name)],
  ["Organisation", (shown) => shown.organisation && organisationLink(shown.organisation)],
  ["Roles", roles],
  ["Keys", (shown) => count(shown.keys.length), "number"],
  ["Changed in block", (shown) => blockLink(shown.block_num), "number"],
];

/** @param {View} view */
export function accounts(view) {
  return explorerPage(view, card("", filters(view, [["q", "Name holds"]]),
    list(view, "/v1/accounts", { q: view.query.q?.trim() }, accountColumns, "No account has such a name.")));
}

/** @param {Api.Key} key */
function keyLine({ id, type, read_only, oidc, scope, expires }) {
  const kind = oidc ? `login as ${oidc.subject} at ${oidc.issuer}` : type === "api_key" ? "API key" : "public key";
  return h("div", {}, code(id), " ", muted([
    read_only && "read-only ", kind, scope?.length ? `, only for ${scope.join(", ")}` : "",
    expires && [", expiry ", when(expires)],
  ]));
}

/** @param {Api.Account} shown */
export const controlOf = ({ name, control }) => control && [
  `${control.threshold} of `, accountLinks(control.accounts), " ",
  link("/proposals", "(proposals)", { account: name, show: "all" }),
];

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
    Organisation: shown.organisation &&
      [organisationLink(shown.organisation), " ", muted(shown.organisation_roles?.join(", "))],
    "Controlled by": controlOf(shown),
    "Approves for": !!shown.controls?.length && accountLinks(shown.controls),
    Keys: shown.keys.length ? shown.keys.map(keyLine) : muted("none"),
    Groups: link("/groups", "Those it is in", { member: name }),
    "Changed in block": blockLink(shown.block_num),
  };
}

/** @param {View} view @param {string} name */
export function account(view, name) {
  return page({ title: name, trail: link("/accounts", "Accounts") },
    columns(card("Account", region(view, () => describe(name), facts)), balances(view, name)), statement(view, name));
}
