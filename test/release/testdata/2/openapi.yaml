# Code generated from api/spec by `make generate`. DO NOT EDIT.
openapi: 3.0.3
info:
  title: Indenture
  version: "1"
  description: |
    Smart contracts in any language, run as containers against a tamper-evident ledger.

    Bodies are JSON whatever their content type says. Numbers in args, values and results keep every
    digit. Times are RFC 3339 in UTC. Errors are RFC 9457 problem documents with a stable `code`.
    A parameter, member or body that a route does not take gets 400.
servers:
  - url: /
security:
  - key: []
components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: An API key, an OpenID Connect provider's token, or an access token signed with the account's private key, which sends no transaction.
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: The same request under the same key gets the first one's outcome. Kept for 24 hours.
      schema: {type: string, maxLength: 255}
    Wait:
      name: wait
      in: query
      description: How long to wait for the outcome before answering 202, such as `500ms` or `30s`. 10s by default; more than 60s counts as 60s.
      schema: {type: string}
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    AccountInPath: {name: name, in: path, required: true, schema: {type: string}, example: alice}
    DataKeyInPath: {name: key, in: path, required: true, schema: {type: string}, description: Percent-encoded., example: kyc}
    NameSearch:
      name: q
      in: query
      description: |
        Only names that hold this text, in any letter case. If it has under three letters, or the list's filters
        select over 1,000 records, a page looks at 1,000 names. It may then be short or empty although `next` is set.
      schema: {type: string}
    Prepare:
      name: prepare
      in: query
      description: |
        Change nothing, and answer with the claims of a transaction to check, sign and send to `/v1/transactions`.
        Once a ledger has validators, that is how roles, public keys and guarded contracts change.
      schema: {type: boolean}
    Irreversible:
      name: irreversible
      in: query
      description: Use the checkpoint of the newest irreversible block, in place of the newest of all.
      schema: {type: boolean}
    ContractInPath: {name: contract, in: path, required: true, schema: {type: string}, example: token}
    ActionInPath: {name: action, in: path, required: true, schema: {type: string}, example: transfer}
    PinnedVersion:
      name: version
      in: query
      description: Refuse unless the contract is at this version.
      schema: {type: integer, minimum: 1}
    Until:
      name: until
      in: query
      description: With `irreversible`, wait also until more than two thirds of the validators have cosigned the block.
      schema: {type: string, enum: [durable, irreversible], default: durable}
    ContractNameInPath: {name: name, in: path, required: true, schema: {type: string}, example: escrow}
    CoordinationInPath: {name: id, in: path, required: true, schema: {type: string}}
    FeedFromBlock: {name: from_block, in: query, description: Start with this block., schema: {type: integer, format: int64}, example: 1}
    FeedType:
      name: type
      in: query
      description: "Only these of AcceptTrx, ApplyTrx, AcceptBlock and CommitBlock. Every list may be repeated or have commas."
      schema: {type: array, items: {type: string}}
    FeedContract:
      name: contract
      in: query
      description: Only whole transactions that touch one of these contracts, and their blocks' messages.
      schema: {type: array, items: {type: string}}
    FeedAction: {name: action, in: query, description: Only transactions with one of these actions., schema: {type: array, items: {type: string}}}
    FeedEvent: {name: event, in: query, description: Only transactions with one of these events., schema: {type: array, items: {type: string}}}
    FeedAccount:
      name: account
      in: query
      description: Only transactions in which one of these accounts sends or receives an action, or is the value of an arg.
      schema: {type: array, items: {type: string}}
    FeedArg:
      name: arg
      in: query
      description: Only transactions with an event that has all these args, each written as `name:value`.
      schema: {type: array, items: {type: string}}
    FeedIrreversible: {name: irreversible, in: query, description: Hold each block back until it is irreversible., schema: {type: boolean}}
    FeedWrites: {name: writes, in: query, description: Give each ApplyTrx the keys that it wrote., schema: {type: boolean}}
    QuotaAccount: {name: account, in: path, required: true, schema: {type: string}}
    Top:
      name: top
      in: query
      description: List the accounts and the contracts that are among this many of the largest in any figure.
      schema: {type: integer, minimum: 1, maximum: 100, default: 10}
    FollowInPath: {name: id, in: path, required: true, schema: {type: string}}
    GroupInPath: {name: name, in: path, required: true, schema: {type: string}, example: deal-7}
    GroupAccountInPath: {name: account, in: path, required: true, schema: {type: string}, example: bob}
    ItemHashInPath: {name: hash, in: path, required: true, schema: {type: string}, description: 64 hexadecimal digits.}
    TransactionID: {name: id, in: path, required: true, schema: {type: string}, description: 64 hexadecimal digits.}
    KeyInPath: {name: key, in: path, required: true, schema: {type: string}, description: Percent-encoded., example: "balance:USD:bob"}
    AtTime:
      name: at_time
      in: query
      description: Read the state as it stood after the last block of this time or earlier. RFC 3339.
      schema: {type: string}
    AtBlock:
      name: at_block
      in: query
      description: Read the state as it stood after this block.
      schema: {type: integer, format: int64, minimum: 1}
    LockKey: {name: key, in: path, required: true, description: Percent-encoded. At most 480 bytes., schema: {type: string}, example: seat}
    OrganisationInPath: {name: name, in: path, required: true, schema: {type: string}, example: acme}
    OrganisationMemberInPath: {name: account, in: path, required: true, schema: {type: string}, example: acme.ann}
    OrganisationRoleInPath: {name: role, in: path, required: true, schema: {type: string}, example: approver}
    ProposalInPath: {name: id, in: path, required: true, schema: {type: string}, example: 9f2c…}
    For:
      name: for
      in: query
      description: With `prepare`, check the change as this account, which you control. Propose the actions of the answer.
      schema: {type: string}
    SubscriptionName: {name: name, in: path, required: true, schema: {type: string}, example: audit}
  responses:
    Refused:
      description: The request was refused or could not be served.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Unauthorized, status: 401, code: unauthenticated, detail: the API key is not valid}
    AccountWithKey:
      description: The account, with the API key if one was made.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Account"}
          example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3, api_key: ind1_alice_5f1c…}
    AccountChanged:
      description: The account after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Account"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}
    DataChanged:
      description: The entry after the change. A deleted one has the value null.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/StateItem"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {key: kyc, value: {level: 2}, block_num: 9}
    Prepared:
      description: With `prepare`, what to sign.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PreparedChange"}
          example: {claims: {ledger: 5d41…, sender: admin, nonce: Q7ZK…, exp: 1767323645, actions: [{contract: sys.accounts, action: create, args: {name: alice}}]}}
    PendingChange:
      description: Not finished within the wait. `Location` names the transaction. A new API key works once that has executed.
      content:
        application/json:
          schema: {allOf: [{$ref: "#/components/schemas/Pending"}, {type: object, properties: {api_key: {type: string}}}]}
          example: {id: 9f2c…, status: pending, reason: awaiting_quorum}
    Executed:
      description: Executed and durable.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Receipt"}
          example: {id: 9f2c…, status: executed, block_num: 7, sender: alice, auth: api_key, result: null}
    StillPending:
      description: Not finished within the wait. It is stored, and survives a crash.
      headers:
        Location: {description: Where to ask again., schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Pending"}
          example: {id: 9f2c…, status: pending, reason: breaker_open, contract: escrow}
    DryRun:
      description: The receipt that the transaction would get now. Its status may be `failed` or `aborted`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Receipt"}
          example: {id: 9f2c…, status: executed, writes: [{contract: token, key: "balance:USD:bob", value: "5"}]}
    ContractChanged:
      description: The contract after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Contract"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}, warnings: ["action refund was removed"]}
    CoordinationFinished:
      description: Every participant has confirmed what was asked for.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Coordination"}
          example: {id: 5b1e…, requester: alice, status: committed, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", outcome: committed, attempts: 1}]}
    CoordinationUnderWay:
      description: Not finished within the wait. It goes on.
      headers:
        Location: {description: Where to ask again., schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Coordination"}
          example: {id: 5b1e…, requester: alice, status: committing, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", attempts: 3, error: {code: timeout, detail: no answer within 10s}}]}
    CursorExpired:
      description: The cursor is older than what is kept. The members `oldest_cursor` and `oldest_block` say what is.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Gone, status: 410, code: cursor_expired, detail: block 1 is no longer kept, oldest_cursor: v1-5d41402a-5-0-4, oldest_block: 5}
    FollowShown:
      description: The follow.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Follow"}
          example:
            id: 5b1e0c7a90d34f12
            owner: bob
            venue: ledger
            leader: alice
            follower: bob
            quote: USD
            mode: live
            state: active
            created_at: "2026-01-02T03:04:05Z"
            multiplier: "1"
            tolerance_bps: "50"
            flattening: false
            daily_loss: "0"
            positions: [{market: GOLD/USD, size: "1", target: "1", entry_price: "100.1", mark_price: "101", unrealized_profit: "0.9", carry: "0", drift: "0", held: false}]
            totals: {copied: 1, partial: 0, skipped: 0, rejected: 0, volume: "100.1", fees: "0", funding: "0", profit: "0", net_profit: "0.9", slippage: "0.1", mean_lag_ms: 100, leader_volume: "1000", leader_fees: "0", leader_profit: "0"}
            poll_interval: 2s
            outside_window: 0
            webhook: null
            alerts: []
    GroupChanged:
      description: The group after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Group"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
    MembershipChanged:
      description: Where the account now stands.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Membership"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {organisation: acme, account: bob, status: invited, block_num: 9}
    ProposalChanged:
      description: The proposal after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Proposal"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
  schemas:
    Value:
      description: Any JSON value.
      nullable: true
      x-go-type: json.RawMessage
      x-go-type-skip-optional-pointer: true
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: Stable. A contract's refusal has the contract's own code.}
        detail: {type: string}
        id: {type: string, description: The transaction that the problem is about.}
        receipt: {$ref: "#/components/schemas/Receipt"}
    NewAccount:
      type: object
      required: [name]
      properties:
        name: {type: string, description: "1 to 64 of a-z, digits and, after the first, `._-`."}
        public_key: {type: string, description: "Ed25519 or P-256, in base64, hexadecimal or PEM."}
        api_key: {type: boolean, default: true, description: "Whether it gets an API key. Beside `control` or `oidc` it gets none if this is left out."}
        read_only: {type: boolean, description: Its keys can only read.}
        roles: {type: array, items: {type: string}}
        oidc: {$ref: "#/components/schemas/Login"}
        expires: {type: string, description: "A time, or a date, which means its start in UTC. For its keys."}
        scope: {type: array, items: {type: string}, description: "All that it may send, each as CONTRACT or CONTRACT/ACTION. For its keys."}
        control: {$ref: "#/components/schemas/NewControl"}
        organisation: {type: string, description: "The one that it belongs to. If that one's own admin creates it, its name begins with `ORGANISATION.`"}
        organisation_roles: {type: array, items: {type: string}}
    NewControl:
      type: object
      description: Any `threshold` of up to 32 `accounts` decide for the account, which has no keys.
      required: [threshold, accounts]
      properties:
        threshold: {type: integer}
        accounts: {type: array, items: {type: string}}
    Login:
      type: object
      description: A person at an OpenID Connect provider, as its tokens' `iss` and `sub` spell them.
      required: [issuer, subject]
      properties:
        issuer: {type: string}
        subject: {type: string}
    Grant:
      type: object
      required: [role]
      properties:
        role: {type: string}
        until: {type: string, format: date-time}
    NewAccountKey:
      type: object
      properties:
        public_key: {type: string, description: "Ed25519 or P-256, in base64, hexadecimal or PEM."}
        id: {type: string, description: A name for the key. By default the start of its hash.}
        read_only: {type: boolean, description: "By default false, or as the key that it replaces."}
        oidc: {$ref: "#/components/schemas/Login"}
        expires: {type: string, description: "A time, or a date, which means its start in UTC. By default as the key that it replaces."}
        scope: {type: array, items: {type: string}, description: "All that it may send, each as CONTRACT or CONTRACT/ACTION. By default as the key that it replaces."}
        replaces: {type: string, description: The id of a key to revoke in the same transaction.}
    Account:
      type: object
      required: [name, keys, roles, grants, block_num]
      properties:
        name: {type: string}
        api_key: {type: string, description: Only in the first answer to the request that made it.}
        key_id: {type: string, description: The key that the request added.}
        keys:
          type: array
          items:
            type: object
            required: [id, type, read_only]
            properties:
              id: {type: string}
              type: {type: string, enum: [api_key, public_key, oidc]}
              public_key: {type: string, format: byte}
              algorithm: {type: string, description: "`EdDSA` or `ES256`, for a public key."}
              oidc: {$ref: "#/components/schemas/Login"}
              read_only: {type: boolean}
              expires: {type: string, format: date-time}
              scope: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}, description: Those that hold now.}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}, description: Expired ones too.}
        control:
          type: object
          required: [threshold, accounts, since]
          properties:
            threshold: {type: integer}
            accounts: {type: array, items: {type: string}}
            since: {type: string, format: date-time}
        controls: {type: array, items: {type: string}, description: The accounts of which it is a controller.}
        rekeyed: {type: string, format: date-time, description: When somebody else last gave this controller a key.}
        organisation: {type: string, description: An organisation's own account names itself.}
        organisation_roles: {type: array, items: {type: string}, description: Those that hold now.}
        organisation_grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
        warnings: {type: array, items: {type: string}, description: After a change.}
    PreparedChange:
      type: object
      required: [claims]
      properties:
        claims:
          type: object
          description: The payload of the JWS.
          required: [ledger, sender, nonce, exp, actions]
          properties:
            ledger: {type: string}
            sender: {type: string}
            nonce: {type: string}
            exp: {type: integer, format: int64}
            actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        api_key: {type: string, description: The key that the transaction would add.}
        warnings: {type: array, items: {type: string}}
    ExecutorKeys:
      type: array
      description: Every key that has signed blocks, oldest first. The ledger's id is a hash of the first.
      items:
        type: object
        required: [public_key]
        properties:
          public_key: {type: string, format: byte}
          handover: {type: string, format: byte, description: The signature by which the key before it names this one.}
          from_block: {type: integer, format: int64, description: The first block that it signs. The first key has none.}
    Action:
      type: object
      required: [contract, action]
      properties:
        contract: {type: string}
        action: {type: string}
        args: {$ref: "#/components/schemas/Value"}
        version: {type: integer, description: Refuse unless the contract is at this version.}
    Submission:
      type: object
      description: Exactly one member.
      properties:
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        transaction: {type: string, description: A compact JWS.}
        transactions: {type: array, items: {type: string}}
    Outcomes:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items:
            anyOf: [{$ref: "#/components/schemas/Receipt"}, {$ref: "#/components/schemas/Problem"}]
    Pending:
      type: object
      required: [id, status, reason]
      properties:
        id: {type: string}
        status: {type: string, enum: [pending]}
        reason:
          type: string
          description: "`queued`, `running`, `retrying`, `breaker_open`, `awaiting_quorum`, `awaiting_upgrade`, `committing` or `awaiting_finality`"
        detail: {type: string}
        sender: {type: string}
        contract: {type: string, description: The contract that it waits for.}
        attempts: {type: integer, description: Failed attempts so far.}
        accepted_at: {type: string, format: date-time}
    Breaker:
      type: object
      required: [contract, state, failures, openings, waiting]
      properties:
        contract: {type: string}
        state: {type: string, enum: [closed, open, half_open]}
        failures: {type: integer, description: Since the last success.}
        openings: {type: integer, description: Since the last success.}
        waiting: {type: integer}
        retry_at: {type: string, format: date-time}
        last_failure: {type: string}
        action: {type: string, description: Set if the breaker that is shown guards only this action.}
        sender: {type: string, description: Set if it guards only this sender's calls of that action.}
        parts:
          type: array
          description: Up to 100 breakers of one action, or of one sender's calls of it, that are not closed.
          items:
            type: object
            required: [action, state, failures, openings]
            properties:
              action: {type: string}
              sender: {type: string}
              state: {type: string, enum: [open, half_open]}
              failures: {type: integer}
              openings: {type: integer}
              retry_at: {type: string, format: date-time}
              last_failure: {type: string}
    Receipt:
      type: object
      required: [id, status]
      properties:
        v: {type: integer, description: The version of the rules.}
        type: {type: integer, enum: [105]}
        id: {type: string}
        transaction_type: {type: integer, description: "103 create, 104 call, 106 disable or 107 update"}
        status: {type: string, enum: [pending, executed, failed, aborted]}
        block_num: {type: integer, format: int64}
        position: {type: integer, format: int64, description: The index of its leaf in the Merkle log.}
        sender: {type: string}
        auth:
          type: string
          enum: [signature, api_key, schedule, genesis, fabric]
          description: With `api_key` the executor vouches for the sender. With `fabric` a client of the sender's MSP signed.
        key_id: {type: string}
        time: {type: string, format: date-time}
        seed: {type: string}
        reads: {type: string, description: A digest of all that was read.}
        sealed: {type: string, description: "Stands for all sealed parts. The receipt shows those that the caller may see, each with its `audience`."}
        sealed_by: {type: array, items: {type: string}, description: The contracts whose sealed data it read or made.}
        actions: {type: array, description: Depth first., items: {$ref: "#/components/schemas/Trace"}}
        writes: {type: array, items: {$ref: "#/components/schemas/Write"}}
        result: {$ref: "#/components/schemas/Value"}
        error:
          type: object
          required: [code, message]
          properties:
            code: {type: string}
            message: {type: string, description: "Empty beside `facts` in a block's own bytes, which are what is hashed."}
            contract: {type: string}
            http_status: {type: integer}
            audience: {$ref: "#/components/schemas/Audience"}
            facts:
              type: object
              additionalProperties: {type: string}
              description: What one of the ledger's own refusals is about. The leaf holds these in place of `message` and `http_status`.
        height: {type: integer, format: int64, description: "The newest block that a Waves contract was shown, if one ran."}
        proposal:
          type: object
          description: The id and the time that a Fabric client gave the transaction, if it came through the Gateway and was executed.
          properties:
            tx_id: {type: string}
            time: {type: string, format: date-time}
        size_bytes: {type: integer}
        cpu_us: {type: integer, format: int64}
        transaction: {type: string, description: "The compact JWS, when one transaction is asked for."}
    Trace:
      type: object
      required: [receiver, code, action, sender, version, depth, args, events]
      properties:
        receiver: {type: string, description: The contract that ran. It differs from `code` in a notification.}
        code: {type: string}
        action: {type: string}
        sender: {type: string}
        version: {type: integer}
        depth: {type: integer}
        args: {$ref: "#/components/schemas/Value"}
        result: {$ref: "#/components/schemas/Value"}
        private: {type: boolean, description: "The args are sealed. Without `audience` they are hidden, and null."}
        audience: {$ref: "#/components/schemas/Audience"}
        result_audience: {$ref: "#/components/schemas/Audience"}
        erased: {type: boolean, description: "Its args, its result or one of its events has been erased, and is null."}
        events:
          type: array
          items:
            type: object
            required: [event, args]
            properties:
              event: {type: string}
              args: {$ref: "#/components/schemas/Value"}
              audience: {$ref: "#/components/schemas/Audience"}
    Audience:
      type: array
      description: Who sees a sealed part, beside auditors. A public part has none.
      items: {type: string}
    Part:
      type: object
      description: One sealed piece of a receipt. A hidden one has only its `hash`, and an erased one `digest` in place of `salt` and `value`.
      properties:
        kind: {type: string, description: "`seed`, `transaction`, `args`, `event`, `result`, `write` or `error`"}
        audience: {$ref: "#/components/schemas/Audience"}
        action: {type: integer}
        index: {type: integer}
        contract: {type: string}
        name: {type: string}
        salt: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        digest: {type: string}
        hash: {type: string}
        erased: {type: boolean}
    Write:
      type: object
      required: [contract, key, value]
      description: A null value deletes the key.
      properties:
        contract: {type: string}
        key: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        audience: {$ref: "#/components/schemas/Audience"}
        erased: {type: boolean, description: The value is null only because it has been erased.}
    Collection:
      type: object
      required: [contract, name, prefix, fields, indexes, table, ready, block_num]
      properties:
        contract: {type: string}
        name: {type: string}
        description: {type: string}
        prefix: {type: string}
        fields:
          type: array
          items:
            type: object
            required: [name, type]
            properties:
              name: {type: string}
              type: {type: string, description: "`text`, `decimal`, `integer`, `time` or `boolean`"}
        indexes: {type: array, items: {type: array, items: {type: string}}}
        table: {type: string, description: Its name in SQL.}
        ready: {type: boolean, description: False while it is being filled or migrated.}
        block_num: {type: integer, format: int64, description: The block that its table has come to.}
    NewContract:
      type: object
      required: [name, image]
      properties:
        name: {type: string}
        image: {type: string, description: "A reference in the ledger's engine, or in an image registry."}
        image_hash: {type: string, description: "The digest of the image's config. By default that of `image` as it is now."}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true, description: By default the image's label `io.indenture.abi`.}
        protocol_version: {type: integer, description: "By default the image's label `io.indenture.protocol`, or 1."}
        protocol: {type: string, description: "`native`, `waves` for a contract written for Waves Enterprise, or `fabric` for chaincode. The last two need no ABI and no labels. A new contract's default is `native`."}
        scratch: {type: boolean, description: "Let it write to a copy of its working folder, as its image's own user."}
        system_token: {type: string, description: The symbol that a Waves contract means when it names no asset.}
        policy: {type: string, description: "`any`, `majority` or `majority_with_one_of`. By default `majority` if the ledger has validators, and otherwise `any`."}
        validators: {type: array, items: {type: string}, description: Those of whom `majority_with_one_of` needs one.}
        signed_only: {type: boolean, description: Refuse calls made with an API key.}
        sealed_validators: {type: array, items: {type: string}, description: "The validators that may see its sealed parts, among whom its quorum is then counted. `[\"*\"]` is every validator, and `[]` none."}
        init: {$ref: "#/components/schemas/Value"}
    ContractUpdate:
      type: object
      properties:
        name: {type: string, description: "If given, the same as in the path."}
        image: {type: string, description: "A reference in the ledger's engine, or in an image registry."}
        image_hash: {type: string, description: "The digest of the image's config. By default that of `image` as it is now."}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true, description: By default the image's label `io.indenture.abi`.}
        protocol_version: {type: integer, description: "By default the image's label `io.indenture.protocol`, or 1."}
        protocol: {type: string, description: "`native`, `waves` for a contract written for Waves Enterprise, or `fabric` for chaincode. The last two need no ABI and no labels. A new contract's default is `native`."}
        scratch: {type: boolean, description: "Let it write to a copy of its working folder, as its image's own user."}
        system_token: {type: string, description: The symbol that a Waves contract means when it names no asset.}
        policy: {type: string, description: "`any`, `majority` or `majority_with_one_of`"}
        validators: {type: array, items: {type: string}, description: Those of whom `majority_with_one_of` needs one.}
        signed_only: {type: boolean, description: Refuse calls made with an API key.}
        sealed_validators: {type: array, items: {type: string}, description: "The validators that may see its sealed parts, among whom its quorum is then counted. `[\"*\"]` is every validator, and `[]` none."}
        if_version: {type: integer, description: Refuse unless the contract is still at this version.}
        enable: {type: boolean, description: Bring a disabled contract back.}
        allow_breaking: {type: boolean, description: The same as the parameter.}
        migrate: {type: string, description: "An action of the new version with `migration` set. The ledger runs it in steps, while other calls wait."}
        abandon_migration: {type: boolean, description: End a migration where it is.}
    ContractOffer:
      type: object
      required: [to]
      properties:
        to: {type: string}
    ContractAcceptance:
      type: object
      properties:
        if_version: {type: integer, description: Refuse unless the contract is still at this version.}
    ContractDisabling:
      type: object
      properties:
        reason: {type: string, maxLength: 1024, description: Everybody can read it.}
    Contract:
      type: object
      required: [name, owner, version, image, image_hash, abi_hash, protocol_version, policy, validators, signed_only, disabled, block_num]
      properties:
        name: {type: string}
        owner: {type: string}
        offered_to: {type: string, description: The account that can make itself the owner.}
        version: {type: integer}
        image: {type: string}
        image_hash: {type: string}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true}
        abi_hash: {type: string}
        protocol_version: {type: integer}
        protocol: {type: string, description: Absent for the native protocol.}
        scratch: {type: boolean}
        system_token: {type: string}
        policy: {type: string}
        validators: {type: array, items: {type: string}}
        signed_only: {type: boolean}
        sealed_validators: {type: array, items: {type: string}, description: Absent if it names none.}
        disabled: {type: boolean}
        disabled_by: {type: string, description: "The admin who disabled it, unless that is its owner."}
        disabled_reason: {type: string}
        migrating: {type: string, description: "The migration that is under way. For a version, the one that it began with."}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        time: {type: string, format: date-time, description: When a version was made.}
        transaction_id: {type: string, description: "After a change, and for a version."}
        warnings: {type: array, items: {type: string}, description: After a change.}
    CoordinationStatus:
      type: string
      enum: [proposed, preparing, committing, rolling_back, committed, rolled_back, mixed]
    CoordinationRequest:
      type: object
      required: [participants]
      properties:
        participants:
          type: array
          minItems: 1
          maxItems: 32
          items:
            type: object
            required: [name, changes]
            properties:
              name: {type: string, description: "`local`, or one that the operator has set up."}
              contract: {type: string, description: For a ledger. `sys.locks` by default.}
              changes: {$ref: "#/components/schemas/Value"}
              lease: {type: string, description: "Lets the participant give up after this long, at the risk of a mixed outcome."}
        timeout: {type: string, description: "How long to wait for each vote. 10s by default, 60s at most."}
        propose: {type: boolean, description: "Store it without starting it, so that owners can authorise their legs."}
    Coordination:
      type: object
      required: [id, requester, status, decision, timeout, participants, created_at]
      properties:
        id: {type: string, description: The global id at every participant.}
        requester: {type: string}
        status: {$ref: "#/components/schemas/CoordinationStatus"}
        decision: {type: string, nullable: true, description: "`commit` or `rollback`. It never changes."}
        timeout: {type: string}
        participants: {type: array, items: {$ref: "#/components/schemas/CoordinationLeg"}}
        created_at: {type: string, format: date-time}
        decided_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
    CoordinationLeg:
      type: object
      required: [name, attempts]
      properties:
        name: {type: string}
        contract: {type: string}
        changes: {$ref: "#/components/schemas/Value"}
        lease: {type: string}
        coordinator: {type: string, description: "The coordinator's account on that ledger, which owners name in their holds."}
        vote: {type: string, enum: ["yes", "no", no_answer]}
        reason: {$ref: "#/components/schemas/CoordinationCause"}
        outcome: {type: string, enum: [committed, rolled_back, forced, expired, lost]}
        attempts: {type: integer, description: How often the decision was sent.}
        error: {$ref: "#/components/schemas/CoordinationCause"}
        transaction: {type: string, description: The transaction in which that ledger answered the decision.}
    CoordinationCause:
      type: object
      description: As `reason`, why a vote is not yes. As `error`, why the decision must be sent again.
      required: [code, detail]
      properties:
        code: {type: string}
        detail: {type: string}
    Participant:
      type: object
      required: [name, kind]
      properties:
        name: {type: string}
        kind: {type: string, enum: [local, ledger, http]}
        coordinator: {type: string, description: The coordinator's account on that ledger.}
        contracts: {type: array, items: {type: string}}
    ErasureRequest:
      type: object
      description: It has either `key` or `transaction`.
      required: [contract]
      properties:
        contract: {type: string}
        key: {type: string}
        transaction: {type: string, description: "The id of one that wrote nothing to find it by, such as a refused call."}
    ErasurePreview:
      type: object
      required: [transactions, more, keeps_value, public]
      properties:
        transactions:
          type: array
          description: Those that would lose parts, newest first, and at most 1,000.
          items:
            type: object
            required: [id, block_num]
            properties:
              id: {type: string}
              block_num: {type: integer, format: int64}
        more: {type: boolean}
        keeps_value: {type: boolean, description: "The key has a value now, which stays until its contract deletes it."}
        public: {type: integer, description: "How many of its past values were public, and so cannot be erased."}
    FeedMessage:
      type: object
      required: [msg_type, id, block_num, block_time]
      properties:
        cursor: {type: string, description: Resumes after this message. SSE sends it as the event's `id` instead.}
        message_id: {type: string, description: The same each time the message is delivered. Not sent over SSE.}
        msg_type: {type: string, enum: [AcceptTrx, ApplyTrx, AcceptBlock, CommitBlock]}
        id: {type: string, description: The transaction's or the block's.}
        block_num: {type: integer, format: int64}
        block_time: {type: string, format: date-time}
        accepted: {type: boolean, description: "AcceptTrx: it is in a block, whatever its status."}
        implicit: {type: boolean, description: "AcceptTrx: the system made it."}
        scheduled: {type: boolean, description: "AcceptTrx: a contract scheduled it."}
        sender: {type: string, description: ApplyTrx.}
        status: {type: string, description: "ApplyTrx: executed, failed or aborted."}
        sealed: {type: boolean, description: "ApplyTrx: it has sealed parts, and shows those that the reader may see."}
        actions:
          type: array
          description: "ApplyTrx: explicit, inline and notified actions, depth first."
          items: {$ref: "#/components/schemas/FeedMessageAction"}
        writes:
          type: array
          description: "ApplyTrx, where `writes` is asked for."
          items: {$ref: "#/components/schemas/Write"}
        except:
          type: object
          description: "ApplyTrx: why it failed or was aborted."
          required: [code, message]
          properties:
            code: {type: string}
            message: {type: string}
            contract: {type: string}
            audience: {$ref: "#/components/schemas/Audience"}
        previous: {type: string, description: AcceptBlock.}
        validated: {type: boolean, description: AcceptBlock and CommitBlock.}
        in_current_chain: {type: boolean, description: AcceptBlock and CommitBlock. Blocks never fork.}
        trxs:
          type: array
          description: "AcceptBlock: all of its transactions, whatever the filter."
          items:
            type: object
            required: [id, status, cpu_usage_us, net_usage_words]
            properties:
              id: {type: string}
              status: {type: string}
              cpu_usage_us: {type: integer, format: int64}
              net_usage_words: {type: integer, format: int64, description: Its size in 8-byte words.}
    FeedMessageAction:
      type: object
      required: [receiver, code, action, auth, version, depth, data, args, events]
      properties:
        receiver: {type: string, description: The contract that ran. It differs from `code` in a notification.}
        code: {type: string}
        action: {type: string}
        auth: {type: array, items: {type: string}, description: Holds the sender.}
        version: {type: integer, description: The receiver's.}
        depth: {type: integer, description: 0 for an explicit action.}
        data: {type: string, description: "Empty, since `args` holds the payload."}
        args: {$ref: "#/components/schemas/Value"}
        events: {type: array, items: {$ref: "#/components/schemas/FeedMessageEvent"}}
        private: {type: boolean, description: "The args are sealed. Without `audience` they are hidden, and null."}
        audience: {$ref: "#/components/schemas/Audience"}
        erased: {type: boolean, description: Its args or one of its events has been erased.}
    FeedMessageEvent:
      type: object
      required: [code, event, data, args]
      properties:
        code: {type: string, description: The contract that emitted it.}
        event: {type: string}
        data: {type: string}
        args: {$ref: "#/components/schemas/Value"}
        audience: {$ref: "#/components/schemas/Audience"}
    FeedStatus:
      type: object
      required: [ledger, oldest_block, head_block, irreversible_block, lag_blocks, stored_bytes, oldest_cursor, cursor]
      properties:
        ledger: {type: string}
        oldest_block: {type: integer, format: int64}
        head_block: {type: integer, format: int64}
        irreversible_block: {type: integer, format: int64}
        lag_blocks: {type: integer, format: int64, description: How far the feed is behind the ledger.}
        stored_bytes: {type: integer, format: int64}
        oldest_cursor: {type: string}
        cursor: {type: string, description: Reads what happens from now on.}
    FeedTicket:
      type: object
      required: [expires_at]
      properties:
        ticket: {type: string, description: Shown once only.}
        expires_at: {type: string, format: date-time, description: Unless it is used.}
    FeedRebuild:
      type: object
      properties:
        from_block: {type: integer, format: int64, default: 1}
    Usage:
      type: object
      required: [since, items]
      properties:
        since: {type: string, format: date-time, description: When the totals began.}
        items:
          type: array
          items: {$ref: "#/components/schemas/UsageRow"}
    UsageRow:
      type: object
      required: [kind, name, figures]
      properties:
        kind: {type: string, description: "`account` or `contract`"}
        name: {type: string}
        figures:
          type: object
          description: |
            Those that are not zero. Totals: `requests`, `refusals`, `read_seconds`, `queries` and `query_seconds`.
            Levels: `under_way`, `streams`, `queued`, `queued_bytes` and `stored_bytes`. `container_seconds` covers
            about the last minute.
          additionalProperties: {type: number, format: double}
    Quota:
      type: object
      required: [account, rate, stored_bytes, default, used_bytes, block_num]
      properties:
        account: {type: string}
        rate: {type: integer, format: int64, description: Actions a second that it may run.}
        stored_bytes: {type: integer, format: int64, description: What it may make the ledger store.}
        default: {type: boolean, description: No admin has set a quota for it.}
        used_bytes: {type: integer, format: int64, description: What it has made the ledger store.}
        block_num: {type: integer, format: int64, description: The last block that is counted.}
    QuotaChange:
      type: object
      properties:
        rate: {type: integer, format: int64, minimum: 0}
        stored_bytes: {type: integer, format: int64, minimum: 0}
    QuotaPage:
      type: object
      required: [items, next]
      properties:
        items:
          type: array
          items: {$ref: "#/components/schemas/Quota"}
        next: {type: string, nullable: true}
    Venue:
      type: object
      required: [name, description, default_mode, poll_interval, rate_limited]
      properties:
        name: {type: string}
        description: {type: string}
        default_mode: {type: string, description: "`paper` or `live`."}
        poll_interval: {type: string}
        rate_limited: {type: boolean, description: The venue's rate limit has lengthened the interval on this replica.}
        agent: {type: string, description: The account to which a follower grants the right to trade.}
        agent_public_key: {type: string, description: "The key that the copier signs with, in base64."}
    FollowSettings:
      type: object
      description: Values are in the follow's quote currency, and a limit of 0 is none.
      properties:
        multiplier: {type: string, description: "Scales every entry. 1 by default, 100 at most."}
        tolerance_bps: {type: string, description: "How much worse than the leader's a price may be, in basis points. 50 by default."}
        exit_tolerance_bps: {type: string, description: A wider tolerance for exits.}
        max_entry_age: {type: string, description: Older entries are refused. 30s by default.}
        max_order_value: {type: string}
        max_position_value: {type: string}
        max_daily_loss: {type: string, description: Ends entries for the rest of the UTC day.}
        markets: {type: array, items: {type: string}, description: "Enter only these. Empty means all."}
        excluded_markets: {type: array, items: {type: string}}
        reduce_only: {type: boolean, description: Copy exits and no entries.}
        max_leader_ratio: {type: string, description: "How many times the leader's own a position may be. 10 by default."}
        exit_after: {type: string, description: "How long an exit waits for the leader's price before it takes the market's, as in 5m."}
        stop_loss_bps: {type: string, description: "Closes a position that has lost so much of its entry price, in basis points."}
        fixed_amount: {type: string, description: "What each order of the leader's is copied for, in place of a proportion."}
        join_open: {type: boolean, description: "Join the positions that the leader has already, within the tolerance of its entry price."}
        paper_equity: {type: string, description: "What a paper follow starts with, in place of its follower's balance."}
    NewFollow:
      allOf:
        - type: object
          required: [leader]
          properties:
            leader: {type: string, description: "An account, or on `hyperliquid` and `evm` an address."}
            venue: {type: string, description: "`ledger` by default."}
            follower: {type: string, description: "On the ledger always yourself. Elsewhere your address."}
            quote: {type: string, description: The token that equity is counted in. Needed only if the markets have several.}
            mode: {type: string, description: "`paper` or `live`. The venue's `default_mode` by default."}
        - $ref: "#/components/schemas/FollowSettings"
    Follow:
      allOf:
        - type: object
          required: [id, owner, venue, leader, follower, quote, mode, state, created_at, flattening, daily_loss, positions, totals, poll_interval, outside_window, alerts]
          properties:
            id: {type: string}
            owner: {type: string}
            venue: {type: string}
            leader: {type: string}
            follower: {type: string, description: Empty for a paper follow with no address.}
            quote: {type: string}
            mode: {type: string, description: "`paper` or `live`."}
            state: {type: string, description: "`active`, `paused` or `stopped`."}
            created_at: {type: string, format: date-time}
            flattening: {type: boolean}
            daily_loss: {type: string, description: The deepest loss of this UTC day.}
            positions: {type: array, items: {$ref: "#/components/schemas/FollowPosition"}}
            totals: {$ref: "#/components/schemas/FollowTotals"}
            poll_interval: {type: string}
            outside_window: {type: integer, format: int64, description: The leader's fills that came too late to be told from repeats.}
            webhook:
              type: object
              nullable: true
              required: [host, failures, last_error]
              properties:
                host: {type: string}
                failures: {type: integer, description: Attempts in a row that have failed.}
                last_error: {type: string}
            alerts:
              type: array
              items:
                type: object
                required: [code, detail]
                properties:
                  code: {type: string, description: "A stable code such as `drift` or `key_invalid`."}
                  market: {type: string}
                  time: {type: string, format: date-time, description: "Set for something that happened, and not for something that lasts."}
                  detail: {type: string}
        - $ref: "#/components/schemas/FollowSettings"
    NewFollowWebhook:
      type: object
      required: [host]
      properties:
        host: {type: string}
        secret: {type: string, description: Missing from a repeated answer.}
    FollowPosition:
      type: object
      required: [market, size, target, entry_price, mark_price, unrealized_profit, carry, drift, held]
      properties:
        market: {type: string}
        size: {type: string, description: Negative when short.}
        target: {type: string, description: The size that the follow should hold.}
        entry_price: {type: string}
        mark_price: {type: string}
        unrealized_profit: {type: string}
        carry: {type: string, description: "A size that was too small to send, and is added to the next entry."}
        drift: {type: string, description: The size still held because exits did not go through.}
        held: {type: boolean, description: "An order's outcome is unknown, and nothing else is sent here until it is known."}
    FollowTotals:
      type: object
      required: [copied, partial, skipped, rejected, volume, fees, funding, profit, net_profit, slippage, mean_lag_ms, leader_volume, leader_fees, leader_profit]
      properties:
        copied: {type: integer, format: int64}
        partial: {type: integer, format: int64}
        skipped: {type: integer, format: int64}
        rejected: {type: integer, format: int64}
        volume: {type: string}
        fees: {type: string}
        funding: {type: string, description: "Paid, less received."}
        profit: {type: string, description: "Realised, before fees."}
        net_profit: {type: string, description: "Realised and unrealised, less fees and funding."}
        slippage: {type: string, description: What was paid beyond the leader's prices.}
        total_lag_ms: {type: integer, format: int64}
        mean_lag_ms: {type: integer, format: int64}
        leader_volume: {type: string}
        leader_fees: {type: string}
        leader_profit: {type: string, description: "Realised, before fees."}
    JournalRecord:
      type: object
      required: [num, time, mode, market, side, kind, decision, reason, detail, hash, tid, leader_time, leader_size, leader_price, leader_fee, leader_profit, size, price, fee, profit, slippage_bps, lag_ms, position, drift, orders]
      properties:
        num: {type: integer, format: int64, description: "Counts from 1, without gaps. The oldest may have been pruned."}
        time: {type: string, format: date-time}
        mode: {type: string}
        market: {type: string}
        side: {type: string, description: "`buy` or `sell`."}
        kind: {type: string, description: "For a fill of the leader's `entry`, `exit` or `flip`. Otherwise `net`, `reconcile`, `join`, `stop_loss`, `flatten` or `external`."}
        decision: {type: string, description: "`copied`, `partial`, `skipped`, `rejected` or `booked`."}
        reason: {type: string, description: "The kind if it was copied, and otherwise a stable code such as `slippage_exceeded`."}
        detail: {type: string}
        hash: {type: string, description: The leader's transaction.}
        tid: {type: integer, format: uint64, nullable: true, description: The venue's trade id.}
        leader_time: {type: string, format: date-time}
        leader_size: {type: string}
        leader_price: {type: string}
        leader_fee: {type: string}
        leader_profit: {type: string}
        size: {type: string}
        price: {type: string, description: The average.}
        fee: {type: string}
        profit: {type: string}
        slippage_bps: {type: string, description: Positive where the follower's price was the worse.}
        lag_ms: {type: integer, format: int64}
        position: {type: string, description: The follow's afterwards.}
        drift: {type: string}
        orders: {type: array, items: {type: string}, description: The client ids of the orders that reached the venue.}
    EquitySample:
      type: object
      required: [time, mode, equity, leader_equity, net_profit]
      properties:
        time: {type: string, format: date-time}
        mode: {type: string}
        equity: {type: string}
        leader_equity: {type: string}
        net_profit: {type: string, description: The follow's own.}
    NewGroup:
      type: object
      required: [name]
      properties:
        name: {type: string}
        owners: {type: array, items: {type: string}}
        members: {type: array, items: {type: string}}
    Group:
      type: object
      required: [name, owners, members, block_num]
      properties:
        name: {type: string}
        owners: {type: array, items: {type: string}}
        members: {type: array, items: {type: string}}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string, description: After a change.}
    GroupItem:
      type: object
      required: [hash, sender, time, erased, block_num]
      properties:
        hash: {type: string, description: "The payload's HMAC-SHA256 with its salt as the key, or with no salt its SHA-256."}
        sender: {type: string}
        time: {type: string, format: date-time}
        erased: {type: boolean}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string, description: After a change.}
    StateItem:
      type: object
      required: [key, value, block_num]
      properties:
        key: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        block_num: {type: integer, format: int64}
        audience: {$ref: "#/components/schemas/Audience"}
        erased: {type: boolean, description: The past value is null only because it has been erased.}
    BlockHeader:
      type: object
      required: [id, block_num, previous, block_time, first, size, root]
      properties:
        v: {type: integer}
        ledger: {type: string}
        id: {type: string, description: The header's hash.}
        block_num: {type: integer, format: int64}
        previous: {type: string}
        block_time: {type: string, format: date-time}
        first: {type: integer, format: int64, description: The position of its first receipt.}
        size: {type: integer, format: int64, description: Receipts in the log after this block.}
        root: {type: string, description: The log's Merkle root.}
    Block:
      allOf:
        - $ref: "#/components/schemas/BlockHeader"
        - type: object
          required: [checkpoint, transactions]
          properties:
            checkpoint: {type: string}
            transactions:
              type: array
              items:
                type: object
                required: [receipt]
                properties:
                  transaction: {type: string, description: "The compact JWS, unless it is one of the parts."}
                  parts: {type: array, description: Absent unless the caller sees one., items: {$ref: "#/components/schemas/Part"}}
                  receipt: {$ref: "#/components/schemas/Receipt"}
            votes:
              type: array
              items:
                type: object
                required: [v, block_num, results, signatures]
                properties:
                  v: {type: integer}
                  block_num: {type: integer, format: int64, description: The block on which the batch was run.}
                  results: {type: string, format: byte, description: "The agreed results' digests, 32 bytes each."}
                  signatures: {type: object, additionalProperties: {type: string, format: byte}}
    Lock:
      type: object
      required: [key, value, state, lock_value, owner]
      properties:
        key: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        state: {type: string, enum: [LOCKED, UNLOCKED]}
        lock_value: {$ref: "#/components/schemas/Value"}
        owner: {type: string, description: Decides who may lock the key.}
        reassigned_by: {type: string, description: The admin who gave the key to its owner.}
        writers: {type: array, items: {type: string}, description: Who else may.}
        holder: {type: string, description: "Set the lock, and alone ends it."}
        global_id: {type: string}
        locked_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    LockSetting:
      type: object
      required: [value]
      properties:
        value: {$ref: "#/components/schemas/Value"}
        lease: {type: string, description: A duration such as `30s`. Without one the lock never expires.}
        owner: {type: string, description: Who will own the key if it is new. That account must have allowed you all its keys.}
    LockEnding:
      type: object
      required: [value]
      properties:
        value: {$ref: "#/components/schemas/Value"}
    LockForcing:
      type: object
      properties:
        reason: {type: string, description: Stays in the ledger.}
    LockReassigning:
      type: object
      required: [owner]
      properties:
        owner: {type: string, description: "An account, a contract, or `coordinator/account` for a user of another ledger."}
        reason: {type: string, description: Stays in the ledger.}
    LockWriter:
      type: object
      required: [writer]
      properties:
        writer: {type: string, description: "An account, or `coordinator/account` for a user of another ledger."}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
    Organisation:
      type: object
      required: [name, admins, member_count, self_governed, block_num]
      properties:
        name: {type: string}
        admins: {type: array, items: {type: string}, description: Those whose role and key have no limits.}
        member_count: {type: integer}
        self_governed: {type: boolean, description: The ledger's admins can no longer change its members or their keys.}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
    Member:
      type: object
      required: [name, roles, grants]
      properties:
        name: {type: string}
        roles: {type: array, items: {type: string}, description: Those that hold now.}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}, description: Expired ones too.}
    Membership:
      type: object
      required: [organisation, account, status, block_num]
      properties:
        organisation: {type: string}
        account: {type: string}
        status: {type: string, description: "`member`, `invited` or `none`."}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string}
    NewProposal:
      type: object
      required: [account, actions]
      properties:
        account: {type: string}
        actions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Action"}}
        description: {type: string, description: For the approvers. At most 1024 bytes.}
        expires: {type: string, description: "A time or a date, at most 90 days away. By default in 7 days."}
    Proposal:
      type: object
      required: [id, account, proposer, status, threshold, approvers, approvals, private, calls, created, expires, block_num]
      properties:
        id: {type: string}
        account: {type: string}
        proposer: {type: string}
        status: {type: string, description: "`open`, `executed`, `cancelled`, `expired`, or `superseded` once the account's control has been set anew."}
        threshold: {type: integer}
        approvers: {type: array, items: {type: string}}
        approvals:
          type: array
          items:
            type: object
            required: [account, time, signed, counts]
            properties:
              account: {type: string}
              time: {type: string, format: date-time}
              signed: {type: boolean}
              counts: {type: boolean, description: "False once its key is revoked or has expired, and without a signature where there are validators."}
        private: {type: boolean, description: Its actions and description are sealed.}
        calls: {type: array, items: {type: string}, description: Each action as CONTRACT/ACTION. Empty if it is private.}
        description: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}, description: "Absent in a list, and for outsiders if it is private."}
        versions: {type: object, additionalProperties: {type: integer}, description: The contracts' versions at which alone it runs. Beside `actions`.}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        closed_by: {type: string, description: The transaction that ran or cancelled it.}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
    Debugger:
      type: object
      required: [contract, address, token]
      properties:
        contract: {type: string}
        address: {type: string}
        token: {type: string}
    Replay:
      type: object
      properties:
        transaction: {type: string, description: The id of the one transaction to replay.}
        contract:
          type: string
          description: Whose history to replay, and whose place the candidate takes. Beside `transaction` it is by default the first contract that ran.
        from_block: {type: integer, format: int64, minimum: 1, default: 1}
        to_block: {type: integer, format: int64, minimum: 1, description: Included. By default the newest.}
        cumulative: {type: boolean, description: "Let each transaction see what the replay of those before it wrote, and not what they recorded."}
        candidate:
          type: object
          required: [image, image_hash]
          properties:
            image: {type: string}
            image_hash: {type: string}
            abi: {$ref: "#/components/schemas/Value"}
    ScheduledAction:
      type: object
      required: [contract, name, at, origin, action, status]
      properties:
        contract: {type: string, description: "The contract that scheduled it, and will be its sender."}
        name: {type: string}
        at: {type: string, format: date-time}
        origin: {type: string, description: The transaction that scheduled it.}
        action: {$ref: "#/components/schemas/Action"}
        status:
          type: string
          description: "`waiting` for its time, `due`, or `held` once a try has ended without its contract's answer."
        audience: {$ref: "#/components/schemas/Audience"}
        hold:
          type: object
          required: [reason, detail, tries, retry_at]
          properties:
            reason: {type: string, description: The code of the last refusal or failure.}
            detail: {type: string}
            tries: {type: integer, description: Since the executor started.}
            retry_at: {type: string, format: date-time}
    SubscriptionSink:
      type: object
      required: [type]
      properties:
        type: {type: string, description: "`webhook`, `nats`, or `file`, which only the operator can set up."}
        url: {type: string, description: A webhook's.}
        headers:
          type: object
          additionalProperties: {type: string}
          description: |
            Up to 16 that a webhook sends with each request, of 8 KiB in all. They are never shown. An update
            without this member keeps them if `url` stays the same, and drops them if it changes.
        header_names: {type: array, items: {type: string}, description: Shown in place of `headers`.}
        batch_size:
          type: integer
          maximum: 1000
          description: 'Above 1, a webhook gets up to this many messages in a request, as `{"items": [...]}`.'
    SubscriptionFilter:
      type: object
      description: As the parameters of `/v1/events`.
      properties:
        type: {type: array, items: {type: string}}
        contract: {type: array, items: {type: string}}
        action: {type: array, items: {type: string}}
        event: {type: array, items: {type: string}}
        account: {type: array, items: {type: string}}
        args: {type: object, additionalProperties: {type: string}}
        irreversible: {type: boolean}
        writes: {type: boolean}
    SubscriptionStart:
      type: object
      properties:
        from_block: {type: integer, format: int64}
        cursor: {type: string, description: It overrides `from_block`.}
    NewSubscription:
      type: object
      required: [name, sink]
      properties:
        name: {type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,63}$"}
        sink: {$ref: "#/components/schemas/SubscriptionSink"}
        filter: {$ref: "#/components/schemas/SubscriptionFilter"}
        paused: {type: boolean}
        from_block: {type: integer, format: int64}
        cursor: {type: string, description: It overrides `from_block`.}
    SubscriptionChange:
      type: object
      properties:
        sink: {$ref: "#/components/schemas/SubscriptionSink"}
        filter: {$ref: "#/components/schemas/SubscriptionFilter"}
    Subscription:
      type: object
      required: [name, owner, sink, filter, paused, state, cursor, lag_blocks, failures, created_at]
      properties:
        name: {type: string}
        owner: {type: string}
        sink: {$ref: "#/components/schemas/SubscriptionSink"}
        stream: {type: string, description: The JetStream stream of a `nats` sink.}
        filter: {$ref: "#/components/schemas/SubscriptionFilter"}
        paused: {type: boolean}
        state: {type: string, enum: [active, paused, failing, expired], description: Expired means that retention has passed its cursor.}
        cursor: {type: string, description: All before it has been delivered.}
        lag_blocks: {type: integer, format: int64}
        failures: {type: integer, description: Failed attempts since the last success.}
        last_error: {type: string}
        created_at: {type: string, format: date-time}
        secret: {type: string, description: "Signs a webhook's requests. Shown once only, when it is new."}
    Progress:
      type: object
      required: [contract, tasks, finished]
      properties:
        contract: {type: string}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}, description: They run in this order.}
        finished: {type: array, items: {$ref: "#/components/schemas/Task"}, description: "The last 16, oldest first."}
        held:
          type: object
          description: Why the next step has not run. A replica leaves it out.
          required: [reason, detail, tries, retry_at]
          properties:
            reason: {type: string, description: The code of the last refusal or failure.}
            detail: {type: string}
            tries: {type: integer, description: Since the executor started.}
            retry_at: {type: string, format: date-time}
    Task:
      type: object
      required: [kind, steps, records, misfits, started_at]
      properties:
        kind: {type: string, description: "`migrate`, `fill` or `drop`"}
        action: {type: string, description: The migration.}
        collection: {type: string}
        index: {type: array, items: {type: string}}
        index_id: {type: string}
        steps: {type: integer, format: int64}
        records: {type: integer, format: int64, description: "So far, without sealed ones. A migration counts its own."}
        misfits: {type: integer, format: int64, description: The records in which a fill met a field that does not fit.}
        first_misfit:
          type: object
          required: [key, field]
          properties:
            key: {type: string}
            field: {type: string}
        started_at: {type: string, format: date-time, description: The time of the update.}
        finished_at: {type: string, format: date-time}
  requestBodies:
    Args:
      description: The action's args.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Value"}
          example: {to: bob, amount: "5", symbol: USD}
tags:
  - {name: Accounts, description: "Accounts with their keys, roles and data entries."}
  - {name: Audit, description: Signed checkpoints and RFC 6962 proofs about the log of receipts.}
  - {name: Calls, description: "Send transactions, and try them without sending."}
  - {name: Collections, description: "Queries, sums and exports of contracts' typed records."}
  - {name: Contracts, description: "Create, update, disable, enable and look up contracts."}
  - {name: Coordinations, description: "One change in several ledgers and services, or in none."}
  - {name: Events, description: "Read everything that happened, in order, from any point."}
  - {name: Fairness, description: "Who uses what, and each account's quotas."}
  - {name: Follows, description: "Copy a leader's trades. A follow is visible only to its owner. Amounts are decimal strings."}
  - {name: Groups, description: "Privacy groups. Their members and item hashes are on the ledger, their payloads are not."}
  - {name: Ledger, description: "Read transactions, blocks and state."}
  - {name: Locks, description: Keys that change in two phases.}
  - {name: Operations, description: Health and metrics. They need no key.}
  - {name: Organisations, description: "Accounts with members, admins and roles of their own."}
  - {name: Proposals, description: "How an account under shared control acts: one controller proposes, and others approve."}
  - {name: Runtime, description: "See why a contract failed, and try its next version on past transactions."}
  - {name: Sign-on, description: OpenID Connect. A listed provider's token works wherever an API key does.}
  - {name: Subscriptions, description: "Have the feed delivered to a webhook or to NATS. An account sees its own, and an admin all."}
  - {name: Validators, description: "See who validates. Validators themselves vote and cosign here."}
paths:
  /v1/accounts:
    post:
      tags: [Accounts]
      operationId: createAccount
      summary: Create an account
      description: |
        For the ledger's admins, or with `organisation` for that one's. The API key is shown once: a repeat under the same `Idempotency-Key` has none.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewAccount"}
            example: {name: alice}
      responses:
        "201": {$ref: "#/components/responses/AccountWithKey"}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Accounts]
      operationId: listAccounts
      summary: List accounts by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: role, in: query, description: Only those that hold this role now., schema: {type: string}}
        - {name: organisation, in: query, description: Only this organisation's account and members., schema: {type: string}}
        - {name: controller, in: query, description: Only those that name this account as a controller., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Account"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}:
    get:
      tags: [Accounts]
      operationId: getAccount
      summary: Show an account
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
      responses:
        "200":
          description: The account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
              example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/keys:
    post:
      tags: [Accounts]
      operationId: addAccountKey
      summary: Add or rotate a key
      description: |
        For the account itself and admins: its organisation's, if that governs itself. Only admins add `oidc`.
        Without `public_key` or `oidc` it makes an API key, which is shown once.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewAccountKey"}
            example: {read_only: true}
      responses:
        "201": {$ref: "#/components/responses/AccountWithKey"}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/keys/{key_id}:
    delete:
      tags: [Accounts]
      operationId: revokeAccountKey
      summary: Revoke a key
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: key_id, in: path, required: true, schema: {type: string}, example: 1b6453f0}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/control:
    put:
      tags: [Accounts]
      operationId: setAccountControl
      summary: Put an account under shared control
      description: |
        For whoever may change its keys, all of which it loses. From then on only a proposal of
        `sys.accounts/set_control` changes its control.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewControl"}
            example: {threshold: 2, accounts: [alice, bob, carol]}
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/roles/{role}:
    put:
      tags: [Accounts]
      operationId: grantRole
      summary: Grant a role, for good or until a time
      description: |
        Admins only. The roles are `admin`, `auditor`, `contract_developer` and `contract_validator`.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: role, in: path, required: true, schema: {type: string}, example: contract_developer}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {until: {type: string, format: date-time}}}
            example: {until: "2040-01-01T00:00:00Z"}
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Accounts]
      operationId: revokeRole
      summary: Revoke a role
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: role, in: path, required: true, schema: {type: string}, example: contract_developer}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/data:
    get:
      tags: [Accounts]
      operationId: listAccountData
      summary: List an account's data entries
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: prefix, in: query, description: Only keys that begin so., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StateItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: kyc, value: {level: 2}, block_num: 9}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/data/{key}:
    get:
      tags: [Accounts]
      operationId: getAccountData
      summary: Read a data entry
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StateItem"}
              example: {key: kyc, value: {level: 2}, block_num: 9}
        default: {$ref: "#/components/responses/Refused"}
    put:
      tags: [Accounts]
      operationId: setAccountData
      summary: Set one of your data entries
      description: |
        The body is the value. Every account and contract can read it.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Value"}
            example: {level: 2}
      responses:
        "200": {$ref: "#/components/responses/DataChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Accounts]
      operationId: deleteAccountData
      summary: Delete one of your data entries
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/DataChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/checkpoint:
    get:
      tags: [Audit]
      operationId: getCheckpoint
      summary: Show the newest signed checkpoint
      description: A C2SP signed note. Its lines are the ledger, the log's size, its root and the block; then come the signatures.
      parameters:
        - $ref: "#/components/parameters/Irreversible"
      responses:
        "200":
          description: The checkpoint, with the validators' cosignatures if they have made its block irreversible.
          content:
            text/plain:
              schema: {type: string}
              example: "indenture/5d41…\n10\nwfAq…\nblock/v1 7 77ab…\n\n— indenture/5d41… ChssPa…\n"
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions/{id}/proof:
    get:
      tags: [Audit]
      operationId: getInclusionProof
      summary: Prove that a receipt, with its events and writes, is in the log
      description: 404 `not_in_a_block` for an id that is unknown or pending. 409 `not_irreversible` if the validators have not cosigned within the wait.
      parameters:
        - $ref: "#/components/parameters/TransactionID"
        - $ref: "#/components/parameters/Irreversible"
        - {name: wait, in: query, description: "With `irreversible`, how long to wait for the validators. 10s by default, 60s at most.", schema: {type: string}}
        - name: reveal
          in: query
          description: "A sealed part to disclose, of those that the caller may see: `all`, `args`, `events`, `results`, `writes`, `error`, `transaction`, `event:NAME` or `key:CONTRACT/KEY`. May be repeated. 404 `unknown_part` if it picks none."
          schema: {type: array, items: {type: string}, maxItems: 100}
      responses:
        "200":
          description: The proof.
          content:
            application/json:
              schema:
                type: object
                required: [leaf, index, path, checkpoint]
                properties:
                  leaf: {type: string, format: byte, description: The receipt's exact bytes.}
                  index: {type: integer, format: int64}
                  path: {type: array, items: {type: string, format: byte}}
                  checkpoint: {type: string}
                  executor_keys: {$ref: "#/components/schemas/ExecutorKeys"}
                  parts:
                    type: array
                    description: With `reveal`, every sealed part in order. One that is not revealed has only its `hash`. A `value` is in base64.
                    items: {type: object}
              example: {leaf: eyJ2IjoxfQ==, index: 9, path: [47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=], checkpoint: "indenture/5d41…\n10\n…"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/consistency:
    get:
      tags: [Audit]
      operationId: getConsistencyProof
      summary: Prove that the log has only grown since an earlier checkpoint
      description: 409 `log_too_short` if a size is past the log's end.
      parameters:
        - {name: from, in: query, required: true, description: "The earlier size, which is a checkpoint's second line.", schema: {type: integer, format: int64, minimum: 1}, example: 1}
        - {name: to, in: query, description: "The later size. By default that of the newest checkpoint, which then comes with the proof.", schema: {type: integer, format: int64, minimum: 1}}
        - $ref: "#/components/parameters/Irreversible"
      responses:
        "200":
          description: The proof.
          content:
            application/json:
              schema:
                type: object
                required: [from, to, path]
                properties:
                  from: {type: integer, format: int64}
                  to: {type: integer, format: int64}
                  path: {type: array, items: {type: string, format: byte}}
                  checkpoint: {type: string}
              example: {from: 8, to: 10, path: [47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=], checkpoint: "indenture/5d41…\n10\n…"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/calls/{contract}/{action}:
    post:
      tags: [Calls]
      operationId: call
      summary: Call one action with an API key
      description: A refusal is 422 with the contract's `code`. A transaction that was aborted is 424.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/ActionInPath"
        - $ref: "#/components/parameters/PinnedVersion"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Args"}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions:
    post:
      tags: [Calls]
      operationId: submit
      summary: Send signed transactions, or several actions as one transaction
      description: |
        Signed transactions need no API key. Send one as the whole body, or up to 5,000 as lines, as a
        JSON array or under `transactions`. Many are answered with `items`, in the same order: a receipt,
        a pending transaction or a problem each.
      security: [{key: []}, {}]
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: Idempotency-Fingerprint
          in: header
          description: Compared in place of the actions when an idempotency key is used again.
          schema: {type: string}
        - name: brief
          in: query
          description: Shorten each executed item of a batch to `id`, `status`, `block_num` and `result`.
          schema: {type: boolean}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
            example: {actions: [{contract: token, action: transfer, args: {to: bob, amount: "5", symbol: USD}}]}
          application/jose:
            schema: {type: string, description: A compact JWS a line.}
      responses:
        "200":
          description: The receipt, or for a batch the outcome of each.
          content:
            application/json:
              schema:
                anyOf: [{$ref: "#/components/schemas/Receipt"}, {$ref: "#/components/schemas/Outcomes"}]
              example: {id: 9f2c…, status: executed, block_num: 7, result: null}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Ledger]
      operationId: listTransactions
      summary: List receipts, newest first
      parameters:
        - {name: account, in: query, description: Only those that this account sent., schema: {type: string}}
        - name: party
          in: query
          description: This account's statement. Only those that it sent or ran, or that name it in the args of an action or event.
          schema: {type: string}
        - {name: contract, in: query, description: Only those that ran this contract., schema: {type: string}}
        - {name: action, in: query, description: "Only those with an action of this name, which `contract` ran if that is given.", schema: {type: string}}
        - {name: status, in: query, description: "Only those that are `executed`, `failed` or `aborted`.", schema: {type: string}}
        - {name: since, in: query, description: "Only blocks of this time or later: RFC 3339, or a date, which begins at 00:00 UTC.", schema: {type: string}}
        - {name: before, in: query, description: Only blocks earlier than this time or date., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. It may be short or empty although more follows.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Receipt"}}
                  next: {type: string, nullable: true}
              example: {items: [{id: 9f2c…, status: executed, block_num: 7, sender: alice}], next: "9"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/dry-runs/{contract}/{action}:
    post:
      tags: [Calls]
      operationId: dryRunCall
      summary: Show what a call would do, storing nothing
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/ActionInPath"
        - $ref: "#/components/parameters/PinnedVersion"
      requestBody: {$ref: "#/components/requestBodies/Args"}
      responses:
        "200": {$ref: "#/components/responses/DryRun"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/dry-runs:
    post:
      tags: [Calls]
      operationId: dryRunActions
      summary: Show what several actions would do together, storing nothing
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
            example: {actions: [{contract: token, action: transfer, args: {to: bob, amount: "5", symbol: USD}}]}
      responses:
        "200": {$ref: "#/components/responses/DryRun"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/queries/{contract}/{action}:
    post:
      tags: [Calls]
      operationId: query
      summary: Run a read-only action on the committed state
      description: Any function of chaincode may be run. It is refused with `not_a_query` if it writes or sets an event.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/ActionInPath"
        - $ref: "#/components/parameters/PinnedVersion"
      requestBody: {$ref: "#/components/requestBodies/Args"}
      responses:
        "200":
          description: The action's result, and the block whose state it saw.
          content:
            application/json:
              schema:
                type: object
                required: [result, block_num]
                properties:
                  result: {$ref: "#/components/schemas/Value"}
                  block_num: {type: integer, format: int64}
              example: {result: "95", block_num: 7}
        default: {$ref: "#/components/responses/Refused"}
  /v1/pending:
    get:
      tags: [Calls]
      operationId: listPending
      summary: List waiting transactions, oldest first, with the reason
      parameters:
        - {name: contract, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Pending"}}
                  next: {type: string, nullable: true}
              example: {items: [{id: 9f2c…, status: pending, reason: breaker_open, contract: escrow}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/breakers:
    get:
      tags: [Calls]
      operationId: listBreakers
      summary: Show the circuit breaker of each contract that this executor has run
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Breaker"}}
                  next: {type: string, nullable: true}
              example: {items: [{contract: token, state: closed, failures: 0, openings: 0, waiting: 0}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/collections:
    get:
      tags: [Collections]
      operationId: listCollections
      summary: List collections, with their fields and tables
      parameters:
        - {name: contract, in: query, description: Only this contract's., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: By contract, then by name.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Collection"}}
                  next: {type: string, nullable: true}
              example:
                items:
                  - {contract: billing, name: invoices, prefix: "inv:", fields: [{name: supplier, type: text}, {name: due, type: time}], indexes: [[supplier, due]], table: reports.billing_invoices, ready: true, block_num: 42}
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/collections/{contract}/{name}:
    get:
      tags: [Collections]
      operationId: queryCollection
      summary: Filter, sort and sum a collection's records
      description: |
        The answer includes every block that the node had when the request arrived, and only records that the caller may see.
        With `Accept: text/csv` it is all matching rows. A bad query gets 400 `invalid_query`, and one that takes over
        5 seconds 400 `query_too_costly`. A collection that is still being filled or migrated gets 503 `collection_not_ready`.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - {name: name, in: path, required: true, description: The collection., schema: {type: string}, example: balances}
        - name: filters
          in: query
          description: |
            Each is a parameter of its own, in PostgREST's syntax: a field with a filter such as `amount=gt.10000`, or one of
            `or`, `and`, `select`, `order`, `limit`, `cursor`, `min_block` and `wait`.
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: string}, x-go-type: "struct{}"}
          example: {amount: gt.10000, order: amount.desc, limit: "50"}
      responses:
        "200":
          description: Without `select`, each item has `key`, `value` and `block_num`.
          headers:
            Indenture-Block: {description: The block that the answer is true of., schema: {type: integer, format: int64}}
          content:
            application/json:
              schema:
                type: object
                required: [items, next, block_num]
                properties:
                  items: {type: array, items: {type: object}}
                  next: {type: string, nullable: true}
                  block_num: {type: integer, format: int64}
              example: {items: [{key: "inv:17", value: {supplier: acme, amount: "12000.50"}, block_num: 40}], next: null, block_num: 42}
            text/csv:
              schema: {type: string}
              example: "key,supplier,amount,block_num\ninv:17,acme,12000.5,40\n"
        default: {$ref: "#/components/responses/Refused"}
  /v1/collections/rebuild:
    post:
      tags: [Collections]
      operationId: rebuildReports
      summary: Make the tables behind queries and SQL reports again
      description: For admins. Queries wait until their collection is filled.
      responses:
        "202":
          description: The rebuild has begun.
          content:
            application/json:
              schema: {type: object}
              example: {}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts:
    post:
      tags: [Contracts]
      operationId: createContract
      summary: Create a contract (103)
      description: |
        Needs the role `contract_developer`.
      parameters:
        - $ref: "#/components/parameters/For"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewContract"}
            example: {name: escrow, image: "registry.example/team/escrow:1", init: {arbiter: carol}}
      responses:
        "201":
          description: The contract. Its constructor has run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Contracts]
      operationId: listContracts
      summary: List contracts by name, without their ABIs
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: owner, in: query, description: Only this account's., schema: {type: string}}
        - {name: policy, in: query, description: Only those with this policy., schema: {type: string}}
        - {name: disabled, in: query, description: Only the disabled or only the others., schema: {type: boolean}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Contract"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}:
    get:
      tags: [Contracts]
      operationId: getContract
      summary: Show a contract
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
      responses:
        "200":
          description: The current version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        default: {$ref: "#/components/responses/Refused"}
    put:
      tags: [Contracts]
      operationId: updateContract
      summary: Make a new version (107)
      description: |
        Owner only. The state stays, and so does all that the request leaves out, except that a new `image`
        brings its own hash and ABI. An update that can break a caller, a subscriber or a scheduled action gets
        409 `breaking_change`, unless `allow_breaking` is set. With `prepare`, `warnings` names each such change.
        What `GET` shows can be edited and sent back; its `version` then counts as `if_version`.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/For"
        - {name: allow_breaking, in: query, description: Update whatever that breaks., schema: {type: boolean}}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractUpdate"}
            example: {image: "registry.example/team/escrow:2"}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/offer:
    put:
      tags: [Contracts]
      operationId: offerContract
      summary: Let another account take a contract over
      description: |
        Owner only. Nothing else changes until that account accepts.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractOffer"}
            example: {to: consortium}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Contracts]
      operationId: withdrawOffer
      summary: Take the offer of a contract back
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/accept:
    post:
      tags: [Contracts]
      operationId: acceptContract
      summary: Become the owner of a contract that is on offer to you
      description: |
        Needs the role `contract_developer`.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractAcceptance"}
            example: {if_version: 2}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/disable:
    post:
      tags: [Contracts]
      operationId: disableContract
      summary: Stop a contract from taking calls (106)
      description: |
        For its owner and admins. The state stays readable. Only an admin can undo what an admin did here.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractDisabling"}
            example: {reason: it pays twice}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/enable:
    post:
      tags: [Contracts]
      operationId: enableContract
      summary: Let a disabled contract take calls again
      description: |
        For admins while `disabled_by` is set, and otherwise for the owner. A contract that both disabled needs both.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/versions:
    get:
      tags: [Contracts]
      operationId: listContractVersions
      summary: List a contract's versions, oldest first, without their ABIs
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Contract"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/versions/{version}:
    get:
      tags: [Contracts]
      operationId: getContractVersion
      summary: Show one version, with warnings of what it broke
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - {name: version, in: path, required: true, schema: {type: integer, minimum: 1}, example: 2}
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/openapi.json:
    get:
      tags: [Contracts]
      operationId: getContractSpecification
      summary: Get a contract's own OpenAPI document
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - {name: version, in: query, description: By default the current one., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: OpenAPI 3.1 with a route for each action.
          content:
            application/json:
              schema: {type: object}
              example: {openapi: 3.1.0, info: {title: escrow, version: "2"}, paths: {}}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations:
    post:
      tags: [Coordinations]
      operationId: createCoordination
      summary: Make a change at several participants, all or nothing
      description: One that ends uncommitted is 409 `rolled_back` or `mixed_outcome`, with the member `coordination`.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CoordinationRequest"}
            example:
              participants:
                - {name: local, changes: [{key: order-7, value: paid}]}
                - {name: east, changes: [{key: order-7, value: shipped}]}
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "201":
          description: Proposed. Owners can now authorise their legs by its id.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Coordination"}
              example: {id: 5b1e…, requester: alice, status: proposed, decision: null, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: local, contract: token, coordinator: sys, attempts: 0}]}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Coordinations]
      operationId: listCoordinations
      summary: List coordinations, newest first, without their changes
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/CoordinationStatus"}}
        - {name: requester, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Coordination"}}
                  next: {type: string, nullable: true}
              example: {items: [], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}:
    get:
      tags: [Coordinations]
      operationId: getCoordination
      summary: Show a coordination's plan, decision and outcomes
      description: |
        Unless it is still a proposal, only its requester and admins see the `changes` of participants other than
        `local`, and the `detail` of their answers.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - {name: wait, in: query, description: "How long to wait for one that is under way to finish, such as `30s`. 60s at most.", schema: {type: string}}
      responses:
        "200":
          description: The coordination, whatever its status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Coordination"}
              example: {id: 5b1e…, requester: alice, status: mixed, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", outcome: forced, attempts: 1}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}/start:
    post:
      tags: [Coordinations]
      operationId: startCoordination
      summary: Carry out a proposal, as its requester or an admin
      description: One that ends uncommitted is 409 `rolled_back` or `mixed_outcome`, with the member `coordination`.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}/rollback:
    post:
      tags: [Coordinations]
      operationId: rollBackCoordination
      summary: Roll back what is not decided yet, as its requester or an admin
      description: After a decision to commit it is 409 `already_committed`.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/participants:
    get:
      tags: [Coordinations]
      operationId: listParticipants
      summary: List the participants that you may name
      responses:
        "200":
          description: All of them, in the operator's order.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Participant"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: local, kind: local, coordinator: sys, contracts: [sys.locks, token]}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/erasures:
    post:
      tags: [Calls]
      operationId: erase
      summary: Erase a sealed key's past values, or a transaction's sealed args and events
      description: |
        For the contract's owner. The receipt's `result` is the erasure's record. It is carried out in the
        background, and the key `erasure:ID` of `sys.erasure` then has `"done": true`.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ErasureRequest"}
            example: {contract: crm, key: "contact:17"}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/erasures/dry-run:
    post:
      tags: [Calls]
      operationId: dryRunErasure
      summary: List what an erasure would take
      description: It shows only the values that the caller may see. An erasure takes the others too.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ErasureRequest"}
            example: {contract: crm, key: "contact:17"}
      responses:
        "200":
          description: Nothing has changed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ErasurePreview"}
              example: {transactions: [{id: 9f2c…, block_num: 7}], more: false, keeps_value: false, public: 0}
        default: {$ref: "#/components/responses/Refused"}
  /v1/events:
    get:
      tags: [Events]
      operationId: streamEvents
      summary: Stream the feed as server-sent events
      description: |
        Each event's `id` is the cursor, `event` the `msg_type` and `data` a `FeedMessage`. With no
        cursor and no `from_block` the stream starts from now. A frame with only an `id` moves the
        cursor of a stream whose filter has passed nothing.
      parameters:
        - {name: Last-Event-ID, in: header, description: Go on after this cursor. It overrides the query., schema: {type: string}}
        - {name: ticket, in: query, description: "In place of a key, for a browser's `EventSource`.", schema: {type: string}}
        - {name: cursor, in: query, description: Go on after this cursor. It overrides `from_block`., schema: {type: string}}
        - $ref: "#/components/parameters/FeedFromBlock"
        - $ref: "#/components/parameters/FeedType"
        - $ref: "#/components/parameters/FeedContract"
        - $ref: "#/components/parameters/FeedAction"
        - $ref: "#/components/parameters/FeedEvent"
        - $ref: "#/components/parameters/FeedAccount"
        - $ref: "#/components/parameters/FeedArg"
        - $ref: "#/components/parameters/FeedIrreversible"
        - $ref: "#/components/parameters/FeedWrites"
      responses:
        "200":
          description: The stream.
          content:
            text/event-stream:
              schema: {type: string}
              example: |
                id: v1-5d41402a-8-0-7
                event: CommitBlock
                data: {"msg_type":"CommitBlock","id":"77ab…","block_num":7,"block_time":"2026-01-02T03:04:05Z","validated":true,"in_current_chain":true}
        "410": {$ref: "#/components/responses/CursorExpired"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/events/messages:
    get:
      tags: [Events]
      operationId: listMessages
      summary: Read the feed in pages
      description: With no cursor and no `from_block` the list starts at the oldest block that is kept.
      parameters:
        - {name: cursor, in: query, description: Go on after this cursor. It overrides `from_block`., schema: {type: string}}
        - $ref: "#/components/parameters/FeedFromBlock"
        - $ref: "#/components/parameters/FeedType"
        - $ref: "#/components/parameters/FeedContract"
        - $ref: "#/components/parameters/FeedAction"
        - $ref: "#/components/parameters/FeedEvent"
        - $ref: "#/components/parameters/FeedAccount"
        - $ref: "#/components/parameters/FeedArg"
        - $ref: "#/components/parameters/FeedIrreversible"
        - $ref: "#/components/parameters/FeedWrites"
        - $ref: "#/components/parameters/Limit"
        - {name: wait, in: query, description: "How long to wait for a first message, such as `30s`. None by default, 60s at most.", schema: {type: string}}
      responses:
        "200":
          description: A page. It may be short or empty although more follows.
          content:
            application/json:
              schema:
                type: object
                required: [items, next, cursor]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/FeedMessage"}}
                  next: {type: string, nullable: true, description: Null once the page has reached the ledger's head.}
                  cursor: {type: string, description: "Where to poll from, whether or not `next` is null."}
              example:
                items:
                  - cursor: v1-5d41402a-7-2-6
                    message_id: 7-1
                    msg_type: ApplyTrx
                    id: 9f2c…
                    block_num: 7
                    block_time: "2026-01-02T03:04:05Z"
                    sender: admin
                    status: executed
                    actions:
                      - receiver: token
                        code: token
                        action: issue
                        auth: [admin]
                        version: 1
                        depth: 0
                        data: ""
                        args: {to: bob, amount: "5", symbol: USD}
                        events: [{code: token, event: balance, data: "", args: {account: bob, symbol: USD, balance: "5"}}]
                next: null
                cursor: v1-5d41402a-8-0-7
        "410": {$ref: "#/components/responses/CursorExpired"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/events/status:
    get:
      tags: [Events]
      operationId: getFeedStatus
      summary: Show which blocks the feed holds
      responses:
        "200":
          description: The feed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedStatus"}
              example:
                ledger: 5d41402abc4b2a76b9719d911017c592
                oldest_block: 1
                head_block: 7
                irreversible_block: 7
                lag_blocks: 0
                stored_bytes: 5120
                oldest_cursor: v1-5d41402a-1-0-0
                cursor: v1-5d41402a-8-0-7
        default: {$ref: "#/components/responses/Refused"}
  /v1/events/tickets:
    post:
      tags: [Events]
      operationId: createTicket
      summary: Get a ticket that opens the stream without a header
      description: |
        A ticket opens `GET /v1/events` and nothing else. It expires five minutes after its last stream
        closed, twelve hours after it was made, or with the key that asked for it.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "201":
          description: The ticket.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedTicket"}
              example: {ticket: indt1_K3T…, expires_at: "2026-01-02T03:09:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/events/rebuild:
    post:
      tags: [Events]
      operationId: rebuildFeed
      summary: Empty the feed's store and fill it again from the ledger
      description: Needs the role `admin`. Cursors stay valid, and readers wait at theirs until the feed has come that far.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FeedRebuild"}
            example: {from_block: 1}
      responses:
        "202":
          description: The rebuild has begun. `/v1/events/status` shows how far it has come.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedRebuild"}
              example: {from_block: 1}
        default: {$ref: "#/components/responses/Refused"}
  /v1/usage:
    get:
      tags: [Fairness]
      operationId: getUsage
      summary: Show who uses the executor
      description: For admins.
      parameters:
        - $ref: "#/components/parameters/Top"
      responses:
        "200":
          description: The largest users.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
              example: {since: "2026-01-02T03:04:05Z", items: [{kind: account, name: bob, figures: {requests: 120, queued: 3, stored_bytes: 52311}}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/usage/registry:
    get:
      tags: [Accounts]
      operationId: getRegistryUsage
      summary: Show who uses the registry
      description: For admins. It covers the replica that answers. Its `stored_bytes` are groups' payloads.
      parameters:
        - $ref: "#/components/parameters/Top"
      responses:
        "200":
          description: The largest users.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
              example: {since: "2026-01-02T03:04:05Z", items: [{kind: account, name: bob, figures: {requests: 12, stored_bytes: 4096}}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/usage/events:
    get:
      tags: [Events]
      operationId: getEventsUsage
      summary: Show who uses the events service
      description: For admins. It covers the replica that answers.
      parameters:
        - $ref: "#/components/parameters/Top"
      responses:
        "200":
          description: The largest users.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
              example: {since: "2026-01-02T03:04:05Z", items: [{kind: account, name: bob, figures: {requests: 12, streams: 2}}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/usage/copier:
    get:
      tags: [Follows]
      operationId: getCopierUsage
      summary: Show who uses the copier
      description: For admins. It covers the replica that answers.
      parameters:
        - $ref: "#/components/parameters/Top"
      responses:
        "200":
          description: The largest users.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
              example: {since: "2026-01-02T03:04:05Z", items: [{kind: account, name: bob, figures: {requests: 12}}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/quotas:
    get:
      tags: [Fairness]
      operationId: listQuotas
      summary: List the accounts for which an admin has set a quota
      description: For admins.
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page, by name.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/QuotaPage"}
              example: {items: [{account: bob, rate: 100, stored_bytes: 1073741824, default: false, used_bytes: 52311, block_num: 42}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/quotas/{account}:
    get:
      tags: [Fairness]
      operationId: getQuota
      summary: Show an account's quotas, and what it has stored
      description: For the account itself and admins.
      parameters:
        - $ref: "#/components/parameters/QuotaAccount"
      responses:
        "200":
          description: The quotas in force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Quota"}
              example: {account: bob, rate: 100, stored_bytes: 1073741824, default: false, used_bytes: 52311, block_num: 42}
        default: {$ref: "#/components/responses/Refused"}
    patch:
      tags: [Fairness]
      operationId: setQuota
      summary: Set an account's quotas
      description: For admins. A quota that is left out stays as it is, and 0 allows nothing.
      parameters:
        - $ref: "#/components/parameters/QuotaAccount"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/QuotaChange"}
            example: {rate: 100, stored_bytes: 1073741824}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Fairness]
      operationId: resetQuota
      summary: Give an account the default quotas again
      description: For admins.
      parameters:
        - $ref: "#/components/parameters/QuotaAccount"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/venues:
    get:
      tags: [Follows]
      operationId: listVenues
      summary: List the venues that the operator has switched on
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Venue"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: ledger, description: The contract exchange on this ledger., default_mode: live, poll_interval: 2s, rate_limited: false, agent: copier, agent_public_key: 11qY…}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows:
    post:
      tags: [Follows]
      operationId: createFollow
      summary: Follow a leader from now on
      description: |
        On the venue `ledger`, first grant the account `copier` the right to trade, or this is 422 `not_granted`.
        On `hyperliquid` and `evm` a follow starts on paper, and goes live only when it is armed.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewFollow"}
            example: {leader: alice, multiplier: "0.5", max_order_value: "1000"}
      responses:
        "201": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Follows]
      operationId: listFollows
      summary: List your follows, oldest first
      parameters:
        - {name: state, in: query, description: "`active`, `paused` or `stopped`.", schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Follow"}}
                  next: {type: string, nullable: true}
              example: {items: [], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}:
    get:
      tags: [Follows]
      operationId: getFollow
      summary: Show a follow with its positions, totals and alerts
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
    patch:
      tags: [Follows]
      operationId: changeFollow
      summary: Change settings
      description: Those left out stay as they are, and null restores the default.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FollowSettings"}
            example: {reduce_only: true}
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Follows]
      operationId: stopFollow
      summary: Stop for good
      description: Its positions stay until it is flattened, and its journal stays readable.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/pause:
    post:
      tags: [Follows]
      operationId: pauseFollow
      summary: Skip the leader's fills, exits too, until resumed
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/resume:
    post:
      tags: [Follows]
      operationId: resumeFollow
      summary: Go on after a pause, making up for the exits but not the entries
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/flatten:
    post:
      tags: [Follows]
      operationId: flattenFollow
      summary: Close every position that the follow holds
      description: It works in any state. `flattening` is true until each position has its record in the journal.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/arm:
    post:
      tags: [Follows]
      operationId: armFollow
      summary: Go from paper to live orders, or replace the agent key
      description: Paper positions and totals are dropped. The key is stored encrypted and never shown.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                agent_key: {type: string, description: "On `hyperliquid`: the private key of an API wallet that the follower has approved. On `evm`: that of the follower's own wallet."}
            example: {agent_key: 0x01…}
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/disarm:
    post:
      tags: [Follows]
      operationId: disarmFollow
      summary: Go back to paper, and forget the agent key
      description: It is 409 `not_flat` while the follow holds a position.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/FollowShown"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/webhook:
    put:
      tags: [Follows]
      operationId: setFollowWebhook
      summary: Post the follow's alerts to a URL
      description: |
        It replaces any earlier webhook, and begins with the alerts that the follow has now. Posts are signed as
        Standard Webhooks. An address that is not public is 403 `target_not_allowed`, unless the operator allows it.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string}
            example: {url: "https://example.com/alerts"}
      responses:
        "200":
          description: The webhook, and this once its secret.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NewFollowWebhook"}
              example: {host: example.com, secret: whsec_MfKQ…}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Follows]
      operationId: removeFollowWebhook
      summary: Post no more alerts
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "204": {description: The follow has no webhook.}
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/journal:
    get:
      tags: [Follows]
      operationId: listJournal
      summary: List what became of each of the leader's fills, and why
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - {name: order, in: query, description: "`asc` (oldest first, the default) or `desc`.", schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. A cursor is a record's `num`.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/JournalRecord"}}
                  next: {type: string, nullable: true}
              example:
                items:
                  - {num: 1, time: "2026-01-02T03:04:05.1Z", mode: live, market: GOLD/USD, side: buy, kind: entry, decision: copied, reason: entry, detail: "", hash: 9f2c…, tid: 7, leader_time: "2026-01-02T03:04:05Z", leader_size: "10", leader_price: "100", leader_fee: "0", leader_profit: "0", size: "1", price: "100.1", fee: "0", profit: "0", slippage_bps: "10", lag_ms: 100, position: "1", drift: "0", orders: [0x5b1e…]}
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/journal.csv:
    get:
      tags: [Follows]
      operationId: exportJournal
      summary: Download the journal as CSV
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
      responses:
        "200":
          description: A header with the members of a record, then the records, oldest first.
          content:
            text/csv:
              schema: {type: string}
              example: "num,time,mode,market,side,kind,decision,reason,…"
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/journal/stream:
    get:
      tags: [Follows]
      operationId: streamJournal
      summary: Follow the journal as server-sent events
      description: "`id` is the record's `num`, `event` is `record`, and `data` the record. Without a cursor it starts from now."
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - {name: cursor, in: query, description: "Start after this `num`. 0 gives every record.", schema: {type: string}}
        - {name: Last-Event-ID, in: header, description: "Overrides `cursor`.", schema: {type: string}}
      responses:
        "200":
          description: The stream.
          content:
            text/event-stream:
              schema: {type: string}
              example: "id: 1\nevent: record\ndata: {\"num\":1,…}\n\n"
        default: {$ref: "#/components/responses/Refused"}
  /v1/follows/{id}/equity:
    get:
      tags: [Follows]
      operationId: listEquity
      summary: Show the follower's equity beside the leader's over time
      description: Oldest first. Where there are more samples than `limit`, they are picked evenly, the newest among them.
      parameters:
        - $ref: "#/components/parameters/FollowInPath"
        - {name: from, in: query, schema: {type: string, format: date-time}}
        - {name: to, in: query, schema: {type: string, format: date-time}}
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The samples. `next` is always null.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/EquitySample"}}
                  next: {type: string, nullable: true}
              example: {items: [{time: "2026-01-02T03:04:05Z", mode: live, equity: "1012.5", leader_equity: "10130", net_profit: "12.5"}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups:
    post:
      tags: [Groups]
      operationId: createGroup
      summary: Create a group, with yourself among its owners and members
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewGroup"}
            example: {name: deal-7, members: [bob]}
      responses:
        "201":
          description: The group.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Group"}
              example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Groups]
      operationId: listGroups
      summary: List groups by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: owner, in: query, description: Only those with this owner., schema: {type: string}}
        - {name: member, in: query, description: Only those with this member., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Group"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}:
    get:
      tags: [Groups]
      operationId: getGroup
      summary: Show a group
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
      responses:
        "200":
          description: The group.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Group"}
              example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/members/{account}:
    put:
      tags: [Groups]
      operationId: addGroupMember
      summary: Add a member
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: removeGroupMember
      summary: Remove a member
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/owners/{account}:
    put:
      tags: [Groups]
      operationId: addGroupOwner
      summary: Add an owner
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: removeGroupOwner
      summary: Remove an owner
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/items:
    post:
      tags: [Groups]
      operationId: addGroupItem
      summary: Store a payload, and put its salted hash on the ledger
      description: |
        Members only. The body is the payload: any bytes, at most 16 MiB. With `prepare` it is kept for an hour,
        for the signed transaction to arrive. The answer has the salt in the header `Indenture-Salt`.
      parameters:
        - name: Indenture-Salt
          in: header
          description: 32 hexadecimal digits, to bring back a lost payload, or `none` for its bare SHA-256. Random by default.
          schema: {type: string}
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: hello
      responses:
        "201":
          description: The item.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/GroupItem"}
              example: {hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: false, block_num: 15}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Groups]
      operationId: listGroupItems
      summary: List a group's items by hash
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/GroupItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: false, block_num: 15}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/items/{hash}:
    get:
      tags: [Groups]
      operationId: getGroupPayload
      summary: Fetch a payload
      description: |
        Members only. An erased one is 410.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/ItemHashInPath"
      responses:
        "200":
          description: The bytes as they were sent.
          headers:
            Indenture-Salt: {description: "The item's salt, or `none`.", schema: {type: string}}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
              example: hello
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: eraseGroupItem
      summary: Erase a payload for good; its hash stays
      description: |
        For owners and the item's sender.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/ItemHashInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The item.
          content:
            application/json:
              schema: {anyOf: [{$ref: "#/components/schemas/GroupItem"}, {$ref: "#/components/schemas/PreparedChange"}]}
              example: {hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: true, block_num: 15}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/whoami:
    get:
      tags: [Ledger]
      operationId: whoami
      summary: Show whose key this is
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                type: object
                required: [account, key_id, roles, read_only]
                properties:
                  account: {type: string}
                  key_id: {type: string}
                  roles: {type: array, items: {type: string}}
                  read_only: {type: boolean}
                  service: {type: boolean}
                  access_token: {type: boolean}
                  expires: {type: string, format: date-time, description: When the key does.}
                  scope: {type: array, items: {type: string}, description: All that the key may send.}
                  organisation: {type: string}
                  organisation_roles: {type: array, items: {type: string}}
                  controls: {type: array, items: {type: string}, description: "The accounts that it controls, directly or through others."}
                  token_expires: {type: string, format: date-time, description: Of an OpenID Connect provider's token.}
              example: {account: alice, key_id: 1b6453f0, roles: [contract_developer], read_only: false}
        default: {$ref: "#/components/responses/Refused"}
  /v1/viewers/{account}:
    get:
      tags: [Ledger]
      operationId: getViewer
      summary: Show under which names an account sees sealed parts
      parameters:
        - {name: account, in: path, required: true, schema: {type: string}, example: alice}
      responses:
        "200":
          description: It sees a part whose audience lists any of `names`.
          content:
            application/json:
              schema:
                type: object
                required: [all, names]
                properties:
                  all: {type: boolean, description: "It has the role `auditor`, and sees every part."}
                  names: {type: array, items: {type: string}}
                  until: {type: string, format: date-time, description: When one of its roles runs out.}
              example: {all: false, names: [alice, acme, "group:deal-7"]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/ledger:
    get:
      tags: [Ledger]
      operationId: getLedger
      summary: Show the ledger's id, head and public keys
      responses:
        "200":
          description: The ledger.
          content:
            application/json:
              schema:
                type: object
                required: [id, head, irreversible, executor_key, checkpoint_key, recovery_key, validators]
                properties:
                  id: {type: string, description: The `ledger` claim of a signed transaction.}
                  head: {$ref: "#/components/schemas/BlockHeader"}
                  replica: {type: boolean, description: "True from a validator or a replica, which may be behind."}
                  irreversible: {type: integer, format: int64}
                  executor_key: {type: string, format: byte, description: The key that signs the next block.}
                  executor_keys: {$ref: "#/components/schemas/ExecutorKeys"}
                  checkpoint_key: {type: string, description: The same key as a signed-note verifier.}
                  recovery_key: {type: string, format: byte}
                  rules: {type: integer, description: The version of the rules under which the next block runs.}
                  index:
                    type: object
                    description: How far the index that is stored behind the commit has come. No answer depends on that.
                    required: [stored, caught_up]
                    properties:
                      stored: {type: integer, format: int64, description: The transactions whose index is in Postgres. That of later ones is in memory.}
                      caught_up: {type: boolean, description: Nothing is left to store or to merge until more is committed.}
                  validators:
                    type: array
                    items:
                      type: object
                      required: [name, public_key]
                      properties:
                        name: {type: string}
                        public_key: {type: string, format: byte}
              example:
                id: 5d41402abc4b2a76b9719d911017c592
                head: {id: 77ab…, block_num: 7, previous: 03de…, block_time: "2026-01-02T03:04:05Z", first: 9, size: 10, root: c1f0…}
                irreversible: 7
                executor_key: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=
                checkpoint_key: indenture/5d41…+0a1b2c3d+Adda…
                recovery_key: PUAXw+hDiVqStwqnTRt+vJyYLM8uxJaMwM1V8Sr0Zgw=
                validators: []
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions/{id}:
    get:
      tags: [Ledger]
      operationId: getTransaction
      summary: Show a transaction with its receipt, whatever its status
      parameters:
        - $ref: "#/components/parameters/TransactionID"
        - {name: wait, in: query, description: How long to wait while it is pending. None by default., schema: {type: string}}
        - $ref: "#/components/parameters/Until"
      responses:
        "200":
          description: The receipt. While the status is `pending` it has a `reason` in place of the outcome.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
              example: {id: 9f2c…, status: executed, block_num: 7, sender: alice, transaction: eyJhbGciOiJub25lIn0.eyJ2…}
        default: {$ref: "#/components/responses/Refused"}
  /v1/blocks:
    get:
      tags: [Ledger]
      operationId: listBlocks
      summary: List block headers, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/BlockHeader"}}
                  next: {type: string, nullable: true}
              example:
                items: [{id: 77ab…, block_num: 7, previous: 03de…, block_time: "2026-01-02T03:04:05Z", first: 9, size: 10, root: c1f0…}]
                next: "7"
        default: {$ref: "#/components/responses/Refused"}
  /v1/blocks/{num}:
    get:
      tags: [Ledger]
      operationId: getBlock
      summary: Show a block with its transactions and votes
      parameters:
        - {name: num, in: path, required: true, schema: {type: integer, format: int64}, example: 1}
      responses:
        "200":
          description: The block.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Block"}
              example:
                id: 77ab…
                block_num: 7
                previous: 03de…
                block_time: "2026-01-02T03:04:05Z"
                first: 9
                size: 10
                root: c1f0…
                checkpoint: "indenture/5d41…\n10\n…"
                transactions: [{transaction: eyJhbGciOiJub25lIn0.eyJ2…, receipt: {id: 9f2c…, status: executed}}]
        default: {$ref: "#/components/responses/Refused"}
  /v1/stream:
    get:
      tags: [Ledger]
      operationId: streamBlocks
      summary: Follow the blocks, as services and replicas do
      description: |
        An endless stream, a JSON object a line: `block` if there is one, `irreversible` and `head`.
        Applications are better served by `/v1/events`. Accounts share 64 streams, and the one with the most
        gives way. The header `Prefer` may list `sparse`, which leaves out most blocks in which `prefix` keeps
        nothing, and `lengths`, which without `bodies` gives each entry the `length` of its receipt in bytes.
      parameters:
        - {name: from_block, in: query, schema: {type: integer, format: int64, default: 1}}
        - {name: bodies, in: query, description: Add each transaction's JWS and the votes., schema: {type: boolean}}
        - {name: parts, in: query, description: "Add the sealed parts that the caller may see, as `bodies` does too.", schema: {type: boolean}}
        - name: prefix
          in: query
          description: Keep only the transactions that ran a contract whose name begins so.
          schema: {type: string}
        - name: rules
          in: query
          description: |
            The newest version of the rules that the reader can check. Under later ones the answer is 409
            `upgrade_needed`. For a validator that asks for `bodies` the default is 1.
          schema: {type: integer, minimum: 1}
      responses:
        "200":
          description: The stream.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: '{"irreversible":7,"head":7}'
        default: {$ref: "#/components/responses/Refused"}
  /v1/state/{contract}:
    get:
      tags: [Ledger]
      operationId: listState
      summary: List a contract's keys, in byte order
      description: |
        The list ends when `next` is null. A page is shorter than `limit` where values are large. With `at_block` it is
        also short, or empty, after thousands of keys that were deleted or not yet written at that block.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - {name: prefix, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/AtBlock"
        - $ref: "#/components/parameters/AtTime"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. Give every page the same `at_block` for one consistent list.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StateItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: "balance:USD:bob", value: "5", block_num: 7}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/state/{contract}/{key}:
    get:
      tags: [Ledger]
      operationId: getState
      summary: Read one key
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/KeyInPath"
        - $ref: "#/components/parameters/AtBlock"
        - $ref: "#/components/parameters/AtTime"
      responses:
        "200":
          description: The value, and the block that wrote it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StateItem"}
              example: {key: "balance:USD:bob", value: "5", block_num: 7}
        default: {$ref: "#/components/responses/Refused"}
  /v1/history/{contract}/{key}:
    get:
      tags: [Ledger]
      operationId: listHistory
      summary: List the values that a key has had, newest first
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/KeyInPath"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. A null value is a deletion.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [value, block_num, block_time, position, id]
                      properties:
                        value: {$ref: "#/components/schemas/Value"}
                        block_num: {type: integer, format: int64}
                        block_time: {type: string, format: date-time}
                        position: {type: integer, format: int64}
                        id: {type: string, description: The transaction that wrote it.}
                        audience: {$ref: "#/components/schemas/Audience"}
                        erased: {type: boolean, description: The value is null only because it has been erased.}
                  next: {type: string, nullable: true}
              example: {items: [{value: "5", block_num: 7, block_time: "2026-01-02T03:04:05Z", position: 9, id: 9f2c…}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks:
    get:
      tags: [Locks]
      operationId: listLocks
      summary: List keys in byte order, or the held locks, oldest first
      parameters:
        - {name: prefix, in: query, description: Not with `older_than`., schema: {type: string}}
        - name: older_than
          in: query
          description: Only locks held for at least this long, such as `5m`. With `0s`, all that are held.
          schema: {type: string}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. It may be short and still have a successor.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Lock"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: seat, value: null, state: LOCKED, lock_value: taken, owner: alice, holder: alice}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}:
    get:
      tags: [Locks]
      operationId: getLock
      summary: Show a key with its lock, storing nothing
      description: 404 `DataIsNotExist` if the key is neither committed nor locked.
      parameters:
        - $ref: "#/components/parameters/LockKey"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Lock"}
              example: {key: seat, value: free, state: LOCKED, lock_value: taken, owner: alice, holder: alice, locked_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/set:
    post:
      tags: [Locks]
      operationId: setLock
      summary: Lock a key with its next value
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsLocked`, 403 `not_key_owner`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockSetting"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/commit:
    post:
      tags: [Locks]
      operationId: commitLock
      summary: Make the lock value the value, and unlock
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsNotLocked`, 409 `DataIsInconsistent`, 403 `not_lock_holder`, 409 `lock_is_prepared`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockEnding"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/rollback:
    post:
      tags: [Locks]
      operationId: rollBackLock
      summary: Keep the old value, and unlock
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsNotLocked`, 409 `DataIsInconsistent`, 403 `not_lock_holder`, 409 `lock_is_prepared`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockEnding"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/get:
    post:
      tags: [Locks]
      operationId: auditLock
      summary: Read the committed value in a transaction
      description: "The value is the receipt's `result`. Refusals: 400 `DataKeyIsNull`, 404 `DataIsNotExist`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/force:
    post:
      tags: [Locks]
      operationId: forceLock
      summary: Roll back another account's lock, as an admin
      description: "The other keys of its global id are rolled back with it."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockForcing"}
            example: {reason: its coordinator is gone}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/reassign:
    post:
      tags: [Locks]
      operationId: reassignLock
      summary: Give a key another owner, as an admin
      description: "The old owner's writers lose the key. Its value stays, and so does a lock that is held."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockReassigning"}
            example: {owner: shop, reason: the key is one of the shop's orders}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/allow:
    post:
      tags: [Locks]
      operationId: allowLockWriter
      summary: Let another account lock a key that you own
      description: "The key stays yours."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockWriter"}
            example: {writer: bob}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/disallow:
    post:
      tags: [Locks]
      operationId: disallowLockWriter
      summary: Take that back
      description: "A lock that the writer holds stays."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockWriter"}
            example: {writer: bob}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /healthz:
    get:
      tags: [Operations]
      operationId: getHealth
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
              example: {status: alive}
  /readyz:
    get:
      tags: [Operations]
      operationId: getReadiness
      summary: Whether every service takes requests
      description: Until then the answer is 503, and names what is awaited.
      security: []
      responses:
        "200":
          description: All are up.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
              example: {status: ready}
        default: {$ref: "#/components/responses/Refused"}
  /metrics:
    get:
      tags: [Operations]
      operationId: getMetrics
      summary: Prometheus metrics of all services
      description: |
        Only `indenture dev` serves them here, and asks for a key when it listens beyond loopback. A service
        that runs alone has a port of its own for them.
      security: [{}, {key: []}]
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
              example: 'indenture_executor_head_block{service="executor"} 42'
        default: {$ref: "#/components/responses/Refused"}
  /openapi.yaml:
    get:
      tags: [Operations]
      operationId: getSpecification
      summary: This specification
      description: "`/docs` shows it as a page on which to try each route."
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.3.
          content:
            application/yaml:
              example: {openapi: 3.0.3, info: {title: Indenture, version: "1"}}
  /v1/organisations:
    post:
      tags: [Organisations]
      operationId: createOrganisation
      summary: Create an organisation
      description: |
        For the ledger's admins, who run it until it has an admin of its own. `POST /v1/accounts` creates its members.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}}}
            example: {name: acme}
      responses:
        "201":
          description: The organisation. Its account has no keys yet.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Organisation"}
              example: {name: acme, admins: [], member_count: 0, self_governed: false, block_num: 7}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Organisations]
      operationId: listOrganisations
      summary: List organisations by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Organisation"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: acme, admins: [acme.ann], member_count: 3, self_governed: true, block_num: 8}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}:
    get:
      tags: [Organisations]
      operationId: getOrganisation
      summary: Show an organisation
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
      responses:
        "200":
          description: The organisation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Organisation"}
              example: {name: acme, admins: [acme.ann], member_count: 3, self_governed: true, block_num: 8}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members:
    get:
      tags: [Organisations]
      operationId: listMembers
      summary: List an organisation's members by name
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Member"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: acme.ann, roles: [admin], grants: [{role: admin}]}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members/{account}:
    put:
      tags: [Organisations]
      operationId: addMember
      summary: Invite an account, or as that account join
      description: |
        The organisation's admins can change a member's keys, so both sides must ask.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/MembershipChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Organisations]
      operationId: removeMember
      summary: Take an account out, or an invitation back
      description: |
        For the organisation's admins. The account keeps its keys, and the ledger's admins can change them again.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/MembershipChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members/{account}/roles/{role}:
    put:
      tags: [Organisations]
      operationId: grantOrganisationRole
      summary: Grant a member a role, for good or until a time
      description: |
        For the organisation's admins. The role `admin` makes another.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/OrganisationRoleInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {until: {type: string, format: date-time}}}
            example: {until: "2040-01-01T00:00:00Z"}
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Organisations]
      operationId: revokeOrganisationRole
      summary: Revoke a member's role
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/OrganisationRoleInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals:
    post:
      tags: [Proposals]
      operationId: createProposal
      summary: Propose actions for an account that you are a controller of
      description: |
        It counts as your approval. Its id is that of this transaction. If any action is private, all are sealed.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewProposal"}
            example: {account: treasury, actions: [{contract: token, action: transfer, args: {to: bob, amount: "5", symbol: USD}}]}
      responses:
        "201":
          description: The proposal. It has run if one approval is enough.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Proposal"}
              example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Proposals]
      operationId: listProposals
      summary: List proposals, newest first, without their actions
      description: |
        An inbox is `?approver=NAME&status=open`. A page may be short or empty although `next` is set.
      parameters:
        - {name: account, in: query, description: Only this account's., schema: {type: string}}
        - {name: approver, in: query, description: "Only those that this account was asked to approve. With the caller's own name, also those that ask an account which it controls.", schema: {type: string}}
        - {name: status, in: query, description: "`open`, `executed`, `cancelled`, `expired` or `superseded`.", schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Proposal"}}
                  next: {type: string, nullable: true}
              example: {items: [{id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}:
    get:
      tags: [Proposals]
      operationId: getProposal
      summary: Show a proposal with its actions
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Proposal"}
              example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/approve:
    post:
      tags: [Proposals]
      operationId: approveProposal
      summary: Approve a proposal, which runs it if enough have
      description: |
        If one of its actions refuses, that is the answer. Nothing changes then, and you can approve again later.
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/withdraw:
    post:
      tags: [Proposals]
      operationId: withdrawApproval
      summary: Take your approval back
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/cancel:
    post:
      tags: [Proposals]
      operationId: cancelProposal
      summary: Close a proposal that you made
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/dry-run:
    post:
      tags: [Proposals]
      operationId: dryRunProposal
      summary: Show what a proposal would do now, storing nothing
      description: |
        For its account's controllers, and for theirs. A read-only key will do.
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
      responses:
        "200": {$ref: "#/components/responses/DryRun"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/logs/{contract}:
    get:
      tags: [Runtime]
      operationId: getLogs
      summary: Show what a contract printed, and its failures
      description: |
        For the contract's owner and admins. A JSON object a line: `time`, `text`, and `stream`, which is
        `stdout`, `stderr` or `executor`. An empty line is a heartbeat.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - {name: tail, in: query, description: How many of the newest lines to begin with., schema: {type: integer, minimum: 0, default: 1000}}
        - {name: follow, in: query, description: Go on with new lines as they come., schema: {type: boolean}}
      responses:
        "200":
          description: The lines, oldest first.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: '{"time":"2026-01-02T03:04:05Z","stream":"stderr","text":"no such deal"}'
        default: {$ref: "#/components/responses/Refused"}
  /v1/debug/{contract}:
    post:
      tags: [Runtime]
      operationId: startDebugging
      summary: Let a program of your own take a contract's calls
      description: |
        For the contract's owner and admins, under `indenture dev` alone. While a program is connected with
        these settings it has the calls, with no time-out. Asking again gives the same settings.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
      responses:
        "200":
          description: The program's `INDENTURE_CONTRACT`, `INDENTURE_ADDRESS` and `INDENTURE_TOKEN`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Debugger"}
              example: {contract: escrow, address: "http://127.0.0.1:40213", token: eyJhbGciOiJSUzI1NiJ9.eyJp…}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Runtime]
      operationId: stopDebugging
      summary: Void the debugger's token, and give the calls back to the container
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
      responses:
        "204": {description: No program has the contract's calls.}
        default: {$ref: "#/components/responses/Refused"}
  /v1/replays:
    post:
      tags: [Runtime]
      operationId: replay
      summary: Run past transactions again, storing nothing, and show what differs
      description: |
        Any account may replay one transaction on the code that it ran on. A range or a candidate is for the
        contract's owner and admins.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Replay"}
            example:
              contract: escrow
              from_block: 100
              candidate: {image: "registry.example/team/escrow:2", image_hash: "sha256:0f3a…"}
      responses:
        "200":
          description: |
            A JSON object a line, with one member each. A `transaction` has `id`, `block_num`, `actions` and
            `differences`, and when it was asked for by id the new `receipt`. A difference has a `kind` (`outcome`,
            `write`, `event`, `action` or `result`), and `recorded` and `replayed`, each null where there is none.
            `progress` comes every second. The last line is `summary`, with the same members, or else `error`, a problem.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: |
                {"transaction":{"id":"9f2c…","block_num":107,"actions":["escrow.release"],"differences":[{"kind":"write","recorded":{"contract":"escrow","key":"fee","value":"1"},"replayed":{"contract":"escrow","key":"fee","value":"2"}}]}}
                {"summary":{"block_num":120,"to_block":120,"replayed":14,"differing":1,"skipped":0}}
        default: {$ref: "#/components/responses/Refused"}
  /v1/schedules:
    get:
      tags: [Calls]
      operationId: listSchedules
      summary: List the actions that contracts have scheduled, earliest first
      description: With `contract` they are in the order of their names.
      parameters:
        - {name: contract, in: query, description: Only those that this contract scheduled., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. It is shorter than `limit` where args are large.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/ScheduledAction"}}
                  next: {type: string, nullable: true}
              example:
                items:
                  - contract: escrow
                    name: refund-7
                    at: "2026-01-02T03:04:05Z"
                    origin: 9f2c…
                    action: {contract: escrow, action: refund, args: {id: 7}}
                    status: waiting
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/sign-on:
    get:
      tags: [Sign-on]
      operationId: listLogins
      summary: List the providers at which a person can sign in to the dashboard
      security: []
      responses:
        "200":
          description: All of them. One that has not answered yet has no endpoints.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [name, label, issuer, client_id, scope]
                      properties:
                        name: {type: string, description: "The dashboard's redirect URI is `/sign-on/{name}`."}
                        label: {type: string}
                        issuer: {type: string}
                        client_id: {type: string}
                        scope: {type: string}
                        authorization_endpoint: {type: string}
                        token_endpoint: {type: string}
                  next: {type: string, nullable: true}
              example:
                items:
                  - name: acme
                    label: Acme
                    issuer: https://login.acme.example
                    client_id: indenture
                    scope: openid
                    authorization_endpoint: https://login.acme.example/authorize
                    token_endpoint: https://login.acme.example/token
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions:
    get:
      tags: [Subscriptions]
      operationId: listSubscriptions
      summary: List subscriptions by name
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Subscription"}}
                  next: {type: string, nullable: true}
              example:
                items: [{name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z"}]
                next: null
        default: {$ref: "#/components/responses/Refused"}
    post:
      tags: [Subscriptions]
      operationId: createSubscription
      summary: Create a subscription
      description: "With no `cursor` and no `from_block` it starts from now. A `nats` sink needs the role `admin`."
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewSubscription"}
            example: {name: audit, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, from_block: 1}
      responses:
        "201":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-1-0-0, lag_blocks: 7, failures: 0, created_at: "2026-01-02T03:04:05Z", secret: whsec_MfKQ…}
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions/{name}:
    get:
      tags: [Subscriptions]
      operationId: getSubscription
      summary: Show a subscription with its lag
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
    patch:
      tags: [Subscriptions]
      operationId: updateSubscription
      summary: Replace a subscription's sink or filter
      description: "Its cursor does not move."
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SubscriptionChange"}
            example: {filter: {contract: [token]}}
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Subscriptions]
      operationId: deleteSubscription
      summary: Delete a subscription
      description: "A NATS stream is left as it is."
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "204":
          description: It is gone.
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions/{name}/pause:
    post:
      tags: [Subscriptions]
      operationId: pauseSubscription
      summary: Stop delivering, and keep the cursor
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: true, state: paused, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions/{name}/resume:
    post:
      tags: [Subscriptions]
      operationId: resumeSubscription
      summary: Go on delivering
      description: "A failing subscription tries again at once."
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions/{name}/rewind:
    post:
      tags: [Subscriptions]
      operationId: rewindSubscription
      summary: Move the cursor, back or forth
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SubscriptionStart"}
            example: {from_block: 1}
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-1-0-0, lag_blocks: 7, failures: 0, created_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/subscriptions/{name}/secret:
    post:
      tags: [Subscriptions]
      operationId: rotateSubscriptionSecret
      summary: Replace a webhook's signing secret
      parameters:
        - $ref: "#/components/parameters/SubscriptionName"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Subscription"}
              example: {name: audit, owner: alice, sink: {type: webhook, url: "https://example.com/hook"}, filter: {contract: [token]}, paused: false, state: active, cursor: v1-5d41402a-8-0-7, lag_blocks: 0, failures: 0, created_at: "2026-01-02T03:04:05Z", secret: whsec_MfKQ…}
        default: {$ref: "#/components/responses/Refused"}
  /v1/progress/{contract}:
    get:
      tags: [Runtime]
      operationId: getProgress
      summary: Show how far a contract's migration and indexes are
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
      responses:
        "200":
          description: Without `tasks`, the contract and all its indexes are ready.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Progress"}
              example:
                contract: invoices
                tasks:
                  - {kind: fill, collection: invoices, index: [supplier, due], index_id: 5be1c0de77aa, steps: 3, records: 6000, misfits: 0, started_at: "2026-01-02T03:04:05Z"}
                finished:
                  - {kind: migrate, action: split_names, steps: 12, records: 12000, misfits: 0, started_at: "2026-01-02T03:04:05Z", finished_at: "2026-01-02T03:04:08Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/rehearsals:
    post:
      tags: [Runtime]
      operationId: rehearse
      summary: Run an update with its migration on a copy of the state, storing nothing
      description: |
        For the contract's owner and admins. The body is the args of the action `sys.contracts/update`, as
        `PUT /v1/contracts/{name}?prepare=true` gives them. It must have `name`, and a new `image` needs its
        `image_hash` and `abi`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractUpdate"}
            example: {name: invoices, migrate: split_names}
      responses:
        "200":
          description: |
            A JSON object a line, with one member each. `progress` comes before each step, and has `block_num`, `tasks`
            and `finished`. The last line is `summary`, with the same members, or else `error`, a problem.
            A summary has `tasks` left if the rehearsal met its limits. It has `partial` if the contract is confidential
            and the caller no auditor: sealed values that the caller may not see were then absent.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: |
                {"summary":{"block_num":120,"tasks":[],"finished":[{"kind":"migrate","action":"split_names","steps":12,"records":12000,"misfits":0}]}}
        default: {$ref: "#/components/responses/Refused"}
  /v1/validators:
    get:
      tags: [Validators]
      operationId: listValidators
      summary: Show each validator, whether it answers, and how far it has cosigned
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [items, next, quorum, finality, warnings]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [name, public_key, present, cosigned_block]
                      properties:
                        name: {type: string}
                        public_key: {type: string, format: byte}
                        present: {type: boolean, description: It has asked for ballots in the last three seconds.}
                        seen_at: {type: string, format: date-time}
                        cosigned_block: {type: integer, format: int64, description: 0 until it first cosigns for this executor.}
                        rules: {type: integer, description: The newest version of the rules that it has said it knows.}
                  next: {type: string, nullable: true}
                  quorum: {type: integer, description: How many must agree with a guarded call.}
                  finality: {type: integer, description: How many must cosign a block.}
                  warnings: {type: array, items: {type: string}}
              example:
                items: [{name: validator-1, public_key: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=, present: true, cosigned_block: 7}]
                next: null
                quorum: 1
                finality: 1
                warnings: [a set of 1 can lose no validator; 4 is the smallest that can]
        default: {$ref: "#/components/responses/Refused"}
  /v1/ballots:
    get:
      tags: [Validators]
      operationId: listBallots
      summary: Fetch the runs that wait for votes (validators only)
      description: The request is held for up to a second while there is none.
      parameters:
        - {name: after, in: query, description: The last ballot that the validator has seen., schema: {type: integer, format: int64}}
        - {name: rules, in: query, description: The newest version of the rules that it knows., schema: {type: integer, minimum: 1, default: 1}}
      responses:
        "200":
          description: The open ballots after that one.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [v, ballot, block_num, time, calls]
                      properties:
                        v: {type: integer}
                        ballot: {type: integer, format: int64}
                        block_num: {type: integer, format: int64, description: The block on whose state to run the calls.}
                        time: {type: string, format: date-time}
                        calls:
                          type: array
                          items:
                            type: object
                            required: [transaction, auth, seed, result]
                            properties:
                              transaction: {type: string, description: The compact JWS.}
                              auth: {type: string}
                              key_id: {type: string}
                              seed: {type: string}
                              private: {type: boolean, description: The transaction is to be one of its receipt's sealed parts.}
                              result: {type: string, description: The digest of the executor's result.}
                  next: {type: string, nullable: true}
              example:
                items:
                  - v: 1
                    ballot: 12
                    block_num: 7
                    time: "2026-01-02T03:04:05Z"
                    calls: [{transaction: eyJhbGciOiJub25lIn0.eyJ2…, auth: api_key, key_id: 1b6453f0, seed: 5e0a…, result: c1f0…}]
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/ballots/{ballot}/votes:
    post:
      tags: [Validators]
      operationId: castVote
      summary: Vote on a ballot (validators only)
      parameters:
        - {name: ballot, in: path, required: true, schema: {type: integer, format: int64}, example: 12}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [results, signature]
              properties:
                results: {type: string, format: byte, description: "The digests agreed with, 32 bytes each, in the ballot's order."}
                signature: {type: string, format: byte}
                differs: {$ref: "#/components/schemas/Receipt"}
                lacks: {type: string, description: "A contract on whose calls it cannot vote, since it lacks some of its sealed values."}
            example: {results: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=, signature: c2lnbmF0dXJl}
      responses:
        "204": {description: "Counted, or no longer needed."}
        default: {$ref: "#/components/responses/Refused"}
  /v1/cosignatures:
    post:
      tags: [Validators]
      operationId: cosign
      summary: Cosign checkpoints (validators only)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [items]
              properties:
                items:
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    required: [block_num, line]
                    properties:
                      block_num: {type: integer, format: int64}
                      line: {type: string, description: A C2SP tlog-cosignature line.}
            example: {items: [{block_num: 7, line: "— validator-1 CixHbwAAAABpV…\n"}]}
      responses:
        "204": {description: Taken.}
        default: {$ref: "#/components/responses/Refused"}
