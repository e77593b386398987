// The list of organisations, and one with its members.
import { get, now, path } from "../lib/api.js";
import { count } from "../lib/format.js";
import {
  accountLink, accountLinks, blockLink, card, code, commas, facts, link, muted, organisationLink, page, when,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list } from "../ui/table.js";
import { controlOf } from "./accounts.js";

/** @param {Api.Organisation} shown */
const admins = (shown) => (shown.self_governed ? accountLinks(shown.admins) : muted("the ledger's admins"));

/** @type {import("../ui/table.js").Columns<Api.Organisation>} */
const organisationColumns = [
  ["Name", (shown) => organisationLink(shown.name)],
  ["Run by", admins, "wide"],
  ["Members", (shown) => count(shown.member_count), "number"],
  ["Changed in block", (shown) => blockLink(shown.block_num), "number"],
];

/** @param {View} view */
export function organisations(view) {
  return page({ title: "Organisations", about: "Each has members, admins and roles of its own." },
    card("", list(view, "/v1/organisations", {}, organisationColumns,
      ["No organisations. ", code("indenture organisation create"), " adds one."])));
}

/** @param {Api.Member} member */
function rolesOf({ grants = [] }) {
  const held = grants.filter(({ until }) => !until || Date.parse(until) > now());
  return held.length
    ? commas(held.map(({ role, until }) => [role, until && muted([" (ends ", when(until), ")"])]))
    : muted("none");
}

/** @param {View} view @param {string} name */
export function organisation(view, name) {
  const url = path`/v1/organisations/${name}`;
  /** @type {() => Promise<[Api.Organisation, Api.Account]>} */
  const load = () => Promise.all([get(url), get(path`/v1/accounts/${name}`)]);
  /** @type {import("../ui/table.js").Columns<Api.Member>} */
  const memberColumns = [["Name", (member) => accountLink(member.name)], ["Roles", rolesOf, "wide"]];
  return page({ title: name, trail: link("/organisations", "Organisations") },
    region(view, load, ([shown, account]) => [
      card("", facts({
        "Run by": admins(shown),
        "Controlled by": controlOf(account),
        Account: link(path`/accounts/${name}`, "Balances and statement"),
        "Changed in block": blockLink(shown.block_num),
      })),
      card(["Members", muted(count(shown.member_count))],
        list(view, `${url}/members`, {}, memberColumns, "It has no members.")),
    ]));
}
