// One follow: its equity beside the leader's, its positions and its journal.
import { get, path, send } from "../lib/api.js";
import { amount, count, duration, roughly, words } from "../lib/format.js";
import { Chart } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { actionButton, dialogButton } from "../ui/form.js";
import {
  accountLink, ago, badge, card, code, columns, empty, facts, link, muted, notice, page, tile, transactionLink,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, table } from "../ui/table.js";
import { gain } from "./follows.js";

const chartPoints = 240;

/** @typedef {{time: number, sample: Api.EquitySample, follower: number | null, leader: number | null}} Point */

/**
 * Floats only place the lines. The legend shows the exact amounts.
 * @param {Api.EquitySample[]} samples @returns {Point[]}
 */
function changesInPercent(samples) {
  /** @param {"equity" | "leader_equity"} name */
  const changes = (name) => {
    const base = Number(samples.find((sample) => Number(sample[name]) > 0)?.[name]);
    return samples.map((sample) => (base ? (Number(sample[name]) / base - 1) * 100 : null));
  };
  const [follower, leader] = [changes("equity"), changes("leader_equity")];
  return samples.map((sample, i) => ({
    time: Date.parse(sample.time), sample, follower: follower[i], leader: leader[i],
  }));
}

/** @param {View} view @param {string} url */
function equity(view, url) {
  /** @type {Chart<Point>} */
  const chart = new Chart(view, "Change in equity", (percent) => `${roughly(percent)}%`, [
    {
      name: "Follower", colour: "first", shape: "line", value: (point) => point.follower,
      text: (point) => amount(point.sample.equity),
    },
    {
      name: "Leader", colour: "second", shape: "line", value: (point) => point.leader,
      text: (point) => amount(point.sample.leader_equity),
    },
  ]);
  chart.element.hidden = true;
  /** @param {Api.Page<Api.EquitySample>} page */
  function draw({ items }) {
    // Paper equity and live equity are not one line.
    const points = changesInPercent(items.filter((sample) => sample.mode === items[items.length - 1].mode));
    chart.element.hidden = points.length < 2;
    if (chart.element.hidden) return empty("The chart begins once equity has been noted twice.");
    chart.update(points, points[0].time, points[points.length - 1].time);
  }
  return card(["Equity", h("small", { class: "muted" }, "change since the first sample")],
    region(view, () => get(`${url}/equity`, { limit: chartPoints }), draw, true),
    chart.element);
}

/** @param {View} view @param {string} url @param {Api.Follow} shown */
function controls(view, url, { state, positions, flattening }) {
  const verb = state === "paused" ? "resume" : "pause";
  return h("div", { class: "tools" },
    state !== "stopped" && actionButton(view, state === "paused" ? "Resume" : "Pause",
      async () => `The follow is ${(await send("POST", `${url}/${verb}`)).state}.`),
    flattening ? badge("flattening") : dialogButton(view, "Flatten", {
      title: "Close every position?",
      danger: true,
      body: () => [
        h("p", {}, positions.length
          ? `This sends orders to close ${positions.map((position) => position.market).join(", ")}.`
          : "The follow holds nothing at the moment."),
        state === "active" &&
          h("p", {}, "It stays active and copies the leader's next entry. Pause it first to stay flat."),
      ],
      act: () => send("POST", `${url}/flatten`).then(() => "Closing. The journal will show each outcome."),
    }));
}

/** @param {View} view @param {string} url @param {Api.Follow} shown */
function standing(view, url, shown) {
  const { totals, quote } = shown;
  return [
    h("div", { class: "page-head" },
      h("div", { class: "tools" }, badge(shown.state),
        h("span", {}, h("b", {}, shown.follower || shown.owner), " follows ",
          shown.venue === "ledger" ? accountLink(shown.leader) : code(shown.leader),
          muted(` on ${shown.venue}, ${shown.mode}`))),
      controls(view, url, shown)),
    h("div", { class: "stack" },
      shown.alerts.map((alert) => notice("warn", h("span", {}, code(alert.code), " ", alert.detail)))),
    h("div", { class: "tiles" },
      tile("Net profit", gain(cents(totals.net_profit)), exactly(totals.net_profit, quote)),
      tile("Copied", count(totals.copied + totals.partial),
        `${count(totals.skipped)} skipped, ${count(totals.rejected)} rejected`),
      tile("Slippage", amount(cents(totals.slippage)), exactly(totals.slippage, quote)),
      tile("Mean lag", totals.copied + totals.partial ? duration(totals.mean_lag_ms) : "–",
        `polls every ${shown.poll_interval}`)),
  ];
}

/**
 * Cuts a headline figure short, unless that would leave nothing of it.
 * @param {string} decimal
 */
const cents = (decimal) => (/^-?0\.00/.test(decimal) ? decimal : decimal.replace(/(\.\d\d)\d+/, "$1"));

/** @param {string} decimal @param {string} quote */
const exactly = (decimal, quote) => (cents(decimal) === decimal ? quote : `${amount(decimal)} ${quote}`);

