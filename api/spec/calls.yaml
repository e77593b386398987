tags:
  - {name: Calls, description: "Send transactions, and try them without sending."}
paths:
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
components:
  parameters:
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
  requestBodies:
    Args:
      description: The action's args.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Value"}
          example: {to: bob, amount: "5", symbol: USD}
  responses:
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
  schemas:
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
