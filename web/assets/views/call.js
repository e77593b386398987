// The form that calls a contract's action.
import { Problem, get, path, send } from "../lib/api.js";
import { words } from "../lib/format.js";
import { h, show } from "../ui/dom.js";
import { once, writesOnly } from "../ui/form.js";
import { badge, blockLink, card, empty, failure, link, loading, muted, notice, transactionLink } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { argsEditor } from "../ui/schema-form.js";
import { jsonBlock } from "../ui/value.js";
import { contractPage } from "./contracts.js";
import { effects } from "./receipt.js";

/** @param {View} view @param {Api.Receipt} receipt */
function dryRun(view, receipt) {
  const good = receipt.status === "executed";
  return [notice(good ? "good" : "warn", `Dry run: it would be ${good ? "executed" : "refused"}. Nothing was stored.`), effects(view, receipt, null)];
}

/** @param {View} view @param {Api.Receipt | Api.Pending} answer */
function sent(view, answer) {
  if (answer.status === "pending") return notice("warn", h("span", {}, "Stored as ", transactionLink(answer.id), `, and still waiting: ${words(answer.reason)}.`));
  return [
    notice(answer.status === "executed" ? "good" : "warn", h("span", {}, "Transaction ", transactionLink(answer.id), " is in block ", blockLink(answer.block_num), "."), badge(answer.status)),
    effects(view, answer, get(path`/v1/blocks/${answer.block_num}`)),
  ];
}

/** @param {View} view @param {string} route @param {string} target what follows the route in the URL @param {unknown} args */
async function run(view, route, target, args) {
  try {
    const answer = await send("POST", `/v1/${route}/${target}`, args);
    if (route === "queries") return card(["Result", muted(["as of block ", blockLink(answer.block_num)])], jsonBlock(answer.result));
    return route === "calls" ? sent(view, answer) : dryRun(view, answer);
  } catch (error) {
    if (route !== "calls" || !(error instanceof Problem)) throw error;
    if (error.receipt) return sent(view, await get(path`/v1/transactions/${error.receipt.id}`));
    return failure(error, error.passing && "It may have gone through. Sending the same again from this page cannot do it twice.");
  }
}

/** @param {View} view @param {Api.Contract} contract @param {string} name @param {Api.Action} action */
function actionForm(view, contract, name, action) {
  const args = argsEditor(action.args);
  const outcome = h("div", { class: "stack outcome", "aria-live": "polite" });
  // Enter presses the first button, which stores nothing.
  const buttons = action.query
    ? h("button", { class: "primary", value: "queries" }, "Run query")
    : [h("button", { value: "dry-runs" }, "Dry run"), h("button", { class: "primary", value: "calls", ...writesOnly(view.me) }, `Send as ${view.me.account}`)];
  const form = h("form", { class: "padded stack" },
    action.description && h("p", { class: "muted" }, action.description), h("div", { class: "fields" }, args.element), h("div", { class: "tools" }, buttons));
  // The version keeps a form made from one ABI from calling the next.
  const target = path`${contract.name}/${name}?version=${contract.version}`;
  form.onsubmit = once(form, async ({ submitter }) => {
    show(outcome, loading());
    try {
      show(outcome, await run(view, submitter?.getAttribute("value") ?? "dry-runs", target, args.read()));
    } catch (error) {
      show(outcome, failure(error));
    }
  });
  return h("div", { class: "stack" }, card([name, action.query && badge("query")], form), outcome);
}

/** @param {View} view @param {Api.Contract} contract */
function actions(view, contract) {
  const all = new Map(Object.entries(contract.abi.actions ?? {}));
  const chosen = view.query.action ?? [...all.keys()][0];
  const action = all.get(chosen);
  const links = [...all].map(([name, { query }]) => Object.assign(link(view.path, [name, query && h("small", { class: "muted" }, "query")], { action: name }), { ariaCurrent: name === chosen ? "page" : null }));
  return h("div", { class: "caller" },
    h("nav", { "aria-label": "Actions" }, links),
    action ? actionForm(view, contract, chosen, action) : card("", empty(all.size ? "It has no such action." : "It has no actions.")));
}

/** @param {View} view @param {string} name */
export function call(view, name) {
  return contractPage(view.path, name, region(view, () => get(path`/v1/contracts/${name}`), (contract) => actions(view, contract)));
}
