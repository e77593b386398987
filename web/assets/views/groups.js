// The list of privacy groups, and one group.
import { get, path } from "../lib/api.js";
import { download } from "../lib/download.js";
import { count } from "../lib/format.js";
import { actionButton, asName, filters } from "../ui/form.js";
import { accountLink, accountLinks, ago, badge, blockLink, card, facts, link, page, shortHash } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list } from "../ui/table.js";
import { explorerPage } from "./explorer.js";

/** @type {import("../ui/table.js").Columns<Api.Group>} */
export const groupColumns = [
  ["Name", (shown) => link(path`/groups/${shown.name}`, shown.name)],
  ["Owners", (shown) => accountLinks(shown.owners), "wide"],
  ["Members", (shown) => count(shown.members.length), "number"],
  ["Changed in block", (shown) => blockLink(shown.block_num), "number"],
];

/** @param {View} view */
export function groups(view) {
  return explorerPage(view, card("", filters(view, [["q", "Name holds"], ["member", "Member"]]),
    list(view, "/v1/groups", { q: view.query.q?.trim(), member: asName(view.query.member) }, groupColumns,
      "No groups to show.")));
}

/** @param {View} view @param {Api.Group} shown */
function details(view, shown) {
  const items = path`/v1/groups/${shown.name}/items`;
  /** @param {Api.GroupItem} item */
  const save = (item) => actionButton(view, "Download", async () => {
    await download(`${items}/${item.hash}`, "application/octet-stream", item.hash, view.signal);
    return "The payload is saved.";
  }, { writes: false });
  /** @type {import("../ui/table.js").Columns<Api.GroupItem>} */
  const itemColumns = [
    ["Hash", (item) => shortHash(item.hash)],
    ["Sender", (item) => accountLink(item.sender)],
    ["Block", (item) => blockLink(item.block_num), "number"],
    ["Time", (item) => ago(item.time), "number"],
    ["Payload", (item) => (item.erased
      ? badge("erased")
      : shown.members.includes(view.me.account) ? save(item) : badge("members_only")), "number"],
  ];
  return [
    card("", facts({
      Owners: accountLinks(shown.owners), Members: accountLinks(shown.members),
      "Changed in block": blockLink(shown.block_num),
    })),
    card("Items", list(view, items, {}, itemColumns, "It has no items.")),
  ];
}

/** @param {View} view @param {string} name */
export function group(view, name) {
  return page({ title: name, trail: link("/groups", "Groups") },
    region(view, () => get(path`/v1/groups/${name}`), (shown) => details(view, shown)));
}
