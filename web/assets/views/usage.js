// Who uses what, and the quotas.
import { get, path, Problem, send } from "../lib/api.js";
import { count, duration } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { actionButton, asName, dialogButton, field, input } from "../ui/form.js";
import { accountLink, card, contractLink, muted, page } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";

const units = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} bytes */
function size(bytes) {
  const step = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** step).toFixed(1))} ${units[step]}`;
}

/** @param {number} seconds */
const time = (seconds) => duration(seconds * 1000);

/** @type {Record<string, [label: string, format: (amount: number) => string]>} */
const figures = {
  requests: ["Requests", count], refusals: ["Refused", count], streams: ["Streams", count], queued: ["Queued", count],
  container_seconds: ["Container time", time], queries: ["Queries", count], query_seconds: ["Query time", time],
  read_seconds: ["Read time", time], stored_bytes: ["Stored", size],
};

/**
 * Adds up the services' figures. Only the executor has to answer.
 * @returns {Promise<Api.UsageRow[]>}
 */
async function loadUsage() {
  const others = ["registry", "events", "copier"].map((name) => get(`/v1/usage/${name}`).catch(() => ({ items: [] })));
  /** @type {Map<string, Api.UsageRow>} */
  const sums = new Map();
  for (const { items } of await Promise.all([get("/v1/usage"), ...others])) {
    for (const row of /** @type {Api.UsageRow[]} */ (items)) {
      for (const [name, amount] of Object.entries(sums.get(row.kind + row.name)?.figures ?? {})) {
        row.figures[name] = (row.figures[name] ?? 0) + amount;
      }
      sums.set(row.kind + row.name, row);
    }
  }
  return [...sums.values()].sort((a, b) => a.name.localeCompare(b.name));
}

/** @param {Api.UsageRow[]} rows @param {string} kind @param {(name: string) => Child} linkTo */
function usageTable(rows, kind, linkTo) {
  const own = rows.filter((row) => row.kind === kind);
  /** @type {import("../ui/table.js").Columns<Api.UsageRow>} */
  const columns = [["Name", ({ name }) => (name.startsWith("(") ? muted(name) : linkTo(name))]];
  for (const [name, [label, format]] of Object.entries(figures)) {
    if (own.some((row) => row.figures[name])) {
      columns.push([label, (row) => (row.figures[name] ? format(row.figures[name] ?? 0) : muted("none")), "number"]);
    }
  }
  return table(own, columns, `No ${kind} has used anything yet.`);
}

/** @param {string | undefined} typed @param {number} scale @param {string} label */
function amountOf(typed, scale, label) {
  if (!typed?.trim()) return undefined;
  if (!/^\d+(\.\d+)?$/.test(typed.trim())) {
    throw new Problem(400, "invalid_request", `${label} must be a plain number, such as 500 or 2.5`);
  }
  return Math.ceil(Number(typed) * scale);
}

/** @param {View} view */
function setButton(view) {
  return dialogButton(view, "Set a quota", {
    title: "Set an account's quotas",
    body: () => [
      h("p", {}, "A field that is left empty keeps its quota. 0 allows nothing."),
      field("Account", input({ name: "account", required: true })),
      field("Actions a second", input({ name: "rate", inputmode: "numeric" })),
      field("May store, in MiB", input({ name: "stored", inputmode: "decimal" })),
    ],
    async act({ account, rate, stored }) {
      const { status } = await send("PATCH", path`/v1/quotas/${asName(account) ?? ""}`,
        { rate: amountOf(rate, 1, "the rate"), stored_bytes: amountOf(stored, 2 ** 20, "the size") });
      return status === "pending" ? "The change is stored, and still waiting." : "The quota is set.";
    },
  });
}

/** @param {View} view @param {boolean} isAdmin @returns {import("../ui/table.js").Columns<Api.Quota>} */
const quotaColumns = (view, isAdmin) => [
  ["Account", (quota) => accountLink(quota.account)],
  ["Actions a second", (quota) => count(quota.rate), "number"],
  ["Stored", (quota) => size(quota.used_bytes), "number"],
  ["May store", (quota) => size(quota.stored_bytes), "number"],
  ["", (quota) => isAdmin && actionButton(view, "Reset", async () => {
    await send("DELETE", path`/v1/quotas/${quota.account}`);
    return "The account has the default quotas again.";
  }), "number"],
];

/** @param {View} view */
export function usage(view) {
  if (!view.me.roles.includes("admin")) {
    const load = () => get(path`/v1/quotas/${view.me.account}`);
    return page({ title: "Usage", about: "Your quotas. Admins see every account's use here." },
      card("", region(view, load, (quota) => table([quota], quotaColumns(view, false), ""), true)));
  }
  const about = "The ten largest users of each thing. Totals run from each service's start.";
  return page({ title: "Usage", about, tools: setButton(view) },
    region(view, loadUsage, (rows) => [
      card("Accounts", usageTable(rows, "account", accountLink)),
      card("Contracts", usageTable(rows, "contract", contractLink)),
    ], true),
    card("Quotas", list(view, "/v1/quotas", {}, quotaColumns(view, true), "Every account has the default quotas.")));
}
