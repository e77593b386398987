tags:
  - {name: Validators, description: "See who validates. Validators themselves vote and cosign here."}
paths:
  /v1/validators:
    get:
      tags: [Validators]
      operationId: listValidators
      summary: Show each validator, whether it answers, and how far it has cosigned
      responses:
        "200":
          description: All of them, by name.
          content:
            application/json:
              schema:
                type: object
                required: [items, next, quorum, finality, warnings]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [name, public_key, present, cosigned_block]
                      properties:
                        name: {type: string}
                        public_key: {type: string, format: byte}
                        present: {type: boolean, description: It has asked for ballots in the last three seconds.}
                        seen_at: {type: string, format: date-time}
                        cosigned_block: {type: integer, format: int64, description: 0 until it first cosigns for this executor.}
                        rules: {type: integer, description: The newest version of the rules that it has said it knows.}
                  next: {type: string, nullable: true}
                  quorum: {type: integer, description: How many must agree with a guarded call.}
                  finality: {type: integer, description: How many must cosign a block.}
                  warnings: {type: array, items: {type: string}}
              example:
                items: [{name: validator-1, public_key: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=, present: true, cosigned_block: 7}]
                next: null
                quorum: 1
                finality: 1
                warnings: [a set of 1 can lose no validator; 4 is the smallest that can]
        default: {$ref: "#/components/responses/Refused"}
  /v1/ballots:
    get:
      tags: [Validators]
      operationId: listBallots
      summary: Fetch the runs that wait for votes (validators only)
      description: The request is held for up to a second while there is none.
      parameters:
        - {name: after, in: query, description: The last ballot that the validator has seen., schema: {type: integer, format: int64}}
        - {name: rules, in: query, description: The newest version of the rules that it knows., schema: {type: integer, minimum: 1, default: 1}}
      responses:
        "200":
          description: The open ballots after that one.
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
                      required: [v, ballot, block_num, time, calls]
                      properties:
                        v: {type: integer}
                        ballot: {type: integer, format: int64}
                        block_num: {type: integer, format: int64, description: The block on whose state to run the calls.}
                        time: {type: string, format: date-time}
                        calls:
                          type: array
                          items:
                            type: object
                            required: [transaction, auth, seed, result]
                            properties:
                              transaction: {type: string, description: The compact JWS.}
                              auth: {type: string}
                              key_id: {type: string}
                              seed: {type: string}
                              private: {type: boolean, description: The transaction is to be one of its receipt's sealed parts.}
                              result: {type: string, description: The digest of the executor's result.}
                  next: {type: string, nullable: true}
              example:
                items:
                  - v: 1
                    ballot: 12
                    block_num: 7
                    time: "2026-01-02T03:04:05Z"
                    calls: [{transaction: eyJhbGciOiJub25lIn0.eyJ2…, auth: api_key, key_id: 1b6453f0, seed: 5e0a…, result: c1f0…}]
                next: null
        default: {$ref: "#/components/responses/Refused"}
  /v1/ballots/{ballot}/votes:
    post:
      tags: [Validators]
      operationId: castVote
      summary: Vote on a ballot (validators only)
      parameters:
        - {name: ballot, in: path, required: true, schema: {type: integer, format: int64}, example: 12}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [results, signature]
              properties:
                results: {type: string, format: byte, description: "The digests agreed with, 32 bytes each, in the ballot's order."}
                signature: {type: string, format: byte}
                differs: {$ref: "#/components/schemas/Receipt"}
                lacks: {type: string, description: "A contract on whose calls it cannot vote, since it lacks some of its sealed values."}
            example: {results: 11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=, signature: c2lnbmF0dXJl}
      responses:
        "204": {description: "Counted, or no longer needed."}
        default: {$ref: "#/components/responses/Refused"}
  /v1/cosignatures:
    post:
      tags: [Validators]
      operationId: cosign
      summary: Cosign checkpoints (validators only)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [items]
              properties:
                items:
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    required: [block_num, line]
                    properties:
                      block_num: {type: integer, format: int64}
                      line: {type: string, description: A C2SP tlog-cosignature line.}
            example: {items: [{block_num: 7, line: "— validator-1 CixHbwAAAABpV…\n"}]}
      responses:
        "204": {description: Taken.}
        default: {$ref: "#/components/responses/Refused"}
