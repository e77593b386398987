tags:
  - {name: Fairness, description: "Who uses what, and each account's quotas."}
paths:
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
components:
  parameters:
    QuotaAccount: {name: account, in: path, required: true, schema: {type: string}}
    Top:
      name: top
      in: query
      description: List the accounts and the contracts that are among this many of the largest in any figure.
      schema: {type: integer, minimum: 1, maximum: 100, default: 10}
  schemas:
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
