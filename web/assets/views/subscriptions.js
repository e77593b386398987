// Durable deliveries of the feed.
import { path, send } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { actionButton, asName, dialogButton, field, input } from "../ui/form.js";
import { accountLink, badge, card, code, muted, page } from "../ui/parts.js";
import { list } from "../ui/table.js";
import { value } from "../ui/value.js";

/** @param {string} typed */
const names = (typed) => typed.split(/[\s,]+/).filter(Boolean);

/** @param {boolean} required */
const blockField = (required) =>
  field("From block", input({ name: "from_block", type: "number", min: 1, required, placeholder: !required && "now" }));

/** @param {View} view */
function createButton(view) {
  return dialogButton(view, "Add webhook", {
    title: "Deliver the feed to a webhook",
    body: () => [
      field("Name", input({ name: "name", required: true })),
      field("URL", input({ name: "url", type: "url", required: true, placeholder: "https://" })),
      field("Contracts", input({ name: "contract", placeholder: "all" })),
      field("Events", input({ name: "event", placeholder: "all" })),
      blockField(false),
    ],
    async act({ name, url, contract, event, from_block }) {
      const { secret } = await send("POST", "/v1/subscriptions", {
        name: asName(name), sink: { type: "webhook", url },
        filter: { contract: names(contract.toLowerCase()), event: names(event) },
        from_block: Number(from_block) || undefined,
      });
      if (!secret) return "It is made, but the answer with its secret was lost. Delete it, and add it again.";
      return h("div", { class: "stack" },
        h("p", {}, "This secret signs its requests. Copy it now: it is shown only once."),
        h("pre", { class: "secret" }, secret));
    },
  });
}

/** @param {View} view @param {Api.Subscription} subscription */
function controls(view, { name, paused }) {
  const url = path`/v1/subscriptions/${name}`;
  return h("div", { class: "tools" },
    actionButton(view, paused ? "Resume" : "Pause",
      () => send("POST", `${url}/${paused ? "resume" : "pause"}`)
        .then(() => `${name} is ${paused ? "resumed" : "paused"}.`)),
    dialogButton(view, "Rewind", {
      title: `Rewind ${name}`,
      body: () => [
        h("p", {}, "Delivery goes on from this block. An earlier one repeats messages, and a later one skips them."),
        blockField(true),
      ],
      act: ({ from_block }) => send("POST", `${url}/rewind`, { from_block: Number(from_block) })
        .then(() => `${name} goes on from block ${from_block}.`),
    }),
    dialogButton(view, "Delete", {
      title: `Delete ${name}?`,
      danger: true,
      body: () => "Delivery ends, and its cursor is lost.",
      act: () => send("DELETE", url).then(() => `${name} is deleted.`),
    }));
}

/** @param {View} view */
export function subscriptions(view) {
  /** @type {import("../ui/table.js").Columns<Api.Subscription>} */
  const columns = [
    ["Name", ({ name, owner }) => [h("b", {}, name), h("div", { class: "muted" }, "of ", accountLink(owner))]],
    ["State", ({ state, failures, last_error }) => [
      badge(state),
      last_error && h("div", { class: "muted" }, `${counted(failures, "failure")}: ${last_error}`),
    ], "wide"],
    ["Sink", ({ sink, stream }) => [sink.type, " ", code(sink.url ?? stream)], "wide"],
    ["Filter", ({ filter }) => (Object.keys(filter).length ? value(filter) : muted("everything")), "wide"],
    ["Lag", ({ lag_blocks }) => counted(lag_blocks, "block"), "number"],
    ["", (subscription) => controls(view, subscription), "number"],
  ];
  return page({
    title: "Subscriptions",
    about: "The feed, delivered to webhooks, NATS and files from a stored cursor.",
    tools: createButton(view),
  }, card("", list(view, "/v1/subscriptions", {}, columns, "No subscriptions yet.")));
}
