// The overview's breakers and validators.
import { get, now } from "../lib/api.js";
import { age, count, sentence } from "../lib/format.js";
import { accountLink, ago, badge, card, contractLink, link, muted, notice } from "../ui/parts.js";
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
  const render = ({ items }) => table(items.sort((a, b) => b.failures - a.failures), breakerColumns,
    "No contract has run since the executor started.");
  return card(["Breakers", link("/pending", "Waiting calls")], region(view, () => get("/v1/breakers"), render, true));
}

/** @type {import("../ui/table.js").Columns<Api.Validator>} */
const validatorColumns = [
  ["Name", (validator) => accountLink(validator.name)],
  ["State", ({ present, seen_at }) =>
    [badge(present ? "present" : "absent"), !present && seen_at && muted([" seen ", ago(seen_at)])]],
  ["Cosigned block", (validator) =>
    (validator.cosigned_block ? count(validator.cosigned_block) : muted("none")), "number"],
];

/** @param {Api.Validators} set */
function validatorSet({ items, quorum, finality, warnings }) {
  const present = items.filter((validator) => validator.present).length;
  const standing =
    `${present} of ${items.length} present. A guarded call needs ${quorum}, and an irreversible block ${finality}.`;
  return [
    items.length > 0 && notice(present < Math.max(quorum, finality) ? "bad" : "good", standing),
    items.length > 0 && warnings.map((warning) => notice("warn", sentence(warning))),
    table(items, validatorColumns, "None. Each block is irreversible at once, on the executor's signature alone."),
  ];
}

/** @param {View} view */
export const validators = (view) => card("Validators", region(view, () => get("/v1/validators"), validatorSet, true));
