import { Connection, isTemporary, pause, POLL_WAIT } from "./connection.js";
import { checkOptions } from "./options.js";
import type { Message } from "./types.js";

/** Says which messages to read. With no cursor and no fromBlock they start at the oldest block that is kept. */
export interface FeedOptions {
  /** That of the last message that was handled. It overrides fromBlock. */
  cursor?: string;
  fromBlock?: number;
  types?: Message["msg_type"][];
  contracts?: string[];
  actions?: string[];
  events?: string[];
  accounts?: string[];
  /** An event must have all of these. */
  args?: Record<string, string>;
  irreversible?: boolean;
  writes?: boolean;
  /** Ends the feed, without an error. */
  signal?: AbortSignal;
}

export async function* readFeed(connection: Connection, options: FeedOptions): AsyncIterableIterator<Message> {
  checkOptions(options, "cursor", "fromBlock", "types", "contracts", "actions", "events", "accounts", "args",
    "irreversible", "writes", "signal");
  const query = queryOf(options), { signal } = options;
  for (let failures = 0; !signal?.aborted; ) {
    let page: { items: Message[]; cursor: string };
    try {
      page = await connection.request("GET", `/v1/events/messages?${query}`, { signal }) as typeof page;
    } catch (error) {
      if (!isTemporary(error)) throw error;
      await pause(++failures, error, signal);
      continue;
    }
    yield* page.items;
    query.set("cursor", page.cursor);
    failures = 0;
  }
}

function queryOf(options: FeedOptions): URLSearchParams {
  const query = new URLSearchParams({ limit: "1000", wait: POLL_WAIT });
  const parameters = {
    cursor: options.cursor, from_block: options.fromBlock, irreversible: options.irreversible, writes: options.writes,
    type: options.types, contract: options.contracts, action: options.actions, event: options.events,
    account: options.accounts, arg: Object.entries(options.args ?? {}).map((pair) => pair.join(":")),
  };
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values ?? []].flat()) query.append(name, String(value));
  }
  return query;
}
