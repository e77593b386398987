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
  responses:
    Refused:
      description: The request was refused or could not be served.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {title: Unauthorized, status: 401, code: unauthenticated, detail: the API key is not valid}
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