/**
 * A quotient has many places. All are shown, the later ones faintly.
 * @param {string} decimal
 */
function fine(decimal) {
  const [, start, rest] = amount(decimal).match(/^(.*\.\d{4})(\d{3,})$/) ?? [null, amount(decimal)];
  return [start, rest && h("small", { class: "muted" }, rest)];
}

/** @type {import("../ui/table.js").Columns<Api.Position>} */
const positionColumns = [
  ["Market", (position) => [position.market, position.held && [" ", badge("held")]]],
  ["Size", (position) => amount(position.size), "number"],
  ["Target", (position) => fine(position.target), "number"],
  ["Entry", (position) => fine(position.entry_price), "number"],
  ["Mark", (position) => amount(position.mark_price), "number"],
  ["Unrealised", (position) => gain(position.unrealized_profit), "number"],
  ["Carry", (position) => fine(position.carry), "number"],
  ["Drift", (position) => fine(position.drift), "number"],
];

/** @param {Api.Follow} shown */
function holdings(shown) {
  const { totals } = shown;
  /** @param {string} decimal */
  const limit = (decimal) => /[1-9]/.test(decimal ?? "") && `${amount(decimal)} ${shown.quote}`;
  const compared = [
    ["Volume", amount(totals.volume), amount(totals.leader_volume)],
    ["Realised profit", gain(totals.profit), gain(totals.leader_profit)],
    ["Fees", amount(totals.fees), amount(totals.leader_fees)],
    ["Funding", amount(totals.funding), muted("–")],
  ];
  return [
    card("Positions", table(shown.positions, positionColumns, "It holds nothing.")),
    columns(
      card("Beside the leader", table(compared, [
        [`In ${shown.quote}`, (row) => row[0]],
        ["Follower", (row) => row[1], "number"],
        ["Leader", (row) => row[2], "number"],
      ], "")),
      card("Settings", facts({
        Multiplier: shown.multiplier,
        "Fixed amount": limit(shown.fixed_amount),
        Tolerance: [
          `${shown.tolerance_bps} bps`,
          Number(shown.exit_tolerance_bps) > 0 && `, ${shown.exit_tolerance_bps} for exits`,
        ],
        "Oldest entry": shown.max_entry_age,
        "Order cap": limit(shown.max_order_value),
        "Position cap": limit(shown.max_position_value),
        "Cap by the leader's size": Number(shown.max_leader_ratio) > 0 && `${shown.max_leader_ratio} times`,
        "Exit at market after": shown.exit_after !== "0s" && shown.exit_after,
        "Stop-loss": Number(shown.stop_loss_bps) > 0 && `${shown.stop_loss_bps} bps`,
        "Open positions": shown.join_open && "joined",
        "Alerts go to": shown.webhook &&
          [shown.webhook.host, shown.webhook.last_error && muted(` (${shown.webhook.last_error})`)],
        "Daily loss stop": limit(shown.max_daily_loss),
        Markets: [
          shown.markets?.join(", ") || "all",
          !!shown.excluded_markets?.length && ` but ${shown.excluded_markets.join(", ")}`,
          shown.reduce_only && ", exits only",
        ],
      }))),
  ];
}

/** @param {string} size @param {string} price */
const trade = (size, price) => (/[1-9]/.test(size) ? [amount(size), muted(" at "), fine(price)] : muted("–"));

/** @param {View} view @param {string} url @param {string} venue */
function journal(view, url, venue) {
  /** @type {import("../ui/table.js").Columns<Api.JournalRecord>} */
  const journalColumns = [
    ["Time", (record) => ago(record.time)],
    ["Trade", (record) => `${record.side} ${record.market}`],
    ["Decision", (record) => badge(record.decision)],
    ["Reason", (record) =>
      [words(record.reason), record.detail && h("div", { class: "muted" }, h("small", {}, record.detail))], "wide"],
    ["Leader", (record) => trade(record.leader_size, record.leader_price), "number"],
    ["Follower", (record) => trade(record.size, record.price), "number"],
    ["Slippage", (record) =>
      /[1-9]/.test(record.size) && record.decision !== "booked" && `${record.slippage_bps} bps`, "number"],
    ["Source", (record) => record.hash && (venue === "ledger"
      ? transactionLink(record.hash)
      : h("code", { title: record.hash }, record.hash.slice(0, 12)))],
  ];
  return card("Journal", list(view, `${url}/journal`, { order: "desc" }, journalColumns,
    "The leader has not traded since the follow began."));
}

/** @param {View} view @param {string} id */
export function follow(view, id) {
  const url = path`/v1/follows/${id}`;
  const load = () => get(url);
  return page({ title: `Follow ${id}`, trail: link("/follows", "Copier") }, region(view, load, ({ venue }) => [
    region(view, load, (shown) => standing(view, url, shown), true),
    // Later pages of the journal stand alone.
    !view.query.cursor && [equity(view, url), region(view, load, holdings, true)],
    journal(view, url, venue),
  ]));
}
