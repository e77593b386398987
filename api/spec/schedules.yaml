paths:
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
components:
  schemas:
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
