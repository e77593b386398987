// The actions that contracts have scheduled.
import { words } from "../lib/format.js";
import { part } from "../ui/audience.js";
import { h } from "../ui/dom.js";
import { asName, filters } from "../ui/form.js";
import { badge, card, code, contractLink, muted, transactionLink, when } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { explorerPage } from "./explorer.js";

/** @type {import("../ui/table.js").Columns<Api.Scheduled>} */
const scheduleColumns = [
  ["Due", (shown) => when(shown.at)],
  ["Scheduled by", (shown) => contractLink(shown.contract)],
  ["Name", (shown) => code(shown.name), "wide"],
  ["Action", ({ action }) => [contractLink(action.contract), muted(" · "), action.action]],
  ["Args", ({ action, audience }) => part(action.args, audience), "wide"],
  ["Status", ({ status, hold }) =>
    [badge(status), hold && h("div", { class: "muted" }, `${words(hold.reason)}: ${hold.detail}`)], "wide"],
  ["Origin", (shown) => transactionLink(shown.origin)],
];

/** @param {View} view */
export function schedules(view) {
  return explorerPage(view, card("", filters(view, [["contract", "Scheduled by", "any contract"]]),
    list(view, "/v1/schedules", { contract: asName(view.query.contract) }, scheduleColumns,
      "No action is scheduled.")));
}
