// The list of contracts, one contract, and its versions.
import { get, path } from "../lib/api.js";
import { words } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { filters } from "../ui/form.js";
import {
  accountLink, ago, badge, blockLink, card, code, columns, commas, contractLink, facts, link, muted, page,
  shortHash, tabs, transactionLink,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";
import { jsonBlock } from "../ui/value.js";
import { progress } from "./progress.js";
import { transactionList } from "./transactions.js";

/** These have state and transactions, but no image, versions or logs. */
const builtIn = [
  "sys.accounts", "sys.contracts", "sys.erasure", "sys.fabric", "sys.groups", "sys.ledger", "sys.locks",
  "sys.proposals", "sys.schedule",
];

/**
 * Leaves out the constructor and the migrations, which only the ledger calls.
 * @param {Api.Contract} shown
 */
export const callable = (shown) =>
  new Map(Object.entries(shown.abi.actions ?? {}).filter(([name, action]) => name !== "init" && !action.migration));

/** @param {Api.Contract} shown */
const status = (shown) =>
  [badge(shown.disabled ? "disabled" : "enabled"), shown.disabled_by && [" by ", accountLink(shown.disabled_by)]];

/** @param {Api.Contract} shown */
const policy = (shown) => [
  words(shown.policy),
  shown.validators.length > 0 && [": ", commas(shown.validators.map(accountLink))],
  shown.signed_only && muted(", signed calls only"),
];

/** @param {Api.Chaincode} chaincode */
const definition = (chaincode) => ({
  Channel: chaincode.channel, Chaincode: chaincode.chaincode, Init: chaincode.init_required && "required",
  "Endorsement policy": chaincode.endorsement_policy && code(chaincode.endorsement_policy),
  Endorsement: chaincode.unendorsed && "not enforced",
  "Private data": chaincode.private_collections &&
    commas(chaincode.private_collections.map(({ name, members }) => `${name} (${members.join(", ")})`)),
});

/** @param {Api.Contract} shown */
const running = (shown) => ({
  "Validators of sealed parts": shown.sealed_validators?.length &&
    (shown.sealed_validators.includes("*") ? "all" : commas(shown.sealed_validators.map(accountLink))) || null,
  Protocol: shown.protocol ?? `native, version ${shown.protocol_version}`,
  ...(shown.abi.fabric && definition(shown.abi.fabric)),
  "System token": shown.system_token, "Working folder": shown.scratch ? "scratch copy" : "read-only",
});

/** @type {import("../ui/table.js").Columns<Api.Contract>} */
export const contractColumns = [
  ["Name", (shown) => contractLink(shown.name)],
  ["Status", status],
  ["Owner", (shown) => accountLink(shown.owner)],
  ["Policy", policy],
  ["Image", (shown) => code(shown.image), "wide"],
  ["Version", (shown) => shown.version, "number"],
];

/** @param {View} view */
export function contracts(view) {
  return page({ title: "Contracts", about: ["Built in: ", commas(builtIn.map(contractLink))] }, card("",
    filters(view, [["q", "Name holds"]]),
    list(view, "/v1/contracts", { q: view.query.q?.trim() }, contractColumns,
      ["No contract to show. ", code("indenture deploy"), " adds one."])));
}

/** @param {string} current the path of the tab to mark @param {string} name @param {...Child} body */
export function contractPage(current, name, ...body) {
  const base = path`/contracts/${name}`;
  /** @type {Record<string, string>} */
  const paths = builtIn.includes(name)
    ? { Summary: base, State: `${base}/state` }
    : {
      Summary: base, Call: `${base}/call`, Collections: `${base}/collections`, State: `${base}/state`,
      Versions: `${base}/versions`, Logs: `${base}/logs`,
    };
  return page({ title: name, trail: link("/contracts", "Contracts") }, tabs(current, paths), body);
}

/** @param {Api.Contract} shown */
function summary(shown) {
  const actions = [...callable(shown).keys()]
    .map((action) => link(path`/contracts/${shown.name}/call`, action, { action }));
  const events = Object.keys(shown.abi.events ?? {})
    .map((event) => link("/events", event, { contract: shown.name, event }));
  const collections = Object.keys(shown.abi.collections ?? {})
    .map((name) => link(path`/contracts/${shown.name}/collections`, name, { name }));
  return columns(
    card("Deployment", facts({
      Status: [status(shown), shown.disabled_reason && [": ", shown.disabled_reason]],
      Version: shown.version, Policy: policy(shown),
      Owner: [accountLink(shown.owner), shown.offered_to && [muted(", offered to "), accountLink(shown.offered_to)]],
      Image: code(shown.image), "Image hash": code(shown.image_hash), "Changed in block": blockLink(shown.block_num),
      ...running(shown),
    })),
    card("Interface",
      facts({
        About: shown.abi.description, Actions: actions.length ? commas(actions) : muted("none listed"),
        Events: events.length ? commas(events) : muted(shown.abi.fabric ? "any" : "none"),
        Collections: collections.length > 0 && commas(collections),
      }),
      h("details", { class: "more" }, h("summary", {}, "The ABI as JSON"), jsonBlock(shown.abi))));
}

/** @param {View} view @param {string} name */
export function contract(view, name) {
  return contractPage(view.path, name,
    !builtIn.includes(name) &&
      [region(view, () => get(path`/v1/contracts/${name}`), summary), progress(view, name, true)],
    card(["Transactions", link("/events", "Follow its events", { contract: name })],
      transactionList(view, { contract: name })));
}

/** @param {Api.Contract} shown */
function versionDetails(shown) {
  return card(`Version ${shown.version}`,
    facts({
      Image: code(shown.image), "Image hash": code(shown.image_hash), "ABI hash": code(shown.abi_hash),
      ...running(shown),
    }),
    table(shown.warnings ?? [], [["Can break callers of the version before", (warning) => warning, "wide"]],
      "Its ABI breaks no caller of an earlier version."),
    h("details", { class: "more" }, h("summary", {}, "The ABI as JSON"), jsonBlock(shown.abi)));
}

/** @param {View} view @param {string} name */
export function versions(view, name) {
  /** @type {import("../ui/table.js").Columns<Api.Contract>} */
  const versionColumns = [
    ["Version", (shown) => link(view.path, `Version ${shown.version}`, { ...view.query, version: shown.version })],
    ["Image", (shown) => code(shown.image), "wide"],
    ["Hash", (shown) => shortHash(shown.image_hash)],
    ["Policy", policy],
    ["Transaction", (shown) => shown.transaction_id && transactionLink(shown.transaction_id)],
    ["Made", (shown) => shown.time && ago(shown.time), "number"],
  ];
  return contractPage(view.path, name,
    view.query.version &&
      region(view, () => get(path`/v1/contracts/${name}/versions/${view.query.version}`), versionDetails),
    card("", list(view, path`/v1/contracts/${name}/versions`, {}, versionColumns, "No versions.")));
}
