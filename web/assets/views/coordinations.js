// Changes across several ledgers and services.
import { get, path, send } from "../lib/api.js";
import { duration } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { anyOf, asName, dialogButton, filters } from "../ui/form.js";
import {
  accountLink, ago, badge, card, code, facts, link, moment, muted, page, shortHash, transactionLink,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";
import { value } from "../ui/value.js";

const statuses = ["proposed", "preparing", "committing", "rolling_back", "committed", "rolled_back", "mixed"];

/** @param {Api.Coordination} shown */
const took = (shown) => shown.finished_at && duration(Date.parse(shown.finished_at) - Date.parse(shown.created_at));

/** @type {import("../ui/table.js").Columns<Api.Coordination>} */
const listColumns = [
  ["Id", (shown) => link(path`/coordinations/${shown.id}`, shortHash(shown.id))],
  ["Status", (shown) => badge(shown.status)],
  ["Requester", (shown) => accountLink(shown.requester)],
  ["Participants", (shown) =>
    shown.participants.map((leg) => (leg.contract ? `${leg.name} (${leg.contract})` : leg.name)).join(", "), "wide"],
  ["Took", took, "number"],
  ["Created", (shown) => ago(shown.created_at), "number"],
];

/** @param {View} view */
export function coordinations(view) {
  return page({ title: "Coordinations", about: "One change in several ledgers and services, or in none." }, card("",
    filters(view, [["status", "Status", anyOf(statuses)], ["requester", "Requester"]]),
    list(view, "/v1/coordinations", { status: view.query.status, requester: asName(view.query.requester) }, listColumns,
      ["No coordinations to show. ", code("POST /v1/coordinations"), " starts one."])));
}

/** @param {Api.Cause | undefined} why */
const cause = (why) => why && h("div", {}, code(why.code), " ", muted(why.detail));

/** @type {import("../ui/table.js").Columns<Api.Leg>} */
const legColumns = [
  ["Participant", (leg) => [leg.name, " ", muted(leg.contract)]],
  ["Changes", (leg) => (leg.changes === undefined ? muted("not shown") : value(leg.changes)), "wide"],
  ["Vote", (leg) => [leg.vote ? badge(leg.vote) : muted("none"), cause(leg.reason)], "wide"],
  ["Outcome", (leg) => [leg.outcome ? badge(leg.outcome) : muted("none"), cause(leg.error)], "wide"],
  ["Attempts", (leg) => leg.attempts, "number"],
  // Another ledger's transaction is not in this explorer.
  ["Transaction", (leg) =>
    leg.transaction && (leg.name === "local" ? transactionLink(leg.transaction) : shortHash(leg.transaction))],
];

/** @param {View} view @param {Api.Coordination} shown */
function controls(view, shown) {
  if (shown.decision || (view.me.account !== shown.requester && !view.me.roles.includes("admin"))) return null;
  /** @param {string} verb */
  const act = (verb) => async () =>
    `It is ${(await send("POST", path`/v1/coordinations/${shown.id}/${verb}`)).status.replace("_", " ")}.`;
  return h("div", { class: "tools" },
    shown.status === "proposed" && dialogButton(view, "Start", {
      title: "Carry out this proposal?",
      body: () => "It commits if every participant votes yes.",
      act: act("start"),
    }),
    dialogButton(view, "Roll back", {
      title: "Roll this back?", danger: true, body: () => "No participant will make its change.", act: act("rollback"),
    }));
}

/** @param {View} view @param {string} id */
export function coordination(view, id) {
  /** @param {Api.Coordination} shown */
  const render = (shown) => [
    card(["Plan", controls(view, shown)], facts({
      Status: badge(shown.status), Id: code(shown.id), Requester: accountLink(shown.requester),
      Decision: shown.decision ?? muted("none yet"),
      "Vote time-out": shown.timeout, Created: moment(shown.created_at), Took: took(shown),
    })),
    card("Participants", table(shown.participants, legColumns, "")),
  ];
  return page({ title: `Coordination ${id.slice(0, 10)}`, trail: link("/coordinations", "Coordinations") },
    region(view, () => get(path`/v1/coordinations/${id}`), render, true));
}
