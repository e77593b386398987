paths:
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
components:
  schemas:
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
