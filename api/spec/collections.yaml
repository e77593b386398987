tags:
  - {name: Collections, description: "Queries, sums and exports of contracts' typed records."}
paths:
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
components:
  schemas:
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
