tags:
  - {name: Follows, description: "Copy a leader's trades. A follow is visible only to its owner. Amounts are decimal strings."}
paths:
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
components:
  parameters:
    FollowInPath: {name: id, in: path, required: true, schema: {type: string}}
  responses:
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
  schemas:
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
