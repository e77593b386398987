// The inbox of proposals, and one proposal with its dry run.
import { Problem, get, path, postOnce, send } from "../lib/api.js";
import { hidden } from "../ui/audience.js";
import { h } from "../ui/dom.js";
import { anyOf, asName, dialogButton, filters } from "../ui/form.js";
import {
  accountLink, ago, badge, card, code, columns, contractLink, empty, facts, failure, link, moment, muted, notice, page,
  shortHash, transactionLink, when,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";
import { jsonBlock } from "../ui/value.js";
import { effects } from "./receipt.js";

/** @param {Api.Proposal} shown */
const counting = (shown) => shown.approvals.filter((approval) => approval.counts).map(({ account }) => account);

/** @param {Api.Proposal} shown */
const tally = (shown) => `${counting(shown).length} of ${shown.threshold}`;

/** @param {Api.Proposal} shown */
const statusOf = (shown) => badge(shown.status === "open" ? "awaiting_approval" : shown.status);

/** @param {string} id */
export const proposalLink = (id) => link(path`/proposals/${id}`, shortHash(id));

/** @param {View} view */
export function proposals(view) {
  const { me, query } = view;
  const inbox = query.show !== "all";
  /** @type {import("../ui/table.js").Columns<Api.Proposal>} */
  const proposalColumns = [
    ["Id", (shown) => proposalLink(shown.id)],
    ["For", (shown) => accountLink(shown.account)],
    ["Calls", (shown) => [
      shown.calls.join(", "), shown.private && [" ", badge("sealed")],
      shown.description && h("div", { class: "muted" }, h("bdi", {}, shown.description)),
    ], "wide"],
    ["Proposer", (shown) => accountLink(shown.proposer)],
    ["Approvals", (shown) => [tally(shown), counting(shown).includes(me.account) && muted(", with yours")]],
    ["Status", statusOf],
    ["Expires", (shown) => shown.status === "open" && when(shown.expires), "number"],
  ];
  const statuses = anyOf(["open", "executed", "cancelled", "expired", "superseded"]);
  return page({ title: "Proposals", about: "An account under shared control acts once enough approvers agree." },
    card("",
      filters(view, [
        ["show", "Show", { "": "your inbox", all: "everybody's" }], ["account", "For account"],
        ["status", "Status", { ...statuses, "": inbox ? "open" : "any", ...(inbox && { any: "any" }) }],
      ]),
      list(view, "/v1/proposals", {
        approver: inbox ? me.account : "", account: asName(query.account),
        status: query.status === "any" ? "" : query.status || (inbox ? "open" : ""),
      }, proposalColumns, inbox ? "No such proposal is for you to approve." : "No proposals to show.")));
}

/**
 * @param {View} view @param {Api.Proposal} shown @param {string} label @param {string} verb its route
 * @param {string} title @param {Child} consequence @param {string} [account] a controlled one, to propose it for
 */
function verbButton(view, shown, label, verb, title, consequence, account) {
  const actions = [{ contract: "sys.proposals", action: verb, args: { id: shown.id } }];
  const command = `indenture proposal ${verb} ${shown.id}${account ? ` --for ${account}` : ""}`;
  return dialogButton(view, label, {
    title,
    danger: verb === "cancel",
    body: () => h("p", {}, consequence),
    async act() {
      try {
        const { status } = await (account
          ? postOnce("/v1/proposals", { account, actions })
          : postOnce(path`/v1/proposals/${shown.id}/${verb}`, undefined));
        if (status === "pending") return "It is stored, and still waiting.";
        return account ? `The proposal that ${account} approve is ${status}.` : `The proposal is ${status}.`;
      } catch (error) {
        if (!(error instanceof Problem) || error.code !== "signature_required") throw error;
        return h("div", { class: "stack" }, h("p", {}, "Nothing has changed. This needs your private key:"),
          h("pre", {}, `${command} --as ${view.me.account} --signing-key FILE`));
      }
    },
  });
}

/**
 * The approvers that the user controls.
 * @param {View} view @param {Api.Proposal} shown
 */
const controlled = (view, shown) => shown.approvers.filter((name) => view.me.controls?.includes(name));

/** @param {View} view @param {Api.Proposal} shown */
function buttons(view, shown) {
  const { account } = view.me;
  const [approved, mayApprove] = [counting(shown).includes(account), shown.approvers.includes(account)];
  const isLast = counting(shown).length + 1 >= shown.threshold;
  return shown.status === "open" && [
    mayApprove && !approved && verbButton(view, shown, "Approve", "approve", "Approve this proposal?", [
      code(shown.actions?.map(({ contract, action }) => `${contract}/${action}`).join(", ") ?? "Its actions"),
      ` will run as ${shown.account} `,
      isLast ? "now: yours is the last approval that it needs." : "once enough have approved.",
    ]),
    ...controlled(view, shown).filter((name) => !counting(shown).includes(name)).map((name) =>
      verbButton(view, shown, `Approve for ${name}`, "approve", `Approve this proposal for ${name}?`,
        `This is a proposal of ${name}'s own. It counts here once enough of its approvers agree.`, name)),
    approved && verbButton(view, shown, "Withdraw approval", "withdraw", "Withdraw your approval?",
      "The proposal stays open, and you can approve it again."),
    shown.proposer === account && verbButton(view, shown, "Cancel proposal", "cancel", "Cancel this proposal?",
      "It can then never run."),
  ];
}

/** @param {View} view @param {Api.Proposal} shown */
function standing(view, shown) {
  /** @param {string} name */
  const approvalOf = (name) => shown.approvals.find(({ account }) => account === name);
  const tools = buttons(view, shown);
  return columns(
    card("Proposal", facts({
      Status: statusOf(shown), For: accountLink(shown.account),
      "Its proposer says": shown.description && h("bdi", {}, shown.description),
      Proposed: [moment(shown.created), " by ", accountLink(shown.proposer)],
      Expires: shown.status === "open" && when(shown.expires),
      "Closed by": shown.closed_by && transactionLink(shown.closed_by), Id: code(shown.id),
    })),
    card(["Approvals", muted(tally(shown))],
      table(shown.approvers.map((name) => ({ name, ...approvalOf(name) })), [
        ["Approver", ({ name }) => accountLink(name)],
        ["Approval", ({ time, counts, signed }) =>
          (time ? [badge(counts ? "approved" : "no_longer_counts"), signed && muted(" signed")] : muted("none"))],
        ["Given", ({ time }) => time && ago(time), "number"],
      ], "It has no approvers."),
      tools && tools.some(Boolean) && h("div", { class: "pager" }, tools)));
}

/** @param {Api.Proposal} shown */
function actionsCard({ actions, private: sealed, account }) {
  return card(["Actions", sealed && h("small", { class: "muted" }, badge("sealed"), " for ", accountLink(account),
    ", its approvers and auditors")],
  actions
    ? actions.map(({ contract, action, args }) => [
      h("p", { class: "padded" }, h("strong", {}, contractLink(contract), muted(" · "), action)), jsonBlock(args)])
    : empty(hidden()));
}

/** @param {View} view @param {Api.Proposal} shown */
function dryRun(view, shown) {
  /** @type {() => Promise<Api.Receipt | Problem>} */
  const load = () => send("POST", path`/v1/proposals/${shown.id}/dry-run`)
    .catch((error) => (error instanceof Problem && !error.passing ? error : Promise.reject(error)));
  return region(view, load, (receipt) => (receipt instanceof Problem ? failure(receipt) : [
    notice(receipt.status === "executed" ? "good" : "warn",
      `Dry run: if approved now, it would be ${receipt.status === "executed" ? "executed" : "refused"}. ` +
      "The state may change before then."),
    effects(view, receipt, null),
  ]));
}

/** @param {View} view @param {string} id */
export function proposal(view, id) {
  /** @type {() => Promise<Api.Proposal>} */
  const load = () => get(path`/v1/proposals/${id}`);
  const isOpen = (/** @type {Api.Proposal} */ shown) => shown.status === "open";
  const rehearsal = h("div", { class: "stack" });
  /** @param {Api.Proposal} shown */
  function follow(shown) {
    if (!isOpen(shown)) rehearsal.replaceChildren();
    return standing(view, shown);
  }
  return page({ title: `Proposal ${id.slice(0, 10)}`, trail: link("/proposals", "Proposals") },
    region(view, load, (shown) => {
      const asked = shown.approvers.includes(view.me.account) || controlled(view, shown).length > 0;
      if (isOpen(shown) && asked) rehearsal.append(dryRun(view, shown));
      return [region(view, load, follow, isOpen), actionsCard(shown), rehearsal];
    }));
}
