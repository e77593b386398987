// The ledger at a glance.
import { Activity, spanMs } from "../lib/activity.js";
import { get, now } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { count, counted, duration, roughly } from "../lib/format.js";
import { either, repeat } from "../lib/wait.js";
import { Chart } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { badge, blockLink, card, columns, failure, link, page, tile } from "../ui/parts.js";
import { liveMs, region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { breakers, validators } from "./health.js";
import { briefReceiptColumns } from "./transactions.js";

const recentMs = 10_000;
const redrawMs = 500;
// The most history that the charts start with.
const maxReplayedBlocks = 1000;
const maxReplayedTransactions = 50_000;

/** @typedef {ReturnType<Activity["report"]>["points"][number]} Point */

/** Where to read the feed from, and the time from which that misses no block. */
async function findStart() {
  /** @type {[Api.Page<Api.Header>, Api.FeedStatus]} */
  const [{ items }, feed] = await Promise.all([
    get("/v1/blocks", { limit: maxReplayedBlocks }),
    get("/v1/events/status"),
  ]);
  const wantedMs = now() - spanMs;
  const before = items.find((block, i) =>
    Date.parse(block.block_time) < wantedMs || block.block_num < feed.oldest_block ||
    items[0].size - block.first > maxReplayedTransactions || i === maxReplayedBlocks - 1);
  return before
    ? { block: before.block_num + 1, sinceMs: Date.parse(before.block_time) }
    : { block: 1, sinceMs: wantedMs };
}

/**
 * Keeps the last minutes' activity while the tab is in sight.
 * @param {AbortSignal} signal @param {(activity: Activity) => void} draw @param {(state: unknown) => void} onState
 */
async function watch(signal, draw, onState) {
  const start = await findStart();
  const activity = new Activity(start.sinceMs);
  const watching = new AbortController();
  // Coming back to a hidden tab starts afresh, where the cursor would replay all that was missed.
  document.addEventListener("visibilitychange", () => watching.abort(), { signal: watching.signal });
  const running = either(signal, watching.signal);
  let live = false;
  // Without the feed the charts stand still: zero would be a claim.
  repeat(redrawMs, running, () => live && draw(activity));
  await new Feed({ type: "AcceptBlock", from_block: start.block },
    (data) => activity.add(JSON.parse(data)),
    (state) => {
      live = state === "live";
      onState(state);
    }).run(running);
  watching.abort();
}

/** @param {View} view @returns {Record<string, Chart<Point>>} */
function charts(view) {
  return {
    Throughput: new Chart(view, "Transactions a second", roughly, [
      { name: "Transactions a second", colour: "first", shape: "area", value: (point) => point.transactions },
      { name: "Failed", colour: "bad", shape: "line", value: (point) => point.refused },
    ]),
    Latency: new Chart(view, "Execution time", (ms) => (ms ? duration(ms) : "0"), [
      { name: "Median run", colour: "first", shape: "line", value: (point) => point.median },
      { name: "p99", colour: "second", shape: "line", value: (point) => point.p99 },
    ]),
    Blocks: new Chart(view, "Blocks a second", roughly, [
      { name: "Blocks a second", colour: "first", shape: "bars", value: (point) => point.blocks },
    ]),
  };
}

/** @param {ReturnType<Activity["report"]>["recent"]} recent */
function activityTiles(recent) {
  return [
    tile("Throughput", recent ? `${roughly(recent.transactions)} /s` : "–", "transactions, last 10 s"),
    tile("Latency", recent?.median == null ? "–" : duration(recent.median),
      recent?.p99 == null ? "no recent calls" : `median; p99 ${duration(recent.p99)}`),
  ];
}

/** @param {Api.Ledger} ledger */
function ledgerTiles({ head, irreversible }) {
  const behind = head.block_num - irreversible;
  return h("div", { class: "tiles" },
    tile("Head block", blockLink(head.block_num), counted(head.size, "transaction")),
    tile("Irreversible", count(irreversible),
      behind > 0 ? `${counted(behind, "block")} behind the head` : "level with the head"));
}

/** @param {Api.FeedStatus} feed */
const feedTile = (feed) =>
  tile("Feed lag", counted(feed.lag_blocks, "block"), `holds ${count(feed.oldest_block)} to ${count(feed.head_block)}`);

/** @param {View} view */
export function overview(view) {
  const status = h("span", { role: "status" }, badge("connecting"));
  const trouble = h("div");
  const tiles = h("div", { class: "tiles" }, activityTiles(null));
  const plots = charts(view);

  /** @param {Activity} activity */
  function draw(activity) {
    const { points, recent, toMs } = activity.report(now(), recentMs);
    patch(tiles, activityTiles(recent));
    for (const chart of Object.values(plots)) chart.update(points, toMs - spanMs, toMs);
  }
  /** @param {unknown} state */
  function showState(state) {
    patch(status, badge(typeof state === "string" ? state : "offline"));
    patch(trouble, typeof state !== "string" && failure(state));
  }
  repeat(liveMs, view.signal, () => watch(view.signal, draw, showState).catch(showState));

  return page({ title: "Overview", tools: status },
    trouble,
    h("div", { class: "summary" }, tiles,
      region(view, () => get("/v1/ledger"), ledgerTiles, true),
      region(view, () => get("/v1/events/status"), feedTile, true)),
    h("div", { class: "charts" }, Object.entries(plots).map(([name, chart]) => card(name, chart.element))),
    columns(
      card(["Latest transactions", link("/transactions", "All")],
        region(view, () => get("/v1/transactions", { limit: 6 }),
          ({ items }) => table(items, briefReceiptColumns, "No transactions yet."), true)),
      h("div", { class: "stack" }, breakers(view), validators(view))));
}
