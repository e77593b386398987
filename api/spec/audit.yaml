tags:
  - {name: Audit, description: Signed checkpoints and RFC 6962 proofs about the log of receipts.}
paths:
  /v1/checkpoint:
    get:
      tags: [Audit]
      operationId: getCheckpoint
      summary: Show the newest signed checkpoint
      description: A C2SP signed note. Its lines are the ledger, the log's size, its root and the block; then come the signatures.
      parameters:
        - $ref: "#/components/parameters/Irreversible"
      responses:
        "200":
          description: The checkpoint, with the validators' cosignatures if they have made its block irreversible.
          content:
            text/plain:
              schema: {type: string}
              example: "indenture/5d41…\n10\nwfAq…\nblock/v1 7 77ab…\n\n— indenture/5d41… ChssPa…\n"
        default: {$ref: "#/components/responses/Refused"}
  /v1/transactions/{id}/proof:
    get:
      tags: [Audit]
      operationId: getInclusionProof
      summary: Prove that a receipt, with its events and writes, is in the log
      description: 404 `not_in_a_block` for an id that is unknown or pending. 409 `not_irreversible` if the validators have not cosigned within the wait.
      parameters:
        - $ref: "#/components/parameters/TransactionID"
        - $ref: "#/components/parameters/Irreversible"
        - {name: wait, in: query, description: "With `irreversible`, how long to wait for the validators. 10s by default, 60s at most.", schema: {type: string}}
        - name: reveal
          in: query
          description: "A sealed part to disclose, of those that the caller may see: `all`, `args`, `events`, `results`, `writes`, `error`, `transaction`, `event:NAME` or `key:CONTRACT/KEY`. May be repeated. 404 `unknown_part` if it picks none."
          schema: {type: array, items: {type: string}, maxItems: 100}
      responses:
        "200":
          description: The proof.
          content:
            application/json:
              schema:
                type: object
                required: [leaf, index, path, checkpoint]
                properties:
                  leaf: {type: string, format: byte, description: The receipt's exact bytes.}
                  index: {type: integer, format: int64}
                  path: {type: array, items: {type: string, format: byte}}
                  checkpoint: {type: string}
                  executor_keys: {$ref: "#/components/schemas/ExecutorKeys"}
                  parts:
                    type: array
                    description: With `reveal`, every sealed part in order. One that is not revealed has only its `hash`. A `value` is in base64.
                    items: {type: object}
              example: {leaf: eyJ2IjoxfQ==, index: 9, path: [47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=], checkpoint: "indenture/5d41…\n10\n…"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/consistency:
    get:
      tags: [Audit]
      operationId: getConsistencyProof
      summary: Prove that the log has only grown since an earlier checkpoint
      description: 409 `log_too_short` if a size is past the log's end.
      parameters:
        - {name: from, in: query, required: true, description: "The earlier size, which is a checkpoint's second line.", schema: {type: integer, format: int64, minimum: 1}, example: 1}
        - {name: to, in: query, description: "The later size. By default that of the newest checkpoint, which then comes with the proof.", schema: {type: integer, format: int64, minimum: 1}}
        - $ref: "#/components/parameters/Irreversible"
      responses:
        "200":
          description: The proof.
          content:
            application/json:
              schema:
                type: object
                required: [from, to, path]
                properties:
                  from: {type: integer, format: int64}
                  to: {type: integer, format: int64}
                  path: {type: array, items: {type: string, format: byte}}
                  checkpoint: {type: string}
              example: {from: 8, to: 10, path: [47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=], checkpoint: "indenture/5d41…\n10\n…"}
        default: {$ref: "#/components/responses/Refused"}
components:
  schemas:
    ExecutorKeys:
      type: array
      description: Every key that has signed blocks, oldest first. The ledger's id is a hash of the first.
      items:
        type: object
        required: [public_key]
        properties:
          public_key: {type: string, format: byte}
          handover: {type: string, format: byte, description: The signature by which the key before it names this one.}
          from_block: {type: integer, format: int64, description: The first block that it signs. The first key has none.}
  parameters:
    Irreversible:
      name: irreversible
      in: query
      description: Use the checkpoint of the newest irreversible block, in place of the newest of all.
      schema: {type: boolean}
