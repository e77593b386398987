import { readCollection, Selection } from "./collections.js";
import { Config, Connection, pathOf } from "./connection.js";
import { LedgerError } from "./errors.js";
import { FeedOptions, readFeed } from "./feed.js";
import { stringifyJSON } from "./json.js";
import { checkOptions } from "./options.js";
import type { Proof } from "./proof.js";
import { send, SendOptions, withArgs } from "./send.js";
import type { Action, Emitted, Item, Message, Outcome, Receipt } from "./types.js";

/** An application's use of a ledger as one account. */
export class Client {
  readonly #connection: Connection;

  constructor(config: Config) {
    this.#connection = new Connection(config);
  }

  /**
   * Has actions take effect together, at most once, and resolves when they have. It rides out outages and overload,
   * and waits while the transaction is pending. After any error but OutcomeUnknown they have had no effect.
   */
  send<Result = unknown>(actions: Action[], options: SendOptions = {}): Promise<Receipt<Result>> {
    return send(this.#connection, actions, options) as Promise<Receipt<Result>>;
  }

  /** Is send for one action. */
  call<Result = unknown>(
    contract: string, action: string, args?: unknown, options?: SendOptions,
  ): Promise<Receipt<Result>> {
    return this.send([{ contract, action, args }], options);
  }

  /** Gives the receipt that actions would get now. Nothing is stored. */
  async dryRun(actions: Action[]): Promise<Outcome> {
    const body = stringifyJSON({ actions: withArgs(actions) });
    return await this.#connection.read("POST", "/v1/dry-runs", body) as Outcome;
  }

  /** Runs a read-only action. */
  async query<Result = unknown>(contract: string, action: string, args: unknown = {}): Promise<Result> {
    const answer = await this.#connection.read("POST", pathOf("queries", contract, action), stringifyJSON(args));
    return (answer as { result: Result }).result;
  }

  /** Gives a key's value, or undefined if it has none that the account may see. */
  async state<Value = unknown>(contract: string, key: string): Promise<Value | undefined> {
    try {
      return (await this.#connection.read("GET", pathOf("state", contract, key)) as Item<Value>).value;
    } catch (error) {
      if (error instanceof LedgerError && error.code === "unknown_key") return undefined;
      throw error;
    }
  }

  /** Yields all items that a selection picks, page by page. With select they are flat rows. */
  collection<Row = Item>(contract: string, name: string, selection: Selection = {}): AsyncIterableIterator<Row> {
    return readCollection(this.#connection, contract, name, selection) as AsyncIterableIterator<Row>;
  }

  /** Yields each message once, in order, and rides out outages of any length. */
  feed(options: FeedOptions = {}): AsyncIterableIterator<Message> {
    return readFeed(this.#connection, options);
  }

  /** Is feed for the events of one name that one contract emitted. Erased events are left out. */
  async *events<Args = unknown>(
    contract: string, name: string, options: FeedOptions = {},
  ): AsyncIterableIterator<Emitted<Args>> {
    for await (const message of this.feed({ ...options, types: ["ApplyTrx"], contracts: [contract], events: [name] })) {
      const all = (message.actions ?? []).flatMap(({ events, erased }) =>
        events.filter((event) => !erased || event.args !== null));
      yield { events: all.filter((e) => e.code === contract && e.event === name).map((e) => e.args as Args), message };
    }
  }

  /** Fetches a transaction's proof. reveal names sealed parts to show, such as "args" or "event:paid". */
  async proof(id: string, options: { reveal?: string[]; irreversible?: boolean } = {}): Promise<Proof> {
    checkOptions(options, "reveal", "irreversible");
    const query = new URLSearchParams();
    if (options.reveal?.length) query.set("reveal", options.reveal.join());
    if (options.irreversible) query.set("irreversible", "true");
    return await this.#connection.read("GET", `${pathOf("transactions", id, "proof")}?${query}`) as Proof;
  }

  /** Calls any route once. */
  async request<Answer = unknown>(method: string, path: string, body?: unknown): Promise<Answer> {
    const encoded = body === undefined ? undefined : stringifyJSON(body);
    return await this.#connection.request(method.toUpperCase(), path, { body: encoded }) as Answer;
  }
}
