tags:
  - {name: Subscriptions, description: "Have the feed delivered to a webhook or to NATS. An account sees its own, and an admin all."}
paths:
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
components:
  parameters:
    SubscriptionName: {name: name, in: path, required: true, schema: {type: string}, example: audit}
  schemas:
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
