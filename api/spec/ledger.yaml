tags:
  - {name: Ledger, description: "Read transactions, blocks and state."}
paths:
  /v1/whoami:
    get:
      tags: [Ledger]
      operationId: whoami
      summary: Show whose key this is
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                type: object
                required: [account, key_id, roles, read_only]
                properties:
                  account: {type: string}
                  key_id: {type: string}
                  roles: {type: array, items: {type: string}}
                  read_only: {type: boolean}
                  service: {type: boolean}
                  access_token: {type: boolean}
                  expires: {type: string, format: date-time, description: When the key does.}
                  scope: {type: array, items: {type: string}, description: All that the key may send.}
                  organisation: {type: string}
                  organisation_roles: {type: array, items: {type: string}}
                  controls: {type: array, items: {type: string}, description: "The accounts that it controls, directly or through others."}
                  token_expires: {type: string, format: date-time, description: Of an OpenID Connect provider's token.}
              example: {account: alice, key_id: 1b6453f0, roles: [contract_developer], read_only: false}
        default: {$ref: "#/components/responses/Refused"}
  /v1/viewers/{account}:
    get:
      tags: [Ledger]
      operationId: getViewer
      summary: Show under which names an account sees sealed parts
      parameters:
        - {name: account, in: path, required: true, schema: {type: string}, example: alice}
      responses:
        "200":
          description: It sees a part whose audience lists any of `names`.
          content:
            application/json:
              schema:
                type: object
                required: [all, names]
                properties:
                  all: {type: boolean, description: "It has the role `auditor`, and sees every part."}
                  names: {type: array, items: {type: string}}
                  until: {type: string, format: date-time, description: When one of its roles runs out.}
              example: {all: false, names: [alice, acme, "group:deal-7"]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/ledger:
    get:
      tags: [Ledger]
      operationId: getLedger
      summary: Show the ledger's id, head and public keys
      responses:
        "200":
          description: The ledger.
          content:
            application/json:
              schema:
                type: object
                required: [id, head, irreversible, executor_key, checkpoint_key, recovery_key, validators]
                properties:
                  id: {type: string, description: The `ledger` claim of a signed transaction.}
                  head: {$ref: "#/components/schemas/BlockHeader"}
                  replica: {type: boolean, description: "True from a validator or a replica, which may be behind."}
                  irreversible: {type: integer, format: int64}
                  executor_key: {type: string, format: byte, description: The key that signs the next block.}
                  executor_keys: {$ref: "#/components/schemas/ExecutorKeys"}
                  checkpoint_key: {type: string, description: The same key as a signed-note verifier.}
                  recovery_key: {type: string, format: byte}
                  rules: {type: integer, description: The version of the rules under which the next block runs.}
                  index:
                    type: object
                    description: How far the index that is stored behind the commit has come. No answer depends on that.
                    required: [stored, caught_up]
                    properties:
                      stored: {type: integer, format: int64, description: The transactions whose index is in Postgres. That of later ones is in memory.}
                      caught_up: {type: boolean, description: Nothing is left to store or to merge until more is committed.}
                  validators:
                    type: array
                    items:
                      type: object
                      required: [name, public_key]
                      properties:
                        name: {type: string}
                        public_key: {type: string, format: byte}
              example:
                id: 5d41402abc4b2a76b9719d911017c592
                head: {id: 77ab…, block_num: 7, previous: 03de…, block_time: "2026-01-02T03:04:05Z", first: 9, size: 10, root: c1f0…}
                irreversible: 7
                executor_key: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=
                checkpoint_key: indenture/5d41…+0a1b2c3d+Adda…
                recovery_key: PUAXw+hDiVqStwqnTRt+vJyYLM8uxJaMwM1V8Sr0Zgw=
                validators: []
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions:
    get:
      tags: [Ledger]
      operationId: listTransactions
      summary: List receipts, newest first
      parameters:
        - {name: account, in: query, description: Only those that this account sent., schema: {type: string}}
        - name: party
          in: query
          description: This account's statement. Only those that it sent or ran, or that name it in the args of an action or event.
          schema: {type: string}
        - {name: contract, in: query, description: Only those that ran this contract., schema: {type: string}}
        - {name: action, in: query, description: "Only those with an action of this name, which `contract` ran if that is given.", schema: {type: string}}
        - {name: status, in: query, description: "Only those that are `executed`, `failed` or `aborted`.", schema: {type: string}}
        - {name: since, in: query, description: "Only blocks of this time or later: RFC 3339, or a date, which begins at 00:00 UTC.", schema: {type: string}}
        - {name: before, in: query, description: Only blocks earlier than this time or date., schema: {type: string}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. It may be short or empty although more follows.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Receipt"}}
                  next: {type: string, nullable: true}
              example: {items: [{id: 9f2c…, status: executed, block_num: 7, sender: alice}], next: "9"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions/{id}:
    get:
      tags: [Ledger]
      operationId: getTransaction
      summary: Show a transaction with its receipt, whatever its status
      parameters:
        - $ref: "#/components/parameters/TransactionID"
        - {name: wait, in: query, description: How long to wait while it is pending. None by default., schema: {type: string}}
        - $ref: "#/components/parameters/Until"
      responses:
        "200":
          description: The receipt. While the status is `pending` it has a `reason` in place of the outcome.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
              example: {id: 9f2c…, status: executed, block_num: 7, sender: alice, transaction: eyJhbGciOiJub25lIn0.eyJ2…}
        default: {$ref: "#/components/responses/Refused"}
  /v1/blocks:
    get:
      tags: [Ledger]
      operationId: listBlocks
      summary: List block headers, newest first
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
                  items: {type: array, items: {$ref: "#/components/schemas/BlockHeader"}}
                  next: {type: string, nullable: true}
              example:
                items: [{id: 77ab…, block_num: 7, previous: 03de…, block_time: "2026-01-02T03:04:05Z", first: 9, size: 10, root: c1f0…}]
                next: "7"
        default: {$ref: "#/components/responses/Refused"}
  /v1/blocks/{num}:
    get:
      tags: [Ledger]
      operationId: getBlock
      summary: Show a block with its transactions and votes
      parameters:
        - {name: num, in: path, required: true, schema: {type: integer, format: int64}, example: 1}
      responses:
        "200":
          description: The block.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Block"}
              example:
                id: 77ab…
                block_num: 7
                previous: 03de…
                block_time: "2026-01-02T03:04:05Z"
                first: 9
                size: 10
                root: c1f0…
                checkpoint: "indenture/5d41…\n10\n…"
                transactions: [{transaction: eyJhbGciOiJub25lIn0.eyJ2…, receipt: {id: 9f2c…, status: executed}}]
        default: {$ref: "#/components/responses/Refused"}
  /v1/stream:
    get:
      tags: [Ledger]
      operationId: streamBlocks
      summary: Follow the blocks, as services and replicas do
      description: |
        An endless stream, a JSON object a line: `block` if there is one, `irreversible` and `head`.
        Applications are better served by `/v1/events`. Accounts share 64 streams, and the one with the most
        gives way. The header `Prefer` may list `sparse`, which leaves out most blocks in which `prefix` keeps
        nothing, and `lengths`, which without `bodies` gives each entry the `length` of its receipt in bytes.
      parameters:
        - {name: from_block, in: query, schema: {type: integer, format: int64, default: 1}}
        - {name: bodies, in: query, description: Add each transaction's JWS and the votes., schema: {type: boolean}}
        - {name: parts, in: query, description: "Add the sealed parts that the caller may see, as `bodies` does too.", schema: {type: boolean}}
        - name: prefix
          in: query
          description: Keep only the transactions that ran a contract whose name begins so.
          schema: {type: string}
        - name: rules
          in: query
          description: |
            The newest version of the rules that the reader can check. Under later ones the answer is 409
            `upgrade_needed`. For a validator that asks for `bodies` the default is 1.
          schema: {type: integer, minimum: 1}
      responses:
        "200":
          description: The stream.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: '{"irreversible":7,"head":7}'
        default: {$ref: "#/components/responses/Refused"}
  /v1/state/{contract}:
    get:
      tags: [Ledger]
      operationId: listState
      summary: List a contract's keys, in byte order
      description: |
        The list ends when `next` is null. A page is shorter than `limit` where values are large. With `at_block` it is
        also short, or empty, after thousands of keys that were deleted or not yet written at that block.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - {name: prefix, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/AtBlock"
        - $ref: "#/components/parameters/AtTime"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. Give every page the same `at_block` for one consistent list.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StateItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: "balance:USD:bob", value: "5", block_num: 7}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/state/{contract}/{key}:
    get:
      tags: [Ledger]
      operationId: getState
      summary: Read one key
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/KeyInPath"
        - $ref: "#/components/parameters/AtBlock"
        - $ref: "#/components/parameters/AtTime"
      responses:
        "200":
          description: The value, and the block that wrote it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StateItem"}
              example: {key: "balance:USD:bob", value: "5", block_num: 7}
        default: {$ref: "#/components/responses/Refused"}
  /v1/history/{contract}/{key}:
    get:
      tags: [Ledger]
      operationId: listHistory
      summary: List the values that a key has had, newest first
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - $ref: "#/components/parameters/KeyInPath"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. A null value is a deletion.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [value, block_num, block_time, position, id]
                      properties:
                        value: {$ref: "#/components/schemas/Value"}
                        block_num: {type: integer, format: int64}
                        block_time: {type: string, format: date-time}
                        position: {type: integer, format: int64}
                        id: {type: string, description: The transaction that wrote it.}
                        audience: {$ref: "#/components/schemas/Audience"}
                        erased: {type: boolean, description: The value is null only because it has been erased.}
                  next: {type: string, nullable: true}
              example: {items: [{value: "5", block_num: 7, block_time: "2026-01-02T03:04:05Z", position: 9, id: 9f2c…}], next: null}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    TransactionID: {name: id, in: path, required: true, schema: {type: string}, description: 64 hexadecimal digits.}
    KeyInPath: {name: key, in: path, required: true, schema: {type: string}, description: Percent-encoded., example: "balance:USD:bob"}
    AtTime:
      name: at_time
      in: query
      description: Read the state as it stood after the last block of this time or earlier. RFC 3339.
      schema: {type: string}
    AtBlock:
      name: at_block
      in: query
      description: Read the state as it stood after this block.
      schema: {type: integer, format: int64, minimum: 1}
  schemas:
    StateItem:
      type: object
      required: [key, value, block_num]
      properties:
        key: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        block_num: {type: integer, format: int64}
        audience: {$ref: "#/components/schemas/Audience"}
        erased: {type: boolean, description: The past value is null only because it has been erased.}
    BlockHeader:
      type: object
      required: [id, block_num, previous, block_time, first, size, root]
      properties:
        v: {type: integer}
        ledger: {type: string}
        id: {type: string, description: The header's hash.}
        block_num: {type: integer, format: int64}
        previous: {type: string}
        block_time: {type: string, format: date-time}
        first: {type: integer, format: int64, description: The position of its first receipt.}
        size: {type: integer, format: int64, description: Receipts in the log after this block.}
        root: {type: string, description: The log's Merkle root.}
    Block:
      allOf:
        - $ref: "#/components/schemas/BlockHeader"
        - type: object
          required: [checkpoint, transactions]
          properties:
            checkpoint: {type: string}
            transactions:
              type: array
              items:
                type: object
                required: [receipt]
                properties:
                  transaction: {type: string, description: "The compact JWS, unless it is one of the parts."}
                  parts: {type: array, description: Absent unless the caller sees one., items: {$ref: "#/components/schemas/Part"}}
                  receipt: {$ref: "#/components/schemas/Receipt"}
            votes:
              type: array
              items:
                type: object
                required: [v, block_num, results, signatures]
                properties:
                  v: {type: integer}
                  block_num: {type: integer, format: int64, description: The block on which the batch was run.}
                  results: {type: string, format: byte, description: "The agreed results' digests, 32 bytes each."}
                  signatures: {type: object, additionalProperties: {type: string, format: byte}}
