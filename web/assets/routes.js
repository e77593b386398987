// Every view's address.
import { empty, link, page } from "./ui/parts.js";
import { account, accounts } from "./views/accounts.js";
import { block, blocks } from "./views/blocks.js";
import { call } from "./views/call.js";
import { collection, collections } from "./views/collections.js";
import { contract, contracts, versions } from "./views/contracts.js";
import { coordination, coordinations } from "./views/coordinations.js";
import { events } from "./views/events.js";
import { follow } from "./views/follow.js";
import { follows } from "./views/follows.js";
import { group, groups } from "./views/groups.js";
import { locks } from "./views/locks.js";
import { logs } from "./views/logs.js";
import { organisation, organisations } from "./views/organisations.js";
import { overview } from "./views/overview.js";
import { proposal, proposals } from "./views/proposals.js";
import { schedules } from "./views/schedules.js";
import { search } from "./views/search.js";
import { history, state } from "./views/state.js";
import { subscriptions } from "./views/subscriptions.js";
import { transaction } from "./views/transaction.js";
import { pending, transactions } from "./views/transactions.js";
import { usage } from "./views/usage.js";

/**
 * The second step of a path is given to its view.
 * @type {Record<string, (view: View, name: string) => Child>}
 */
const routes = {
  "/": overview,
  "/search": search,
  "/blocks": blocks,
  "/blocks/*": block,
  "/transactions": transactions,
  "/transactions/*": transaction,
  "/pending": pending,
  "/accounts": accounts,
  "/accounts/*": account,
  "/groups": groups,
  "/groups/*": group,
  "/schedules": schedules,
  "/organisations": organisations,
  "/organisations/*": organisation,
  "/proposals": proposals,
  "/proposals/*": proposal,
  "/collections": collections,
  "/contracts": contracts,
  "/contracts/*": contract,
  "/contracts/*/call": call,
  "/contracts/*/collections": collection,
  "/contracts/*/state": state,
  "/contracts/*/history": history,
  "/contracts/*/versions": versions,
  "/contracts/*/logs": logs,
  "/events": events,
  "/subscriptions": subscriptions,
  "/locks": locks,
  "/coordinations": coordinations,
  "/coordinations/*": coordination,
  "/follows": follows,
  "/follows/*": follow,
  "/usage": usage,
};

/** @param {View} view */
export function render(view) {
  const [section = "", name, ...rest] = view.path.split("/").filter(Boolean);
  const route = routes[`/${[section, ...(name ? ["*"] : []), ...rest].join("/")}`];
  // URLSearchParams, unlike decodeURIComponent, takes a stray % as it is.
  if (route) return route(view, new URLSearchParams(`name=${name ?? ""}`).get("name") ?? "");
  return page({ title: "No such page" }, empty("Nothing has this address. ", link("/", "Go to the overview"), "."));
}
