tags:
  - {name: Runtime, description: "See why a contract failed, and try its next version on past transactions."}
paths:
  /v1/logs/{contract}:
    get:
      tags: [Runtime]
      operationId: getLogs
      summary: Show what a contract printed, and its failures
      description: |
        For the contract's owner and admins. A JSON object a line: `time`, `text`, and `stream`, which is
        `stdout`, `stderr` or `executor`. An empty line is a heartbeat.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
        - {name: tail, in: query, description: How many of the newest lines to begin with., schema: {type: integer, minimum: 0, default: 1000}}
        - {name: follow, in: query, description: Go on with new lines as they come., schema: {type: boolean}}
      responses:
        "200":
          description: The lines, oldest first.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: '{"time":"2026-01-02T03:04:05Z","stream":"stderr","text":"no such deal"}'
        default: {$ref: "#/components/responses/Refused"}
  /v1/debug/{contract}:
    post:
      tags: [Runtime]
      operationId: startDebugging
      summary: Let a program of your own take a contract's calls
      description: |
        For the contract's owner and admins, under `indenture dev` alone. While a program is connected with
        these settings it has the calls, with no time-out. Asking again gives the same settings.
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
      responses:
        "200":
          description: The program's `INDENTURE_CONTRACT`, `INDENTURE_ADDRESS` and `INDENTURE_TOKEN`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Debugger"}
              example: {contract: escrow, address: "http://127.0.0.1:40213", token: eyJhbGciOiJSUzI1NiJ9.eyJp…}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Runtime]
      operationId: stopDebugging
      summary: Void the debugger's token, and give the calls back to the container
      parameters:
        - $ref: "#/components/parameters/ContractInPath"
      responses:
        "204": {description: No program has the contract's calls.}
        default: {$ref: "#/components/responses/Refused"}
  /v1/replays:
    post:
      tags: [Runtime]
      operationId: replay
      summary: Run past transactions again, storing nothing, and show what differs
      description: |
        Any account may replay one transaction on the code that it ran on. A range or a candidate is for the
        contract's owner and admins.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Replay"}
            example:
              contract: escrow
              from_block: 100
              candidate: {image: "registry.example/team/escrow:2", image_hash: "sha256:0f3a…"}
      responses:
        "200":
          description: |
            A JSON object a line, with one member each. A `transaction` has `id`, `block_num`, `actions` and
            `differences`, and when it was asked for by id the new `receipt`. A difference has a `kind` (`outcome`,
            `write`, `event`, `action` or `result`), and `recorded` and `replayed`, each null where there is none.
            `progress` comes every second. The last line is `summary`, with the same members, or else `error`, a problem.
          content:
            application/x-ndjson:
              schema: {type: string}
              example: |
                {"transaction":{"id":"9f2c…","block_num":107,"actions":["escrow.release"],"differences":[{"kind":"write","recorded":{"contract":"escrow","key":"fee","value":"1"},"replayed":{"contract":"escrow","key":"fee","value":"2"}}]}}
                {"summary":{"block_num":120,"to_block":120,"replayed":14,"differing":1,"skipped":0}}
        default: {$ref: "#/components/responses/Refused"}
components:
  schemas:
    Debugger:
      type: object
      required: [contract, address, token]
      properties:
        contract: {type: string}
        address: {type: string}
        token: {type: string}
    Replay:
      type: object
      properties:
        transaction: {type: string, description: The id of the one transaction to replay.}
        contract:
          type: string
          description: Whose history to replay, and whose place the candidate takes. Beside `transaction` it is by default the first contract that ran.
        from_block: {type: integer, format: int64, minimum: 1, default: 1}
        to_block: {type: integer, format: int64, minimum: 1, description: Included. By default the newest.}
        cumulative: {type: boolean, description: "Let each transaction see what the replay of those before it wrote, and not what they recorded."}
        candidate:
          type: object
          required: [image, image_hash]
          properties:
            image: {type: string}
            image_hash: {type: string}
            abi: {$ref: "#/components/schemas/Value"}
