// The caller's follows.
import { path } from "../lib/api.js";
import { amount, count, words } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { anyOf, filters } from "../ui/form.js";
import { ago, badge, card, code, link, muted, page } from "../ui/parts.js";
import { list } from "../ui/table.js";

/**
 * A profit or a loss.
 * @param {string} decimal
 */
export function gain(decimal) {
  const tone = !/[1-9]/.test(decimal) ? null : decimal.startsWith("-") ? "loss" : "gain";
  return h("span", { class: tone }, tone === "gain" && "+", amount(decimal));
}

/** @type {import("../ui/table.js").Columns<Api.Follow>} */
const followColumns = [
  ["Leader", (follow) => link(path`/follows/${follow.id}`, h("b", {}, follow.leader))],
  ["Venue", (follow) => [follow.venue, muted(`, ${follow.mode}`)]],
  ["State", (follow) => [
    badge(follow.state),
    follow.alerts.map((alert) => [" ", h("span", { class: "loss" }, words(alert.code))]),
  ], "wide"],
  ["Copied", ({ totals }) =>
    `${count(totals.copied + totals.partial)} of ` +
      `${count(totals.copied + totals.partial + totals.skipped + totals.rejected)}`,
    "number"],
  ["Net profit", (follow) => [gain(follow.totals.net_profit), " ", muted(follow.quote)], "number"],
  ["Begun", (follow) => ago(follow.created_at), "number"],
];

/** @param {View} view */
export function follows(view) {
  return page({
    title: "Copier",
    about: `The leaders that ${view.me.account} follows. A follow is visible only to its owner.`,
  }, card("",
    filters(view, [["state", "State", anyOf(["active", "paused", "stopped"])]]),
    list(view, "/v1/follows", { state: view.query.state }, followColumns,
      ["No follows to show. ", code("POST /v1/follows"), " begins one."])));
}
