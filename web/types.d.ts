// The types that the modules share. Those in Api are the parts of api/openapi.yaml that the views read.

/** What an element can hold. */
type Child = Node | string | number | false | null | undefined | void | Child[];

/** A URL's parameters. */
type Query = Record<string, string | string[] | number | null | undefined>;

/** One showing of a view. Its signal ends when the view is left. */
interface View { path: string; query: Record<string, string>; me: Api.Identity; signal: AbortSignal }

declare namespace Api {
  interface Page<Item> { items: Item[]; next: string | null; block_num?: number }
  interface Identity { account: string; roles: string[]; read_only: boolean; controls?: string[] }
  interface Login {
    name: string; label: string; issuer: string; client_id: string; scope: string;
    authorization_endpoint?: string; token_endpoint?: string;
  }
  interface Account {
    name: string; roles: string[]; keys: Key[]; block_num: number; organisation?: string; organisation_roles?: string[];
    control?: { threshold: number; accounts: string[] }; controls?: string[];
  }
  interface Key {
    id: string; type: string; read_only: boolean; oidc?: { issuer: string; subject: string }; expires?: string;
    scope?: string[];
  }
  interface Organisation {
    name: string; admins: string[]; member_count: number; self_governed: boolean; block_num: number;
  }
  interface Member { name: string; grants?: { role: string; until?: string }[] }
  interface Call { contract: string; action: string; args: unknown }
  interface Proposal {
    id: string; account: string; proposer: string; status: string; threshold: number; approvers: string[];
    approvals: { account: string; time: string; signed: boolean; counts: boolean }[]; calls: string[];
    description?: string; private?: boolean; actions?: Call[]; created: string; expires: string; closed_by?: string;
  }
  interface Group { name: string; owners: string[]; members: string[]; block_num: number }
  interface GroupItem { hash: string; sender: string; time: string; erased: boolean; block_num: number }

  /** Who can see a sealed part, beside auditors. A public one has none. */
  type Audience = string[] | undefined;

  interface Ledger {
    id: string; head: Header; irreversible: number; executor_keys: { public_key: string; from_block?: number }[];
    validators: { name: string; public_key: string }[];
  }
  interface Validators extends Page<Validator> { quorum: number; finality: number; warnings: string[] }
  interface Validator { name: string; present: boolean; seen_at?: string; cosigned_block: number }
  interface Header {
    id: string; block_num: number; previous: string; block_time: string; first: number; size: number; root: string;
  }
  interface Block extends Header { checkpoint: string; transactions: Entry[]; votes?: Vote[] }
  interface Entry { receipt: Receipt; parts?: { kind?: string; contract: string; name: string; value?: unknown }[] }
  interface Vote { v: number; block_num: number; results: string; signatures: Record<string, string> }
  interface Proof { leaf: string; index: number; path: string[]; checkpoint: string; parts?: RevealedPart[] }
  interface RevealedPart {
    kind?: string; audience?: string[]; action?: number; index?: number; contract?: string; name?: string;
    salt?: string; value?: string; digest?: string; hash?: string;
  }

  interface Receipt {
    id: string; status: "executed" | "failed" | "aborted"; transaction_type: number;
    block_num: number; position: number;
    sender: string; auth: string; time: string; actions: Trace[]; writes: Write[]; result?: unknown;
    error?: Refusal; size_bytes: number; cpu_us: number; seed: string; sealed?: string; sealed_by?: string[];
  }
  interface Refusal {
    code: string; message: string; contract?: string; http_status?: number; facts?: object; audience?: Audience;
  }
  interface Trace {
    receiver: string; code: string; action: string; sender: string; version: number; depth: number;
    args: unknown; result?: unknown; events: { event: string; args: unknown; audience?: Audience }[];
    private?: boolean; audience?: Audience; result_audience?: Audience; erased?: boolean;
  }
  interface Write { contract: string; key: string; value: unknown; audience?: Audience; erased?: boolean }
  interface Pending {
    id: string; status: "pending"; reason: string; detail?: string; sender?: string; contract?: string;
    attempts?: number; accepted_at?: string;
  }
  interface Breaker {
    contract: string; state: string; failures: number; waiting: number; retry_at?: string; last_failure?: string;
  }
  interface StateItem { key: string; value: unknown; block_num: number; audience?: Audience; erased?: boolean }
  interface Change {
    value: unknown; block_num: number; block_time: string; id: string; audience?: Audience; erased?: boolean;
  }
  interface Scheduled {
    contract: string; name: string; at: string; origin: string; action: Call; status: string; hold?: Hold;
    audience?: Audience;
  }
  interface Hold { reason: string; detail: string; retry_at?: string }

  interface Collection {
    contract: string; name: string; prefix: string; fields: Field[]; table: string; ready: boolean;
  }
  interface Field { name: string; type: string }
  interface Progress { tasks: Task[]; held?: Hold; finished: Task[] }
  interface Task {
    kind: string; action?: string; collection?: string; index?: string[]; steps?: number; records?: number;
    misfits?: number; started_at?: string;
  }

  interface Contract {
    name: string; owner: string; version: number; image: string; image_hash: string; abi_hash: string;
    protocol_version: number; protocol?: string; scratch?: boolean; system_token?: string;
    policy: string; validators: string[]; signed_only: boolean; disabled: boolean; block_num: number;
    disabled_by?: string; disabled_reason?: string; offered_to?: string; sealed_validators?: string[];
    time?: string; transaction_id?: string; warnings?: string[];
    abi: {
      description?: string; actions?: Record<string, Action>; events?: Record<string, unknown>;
      collections?: Record<string, unknown>; fabric?: Chaincode;
    };
  }
  interface Chaincode {
    channel: string; chaincode: string; init_required?: boolean; endorsement_policy?: string; unendorsed?: boolean;
    private_collections?: { name: string; members: string[] }[];
  }
  interface Action { description?: string; query?: boolean; migration?: boolean; args?: unknown }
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
    actions?: Trace[]; except?: { code: string }; trxs?: unknown[]; sealed?: boolean;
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
