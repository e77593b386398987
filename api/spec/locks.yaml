tags:
  - {name: Locks, description: Keys that change in two phases.}
paths:
  /v1/locks:
    get:
      tags: [Locks]
      operationId: listLocks
      summary: List keys in byte order, or the held locks, oldest first
      parameters:
        - {name: prefix, in: query, description: Not with `older_than`., schema: {type: string}}
        - name: older_than
          in: query
          description: Only locks held for at least this long, such as `5m`. With `0s`, all that are held.
          schema: {type: string}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page. It may be short and still have a successor.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Lock"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: seat, value: null, state: LOCKED, lock_value: taken, owner: alice, holder: alice}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}:
    get:
      tags: [Locks]
      operationId: getLock
      summary: Show a key with its lock, storing nothing
      description: 404 `DataIsNotExist` if the key is neither committed nor locked.
      parameters:
        - $ref: "#/components/parameters/LockKey"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Lock"}
              example: {key: seat, value: free, state: LOCKED, lock_value: taken, owner: alice, holder: alice, locked_at: "2026-01-02T03:04:05Z"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/set:
    post:
      tags: [Locks]
      operationId: setLock
      summary: Lock a key with its next value
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsLocked`, 403 `not_key_owner`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockSetting"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/commit:
    post:
      tags: [Locks]
      operationId: commitLock
      summary: Make the lock value the value, and unlock
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsNotLocked`, 409 `DataIsInconsistent`, 403 `not_lock_holder`, 409 `lock_is_prepared`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockEnding"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/rollback:
    post:
      tags: [Locks]
      operationId: rollBackLock
      summary: Keep the old value, and unlock
      description: "Refusals, in order: 400 `DataKeyIsNull`, 400 `DataValueIsNull`, 409 `DataIsNotLocked`, 409 `DataIsInconsistent`, 403 `not_lock_holder`, 409 `lock_is_prepared`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockEnding"}
            example: {value: taken}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/get:
    post:
      tags: [Locks]
      operationId: auditLock
      summary: Read the committed value in a transaction
      description: "The value is the receipt's `result`. Refusals: 400 `DataKeyIsNull`, 404 `DataIsNotExist`."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/force:
    post:
      tags: [Locks]
      operationId: forceLock
      summary: Roll back another account's lock, as an admin
      description: "The other keys of its global id are rolled back with it."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockForcing"}
            example: {reason: its coordinator is gone}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/reassign:
    post:
      tags: [Locks]
      operationId: reassignLock
      summary: Give a key another owner, as an admin
      description: "The old owner's writers lose the key. Its value stays, and so does a lock that is held."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockReassigning"}
            example: {owner: shop, reason: the key is one of the shop's orders}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/allow:
    post:
      tags: [Locks]
      operationId: allowLockWriter
      summary: Let another account lock a key that you own
      description: "The key stays yours."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockWriter"}
            example: {writer: bob}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/locks/{key}/disallow:
    post:
      tags: [Locks]
      operationId: disallowLockWriter
      summary: Take that back
      description: "A lock that the writer holds stays."
      parameters:
        - $ref: "#/components/parameters/LockKey"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LockWriter"}
            example: {writer: bob}
      responses:
        "200": {$ref: "#/components/responses/Executed"}
        "202": {$ref: "#/components/responses/StillPending"}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    LockKey: {name: key, in: path, required: true, description: Percent-encoded. At most 480 bytes., schema: {type: string}, example: seat}
  schemas:
    Lock:
      type: object
      required: [key, value, state, lock_value, owner]
      properties:
        key: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        state: {type: string, enum: [LOCKED, UNLOCKED]}
        lock_value: {$ref: "#/components/schemas/Value"}
        owner: {type: string, description: Decides who may lock the key.}
        reassigned_by: {type: string, description: The admin who gave the key to its owner.}
        writers: {type: array, items: {type: string}, description: Who else may.}
        holder: {type: string, description: "Set the lock, and alone ends it."}
        global_id: {type: string}
        locked_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    LockSetting:
      type: object
      required: [value]
      properties:
        value: {$ref: "#/components/schemas/Value"}
        lease: {type: string, description: A duration such as `30s`. Without one the lock never expires.}
        owner: {type: string, description: Who will own the key if it is new. That account must have allowed you all its keys.}
    LockEnding:
      type: object
      required: [value]
      properties:
        value: {$ref: "#/components/schemas/Value"}
    LockForcing:
      type: object
      properties:
        reason: {type: string, description: Stays in the ledger.}
    LockReassigning:
      type: object
      required: [owner]
      properties:
        owner: {type: string, description: "An account, a contract, or `coordinator/account` for a user of another ledger."}
        reason: {type: string, description: Stays in the ledger.}
    LockWriter:
      type: object
      required: [writer]
      properties:
        writer: {type: string, description: "An account, or `coordinator/account` for a user of another ledger."}
