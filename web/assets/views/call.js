// The form that calls a contract's action.
import { Problem, get, getOnce, path, postOnce, send } from "../lib/api.js";
import { words } from "../lib/format.js";
import { chaincodeEditor, genericAction } from "../ui/chaincode-form.js";
import { h, show } from "../ui/dom.js";
import { once, writesOnly } from "../ui/form.js";
import { paramsEditor } from "../ui/params-form.js";
import { badge, blockLink, card, empty, failure, link, loading, muted, notice, transactionLink } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { argsEditor } from "../ui/schema-form.js";
import { jsonBlock } from "../ui/value.js";
import { callable, contractPage } from "./contracts.js";
import { proposalLink } from "./proposals.js";
import { effects } from "./receipt.js";

/** @param {View} view @param {Api.Receipt | Api.Pending} answer */
function sent(view, answer) {
  if (answer.status === "pending") {
    return notice("warn",
      h("span", {}, "Stored as ", transactionLink(answer.id), `, and still waiting: ${words(answer.reason)}.`));
  }
  return [
    notice(answer.status === "executed" ? "good" : "warn",
      h("span", {}, "Transaction ", transactionLink(answer.id), " is in block ", blockLink(answer.block_num), "."),
      badge(answer.status)),
    effects(view, answer, getOnce(path`/v1/blocks/${answer.block_num}`)),
  ];
}

/**
 * What each button does. The target is the part of the URL that names the action.
 * @type {Record<string, (view: View, target: string, args: unknown) => Promise<Child>>}
 */
const verbs = {
  async query(_, target, args) {
    const { result, block_num } = await send("POST", `/v1/queries/${target}`, args);
    return card(["Result", muted(["as of block ", blockLink(block_num)])], jsonBlock(result));
  },
  async dryRun(view, target, args) {
    const receipt = await send("POST", `/v1/dry-runs/${target}`, args);
    const good = receipt.status === "executed";
    return [
      notice(good ? "good" : "warn", `Dry run: it would be ${good ? "executed" : "refused"}. Nothing was stored.`),
      effects(view, receipt, null),
    ];
  },
  async send(view, target, args) {
    try {
      return sent(view, await postOnce(`/v1/calls/${target}`, args));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.receipt) return sent(view, await get(path`/v1/transactions/${error.receipt.id}`));
      return failure(error,
        error.passing && "It may have gone through. Sending the same again, without reloading, cannot do it twice.");
    }
  },
};

/** @param {string} account @param {{contract: string, action: string, args: unknown}} action */
async function propose(account, action) {
  const { id, status } = await postOnce("/v1/proposals", { account, actions: [action] });
  return status === "pending"
    ? notice("warn", h("span", {}, "Stored as ", transactionLink(id), ", and still waiting."))
    : notice("good", h("span", {}, "Proposal ", proposalLink(id), ` has your approval, and is ${status}.`));
}

/** @param {string} name */
const label = (name) => (name === genericAction ? "Any function" : name);

/** @param {View} view @param {Api.Contract} contract @param {string} name @param {Api.Action} action */
function actionForm(view, contract, name, action) {
  const chaincode = contract.abi.fabric && chaincodeEditor(contract, name, action);
  const args = chaincode ?? (contract.protocol === "waves" ? paramsEditor() : argsEditor(action.args));
  const outcome = h("div", { class: "stack outcome", "aria-live": "polite" });
  // Enter presses the first button, which stores nothing.
  const buttons = action.query
    ? h("button", { class: "primary", value: "query" }, "Run query")
    : [
      h("button", { value: "dryRun" }, "Dry run"),
      chaincode && h("button", { value: "query" }, "Run query"), // few say which of their functions only read
      h("button", { class: "primary", value: "send", ...writesOnly(view.me) }, `Send as ${view.me.account}`),
      view.me.controls?.map((account) =>
        h("button", { "data-for": account, ...writesOnly(view.me) }, `Propose for ${account}`)),
    ];
  const form = h("form", { class: "padded stack" },
    action.description && h("p", { class: "muted" }, action.description),
    h("div", { class: "fields" }, args.element), h("div", { class: "tools" }, buttons));
  form.onsubmit = once(form, async ({ submitter }) => {
    const called = chaincode?.action() ?? name;
    // The version keeps a form made from one ABI from calling the next.
    const target = path`${contract.name}/${called}?version=${contract.version}`;
    show(outcome, loading());
    try {
      show(outcome, submitter?.dataset.for
        ? await propose(submitter.dataset.for, { contract: contract.name, action: called, args: args.read() })
        : await verbs[submitter?.getAttribute("value") ?? "dryRun"](view, target, args.read()));
    } catch (error) {
      show(outcome, failure(error));
    }
  });
  return h("div", { class: "stack" }, card([label(name), action.query && badge("query")], form), outcome);
}

/** @param {View} view @param {Api.Contract} contract */
function actions(view, contract) {
  const all = callable(contract);
  if (contract.abi.fabric) all.set(genericAction, {});
  const chosen = view.query.action ?? [...all.keys()][0];
  const action = all.get(chosen);
  const links = [...all].map(([name, { query }]) => Object.assign(
    link(view.path, [label(name), query && h("small", { class: "muted" }, "query")], { action: name }),
    { ariaCurrent: name === chosen ? "page" : null }));
  return h("div", { class: "caller" },
    h("nav", { "aria-label": "Actions" }, links),
    action
      ? actionForm(view, contract, chosen, action)
      : card("", empty(all.size ? "It has no such action." : "It has no actions.")));
}

/** @param {View} view @param {string} name */
export function call(view, name) {
  const { me } = view;
  // Of the accounts that one controls, one can propose only for those that one controls directly.
  const load = () => Promise.all([
    get(path`/v1/contracts/${name}`), me.controls?.length ? get(path`/v1/accounts/${me.account}`) : me,
  ]);
  return contractPage(view.path, name,
    region(view, load, ([contract, { controls }]) => actions({ ...view, me: { ...me, controls } }, contract)));
}
