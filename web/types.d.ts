// The types that the modules share. Those in Api are the parts of api/openapi.yaml that the views read.

/** What an element can hold. */
type Child = Node | string | number | false | null | undefined | void | Child[];

/** A URL's parameters. */
type Query = Record<string, string | number | null | undefined>;

/** One showing of a view. Its signal ends when the view is left. */
interface View { path: string; query: Record<string, string>; me: Api.Identity; signal: AbortSignal }

declare namespace Api {
  interface Page<Item> { items: Item[]; next: string | null }
  interface Identity { account: string; roles: string[]; read_only: boolean }
  interface Account {
    name: string; roles: string[]; keys: { id: string; type: string; read_only: boolean }[]; block_num: number;
  }

  interface Ledger {
    id: string; head: Header; irreversible: number; executor_key: string;
    validators: { name: string; public_key: string }[];
  }
  interface Validators extends Page<Validator> { quorum: number; finality: number; warnings: string[] }
  interface Validator { name: string; present: boolean; seen_at?: string; cosigned_block: number }
  interface Header {
    id: string; block_num: number; previous: string; block_time: string; first: number; size: number; root: string;
  }
  interface Block extends Header { checkpoint: string; transactions: { receipt: Receipt }[]; votes?: Vote[] }
  interface Vote { v: number; block_num: number; results: string; signatures: Record<string, string> }
  interface Proof { leaf: string; index: number; path: string[]; checkpoint: string }

  interface Receipt {
    id: string; status: "executed" | "failed" | "aborted"; transaction_type: number;
    block_num: number; position: number;
    sender: string; auth: string; time: string; actions: Trace[]; writes: Write[]; result?: unknown;
    error?: { code: string; message: string; contract?: string }; size_bytes: number; cpu_us: number;
  }
  interface Trace {
    receiver: string; code: string; action: string; sender: string; version: number; depth: number;
    args: unknown; result?: unknown; events: { event: string; args: unknown }[];
  }
  interface Write { contract: string; key: string; value: unknown }
  interface Pending {
    id: string; status: "pending"; reason: string; detail?: string; sender?: string; contract?: string;
    attempts?: number; accepted_at?: string;
  }
  interface Breaker {
    contract: string; state: string; failures: number; waiting: number; retry_at?: string; last_failure?: string;
  }
  interface StateItem { key: string; value: unknown; block_num: number }
  interface Change { value: unknown; block_num: number; block_time: string; id: string }

  interface Contract {
    name: string; owner: string; version: number; image: string; image_hash: string; abi_hash: string;
    protocol_version: number; protocol?: string; scratch?: boolean; system_token?: string;
    policy: string; validators: string[]; signed_only: boolean; disabled: boolean; block_num: number;
    disabled_by?: string; disabled_reason?: string;
    time?: string; transaction_id?: string; warnings?: string[];
    abi: { description?: string; actions?: Record<string, Action>; events?: Record<string, unknown> };
  }
  interface Action { description?: string; query?: boolean; args?: unknown }
  interface Schema {
    type?: string | string[]; description?: string; enum?: unknown[]; default?: unknown; pattern?: string;
    minLength?: number;
    required?: string[]; properties?: Record<string, unknown>; items?: unknown;
  }
  interface LogLine { time: string; stream: string; text: string }

  interface UsageRow { kind: string; name: string; figures: Record<string, number> }
  interface Quota { account: string; rate: number; stored_bytes: number; used_bytes: number }

  interface FeedStatus { oldest_block: number; head_block: number; lag_blocks: number }
  interface AcceptBlock { block_time: string; trxs: { status: string; cpu_usage_us: number }[] }
  interface Message {
    msg_type: string; id: string; block_num: number; block_time: string; sender?: string; status?: string;
    actions?: Trace[]; except?: { code: string }; trxs?: unknown[];
  }
  interface Subscription {
    name: string; owner: string; sink: { type: string; url?: string }; stream?: string; filter: object;
    paused: boolean; state: string; lag_blocks: number; failures: number; last_error?: string;
  }

  interface Lock {
    key: string; value: unknown; state: string; lock_value: unknown; owner: string; reassigned_by?: string;
    holder?: string; global_id?: string; locked_at?: string;
  }
  interface Coordination {
    id: string; requester: string; status: string; decision: string | null; timeout: string; participants: Leg[];
    created_at: string; finished_at?: string;
  }
  interface Leg {
    name: string; contract?: string; changes?: unknown; vote?: string; reason?: Cause; outcome?: string;
    attempts: number; error?: Cause; transaction?: string;
  }
  interface Cause { code: string; detail: string }

  interface Follow {
    id: string; owner: string; venue: string; leader: string; follower: string; quote: string; mode: string;
    state: string;
    created_at: string; flattening: boolean; poll_interval: string; positions: Position[]; alerts: Cause[];
    totals: Record<"copied" | "partial" | "skipped" | "rejected" | "mean_lag_ms", number> &
      Record<"volume" | "fees" | "funding" | "profit" | "net_profit" | "slippage" |
        "leader_volume" | "leader_fees" | "leader_profit", string>;
    multiplier: string; tolerance_bps: string; exit_tolerance_bps: string; max_entry_age: string;
    max_order_value: string;
    max_position_value: string; max_daily_loss: string; markets?: string[]; excluded_markets?: string[];
    reduce_only: boolean;
    max_leader_ratio: string; exit_after: string; stop_loss_bps: string; fixed_amount: string; join_open: boolean;
    webhook: { host: string; failures: number; last_error: string } | null;
  }
  interface Position {
    market: string; size: string; target: string; entry_price: string; mark_price: string; unrealized_profit: string;
    carry: string; drift: string; held: boolean;
  }
  interface JournalRecord {
    time: string; market: string; side: string; decision: string; reason: string; detail: string; hash: string;
    leader_size: string; leader_price: string; size: string; price: string; slippage_bps: string;
  }
  interface EquitySample { time: string; mode: string; equity: string; leader_equity: string }
}

// What browsers have, and this version of TypeScript does not know yet.
interface JSON {
  parse(text: string, reviver: (key: string, value: any, context: { source: string }) => unknown): any;
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): boolean;
}
