// The overview's breakers and validators.
import { get, now } from "../lib/api.js";
import { age, count } from "../lib/format.js";
import { accountLink, badge, card, contractLink, link, muted, shortHash } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";

/** @type {import("../ui/table.js").Columns<Api.Breaker>} */
const breakerColumns = [
  ["Contract", (breaker) => contractLink(breaker.contract)],
  ["State", (breaker) => [
    badge(breaker.state),
    breaker.retry_at && breaker.state === "open" && muted(` tries in ${age(Date.parse(breaker.retry_at) - now())}`),
    breaker.failures > 0 && breaker.last_failure && [" ", muted(breaker.last_failure)],
  ], "wide"],
  ["Failures", (breaker) => count(breaker.failures), "number"],
  ["Waiting", (breaker) => count(breaker.waiting), "number"],
];

/** @param {View} view */
export function breakers(view) {
  /** @param {Api.Page<Api.Breaker>} page */
  const render = ({ items }) => table(items.sort((a, b) => b.failures - a.failures), breakerColumns, "No contract has run since the executor started.");
  return card(["Breakers", link("/pending", "Waiting calls")], region(view, () => get("/v1/breakers"), render, true));
}

/** @param {View} view */
export function validators(view) {
  /** @param {Api.Ledger} ledger */
  const render = (ledger) => table(ledger.validators, [["Name", (validator) => accountLink(validator.name)], ["Key", (validator) => shortHash(validator.public_key)]],
    "None. Each block is irreversible at once, on the executor's signature alone.");
  return card("Validators", region(view, () => get("/v1/ledger"), render, true));
}
