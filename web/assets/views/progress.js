// How far a contract's migration, and the filling of its indexes, have come.
import { find, now, path } from "../lib/api.js";
import { count, words } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { ago, badge, card, code, muted, notice, when } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";

/** @param {Api.Task} task */
function work({ kind, action, collection, index }) {
  if (kind === "migrate") return ["Migrate with ", code(action)];
  return [kind === "fill" ? "Fill " : "Drop ", index?.length ? ["the index ", code(index.join(", "))] : "an index",
    collection && [" of ", code(collection)]];
}

/** @param {Api.Progress} shown */
function tasksCard({ tasks, held, finished }) {
  const rows = [
    ...tasks.map((task, i) => ({ ...task, status: i > 0 ? "queued" : held ? "held" : "running" })),
    ...finished.map((task) => ({ ...task, status: "done" })),
  ];
  const migrating = tasks.some(({ kind }) => kind === "migrate");
  return rows.length > 0 && card(["Migrations and indexes", migrating && muted("Calls wait for the migration")],
    held && notice("bad", h("span", {}, `The next step is held: ${words(held.reason)}. `, held.detail),
      held.retry_at &&
        h("span", {}, "Next try ", Date.parse(held.retry_at) > now() + 1000 ? when(held.retry_at) : "now")),
    table(rows, [
      ["Work", work, "wide"],
      ["Status", (task) => badge(task.status)],
      ["Records", (task) => count(task.records ?? 0), "number"],
      ["Do not fit", (task) => task.kind === "fill" && count(task.misfits ?? 0), "number"],
      ["Steps", (task) => count(task.steps ?? 0), "number"],
      ["Started", (task) => task.started_at && ago(task.started_at), "number"],
    ], ""));
}

/**
 * Shows nothing where there is nothing to tell.
 * @param {View} view @param {string} contract @param {boolean} [withFinished]
 */
export function progress(view, contract, withFinished = false) {
  return region(view, () => find(path`/v1/progress/${contract}`),
    (shown) => shown && tasksCard({ ...shown, finished: withFinished ? shown.finished ?? [] : [] }), true);
}
