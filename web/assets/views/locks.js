// The keys of sys.locks.
import { path, send } from "../lib/api.js";
import { h } from "../ui/dom.js";
import { dialogButton, field, filters, input } from "../ui/form.js";
import { accountLink, ago, badge, card, code, link, muted, page, shortHash } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { value } from "../ui/value.js";

const shown = { "": "all keys", "0s": "held locks", "1m": "held over a minute", "1h": "held over an hour" };

/** @param {View} view @param {Api.Lock} lock */
function forceButton(view, lock) {
  return dialogButton(view, "Force", {
    title: "Force this lock back?",
    danger: true,
    body: () => [
      h("p", {}, code(lock.key), " keeps its old value. If a coordination holds it, " +
        "its other keys here are rolled back too, and it may end with a mixed outcome."),
      field("Reason", input({ name: "reason" }), "It stays in the ledger."),
    ],
    async act({ reason }) {
      const { status } = await send("POST", path`/v1/locks/${lock.key}/force`, { reason });
      return status === "pending" ? "The rollback is stored, and still waiting." : "The lock is rolled back.";
    },
  });
}

/** @param {View} view */
export function locks(view) {
  const { prefix, older_than } = view.query;
  /** @type {import("../ui/table.js").Columns<Api.Lock>} */
  const columns = [
    ["Key", (lock) => link("/contracts/sys.locks/history", code(lock.key), { key: `lock:${lock.key}` }), "wide"],
    ["State", (lock) => badge(lock.state.toLowerCase())],
    ["Value", (lock) => (lock.value === null ? muted("none yet") : value(lock.value)), "wide"],
    ["Locked to", (lock) => lock.state === "LOCKED" && value(lock.lock_value), "wide"],
    ["Owner", (lock) =>
      [lock.owner && accountLink(lock.owner), lock.reassigned_by && muted(`, reassigned by ${lock.reassigned_by}`)]],
    ["Held", (lock) => lock.holder && lock.locked_at && [
      "by ", accountLink(lock.holder), " ", muted(ago(lock.locked_at)),
      lock.global_id && [
        " for ",
        lock.holder === "sys"
          ? link(path`/coordinations/${lock.global_id}`, shortHash(lock.global_id))
          : shortHash(lock.global_id),
      ],
    ]],
    ["", (lock) => lock.state === "LOCKED" && view.me.roles.includes("admin") && forceButton(view, lock), "number"],
  ];
  return page({ title: "Locks", about: "Keys that change in two phases: set, then commit or roll back." }, card("",
    filters(view, [["prefix", "Key begins with"], ["older_than", "Show", shown]]),
    list(view, "/v1/locks", { prefix, older_than }, columns,
      older_than ? "No such lock is held." : ["No keys to show. ", code("indenture lock set"), " makes one."])));
}
