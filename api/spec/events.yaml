tags:
  - {name: Events, description: "Read everything that happened, in order, from any point."}
paths:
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
components:
  parameters:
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
  responses:
    CursorExpired:
      description: The cursor is older than what is kept. The members `oldest_cursor` and `oldest_block` say what is.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Gone, status: 410, code: cursor_expired, detail: block 1 is no longer kept, oldest_cursor: v1-5d41402a-5-0-4, oldest_block: 5}
  schemas:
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
