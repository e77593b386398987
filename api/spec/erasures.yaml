paths:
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
components:
  schemas:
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
