tags:
  - {name: Groups, description: "Privacy groups. Their members and item hashes are on the ledger, their payloads are not."}
paths:
  /v1/groups:
    post:
      tags: [Groups]
      operationId: createGroup
      summary: Create a group, with yourself among its owners and members
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewGroup"}
            example: {name: deal-7, members: [bob]}
      responses:
        "201":
          description: The group.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Group"}
              example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Groups]
      operationId: listGroups
      summary: List groups by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: owner, in: query, description: Only those with this owner., schema: {type: string}}
        - {name: member, in: query, description: Only those with this member., schema: {type: string}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/Group"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}:
    get:
      tags: [Groups]
      operationId: getGroup
      summary: Show a group
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
      responses:
        "200":
          description: The group.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Group"}
              example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/members/{account}:
    put:
      tags: [Groups]
      operationId: addGroupMember
      summary: Add a member
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: removeGroupMember
      summary: Remove a member
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/owners/{account}:
    put:
      tags: [Groups]
      operationId: addGroupOwner
      summary: Add an owner
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: removeGroupOwner
      summary: Remove an owner
      description: |
        Owners only.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/GroupAccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/GroupChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/items:
    post:
      tags: [Groups]
      operationId: addGroupItem
      summary: Store a payload, and put its salted hash on the ledger
      description: |
        Members only. The body is the payload: any bytes, at most 16 MiB. With `prepare` it is kept for an hour,
        for the signed transaction to arrive. The answer has the salt in the header `Indenture-Salt`.
      parameters:
        - name: Indenture-Salt
          in: header
          description: 32 hexadecimal digits, to bring back a lost payload, or `none` for its bare SHA-256. Random by default.
          schema: {type: string}
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: hello
      responses:
        "201":
          description: The item.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/GroupItem"}
              example: {hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: false, block_num: 15}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Groups]
      operationId: listGroupItems
      summary: List a group's items by hash
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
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
                  items: {type: array, items: {$ref: "#/components/schemas/GroupItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: false, block_num: 15}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/groups/{name}/items/{hash}:
    get:
      tags: [Groups]
      operationId: getGroupPayload
      summary: Fetch a payload
      description: |
        Members only. An erased one is 410.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/ItemHashInPath"
      responses:
        "200":
          description: The bytes as they were sent.
          headers:
            Indenture-Salt: {description: "The item's salt, or `none`.", schema: {type: string}}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
              example: hello
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Groups]
      operationId: eraseGroupItem
      summary: Erase a payload for good; its hash stays
      description: |
        For owners and the item's sender.
      parameters:
        - $ref: "#/components/parameters/GroupInPath"
        - $ref: "#/components/parameters/ItemHashInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The item.
          content:
            application/json:
              schema: {anyOf: [{$ref: "#/components/schemas/GroupItem"}, {$ref: "#/components/schemas/PreparedChange"}]}
              example: {hash: 2cf2…, sender: alice, time: "2026-01-02T03:04:05Z", erased: true, block_num: 15}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    GroupInPath: {name: name, in: path, required: true, schema: {type: string}, example: deal-7}
    GroupAccountInPath: {name: account, in: path, required: true, schema: {type: string}, example: bob}
    ItemHashInPath: {name: hash, in: path, required: true, schema: {type: string}, description: 64 hexadecimal digits.}
  responses:
    GroupChanged:
      description: The group after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Group"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: deal-7, owners: [alice], members: [alice, bob], block_num: 14}
  schemas:
    NewGroup:
      type: object
      required: [name]
      properties:
        name: {type: string}
        owners: {type: array, items: {type: string}}
        members: {type: array, items: {type: string}}
    Group:
      type: object
      required: [name, owners, members, block_num]
      properties:
        name: {type: string}
        owners: {type: array, items: {type: string}}
        members: {type: array, items: {type: string}}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string, description: After a change.}
    GroupItem:
      type: object
      required: [hash, sender, time, erased, block_num]
      properties:
        hash: {type: string, description: "The payload's HMAC-SHA256 with its salt as the key, or with no salt its SHA-256."}
        sender: {type: string}
        time: {type: string, format: date-time}
        erased: {type: boolean}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string, description: After a change.}
