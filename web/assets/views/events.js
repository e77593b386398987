// The live tail of the feed.
import { Feed } from "../lib/feed.js";
import { clock, count, counted } from "../lib/format.js";
import { parse } from "../lib/json.js";
import { either, repeat } from "../lib/wait.js";
import { seenBy } from "../ui/audience.js";
import { h, patch } from "../ui/dom.js";
import { asName, filters } from "../ui/form.js";
import {
  accountLink, badge, blockLink, card, code, empty, facts, failure, muted, page, transactionLink,
} from "../ui/parts.js";
import { jsonBlock, value } from "../ui/value.js";

const maxMessages = 200;
const maxEventsShown = 3;
const redrawMs = 250;
const everyType = "AcceptTrx,ApplyTrx,AcceptBlock,CommitBlock";
const types = {
  "": "ApplyTrx", AcceptTrx: "AcceptTrx", AcceptBlock: "AcceptBlock", CommitBlock: "CommitBlock", [everyType]: "all",
};

/** @param {Api.Message} message */
function gist({ actions, except, sender, status, trxs, block_num, sealed }) {
  if (!actions) {
    return h("span", {}, `block ${count(block_num)}`, trxs && muted(`, ${counted(trxs.length, "transaction")}`));
  }
  const events = actions.flatMap((action) => action.events);
  return h("span", {},
    actions[0] && h("b", {}, `${actions[0].code} · ${actions[0].action}`), muted(` by ${sender} `),
    sealed && [badge("sealed"), " "],
    except && [badge(status ?? ""), " ", code(except.code)],
    events.slice(0, maxEventsShown).map((event) =>
      h("span", { class: "event" }, muted(event.event), " ", event.audience && [seenBy(event.audience), " "],
        h("code", {}, JSON.stringify(event.args)))),
    events.length > maxEventsShown &&
      h("small", { class: "event muted" }, `and ${counted(events.length - maxEventsShown, "more event")}`));
}

/** @param {Api.Message} message */
function whole(message) {
  return [
    facts({
      Transaction: message.msg_type.endsWith("Trx") && transactionLink(message.id),
      Block: blockLink(message.block_num),
      Sender: message.sender && accountLink(message.sender),
      Refusal: message.except && value(message.except),
    }),
    jsonBlock(message),
  ];
}

/** @param {string} data @param {() => void} onOpen */
function row(data, onOpen) {
  /** @type {Api.Message} */
  const message = parse(data);
  const body = h("div");
  const ontoggle = () => {
    patch(body, whole(message));
    onOpen();
  };
  return h("li", {}, h("details", { ontoggle },
    h("summary", {}, h("time", { datetime: message.block_time }, clock(Date.parse(message.block_time))),
      badge(message.msg_type), gist(message)), body));
}

/** @param {View["query"]} query */
function feedQuery({ type, contract, action, event, account, arg, from_block, irreversible }) {
  return {
    type: type || "ApplyTrx", contract: asName(contract), action: action?.trim(), event: event?.trim(),
    account: asName(account), arg: arg?.trim(), from_block: from_block?.replace(/[\s,]/g, ""), irreversible,
  };
}

/** @param {View} view */
export function events(view) {
  const status = h("span", { role: "status" });
  const toggle = h("button", { onclick: () => (reading.signal.aborted ? resume() : pause()) });
  const note = h("div");
  const rows = h("ol", { class: "tail" });
  let reading = new AbortController();
  let received = 0;
  /**
   * Not yet shown, oldest first. Only those that will be are parsed.
   * @type {string[]}
   */
  let fresh = [];

  const feed = new Feed(feedQuery(view.query), (data) => {
    if (fresh.push(data) > 2 * maxMessages) fresh = fresh.slice(-maxMessages);
    // History would rush by, so it comes a screenful at a time.
    received++;
    if (received === maxMessages && view.query.from_block) pause();
  }, (state) => {
    patch(status, badge(typeof state === "string" ? state : "offline"));
    patch(note, typeof state === "string"
      ? rows.childElementCount === 0 && empty("Waiting for a message that passes the filters.")
      : failure(state));
  });

  function pause() {
    reading.abort();
    patch(toggle, "Resume");
    patch(status, badge("paused"));
  }
  function resume() {
    reading = new AbortController();
    received = 0;
    patch(toggle, "Pause");
    feed.run(either(view.signal, reading.signal));
  }

  resume();
  repeat(redrawMs, view.signal, () => {
    if (fresh.length === 0) return;
    note.querySelector(".empty")?.remove();
    // Opening a message pauses the tail, which would carry it away.
    rows.prepend(...fresh.splice(0).slice(-maxMessages).reverse().map((data) => row(data, pause)));
    while (rows.childElementCount > maxMessages) rows.lastElementChild?.remove();
  });

  return page({
    title: "Events",
    about: `The newest ${maxMessages} messages of the feed. Resuming goes on where it paused.`,
    tools: [status, toggle],
  }, card("",
    filters(view, [
      ["type", "Type", types], ["contract", "Contract"], ["action", "Action"], ["event", "Event"],
      ["account", "Account"], ["arg", "Event arg", "name:value"], ["from_block", "From block", "now"],
      ["irreversible", "Blocks", { "": "all", true: "irreversible" }],
    ]),
    note, rows));
}
