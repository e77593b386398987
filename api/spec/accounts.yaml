tags:
  - {name: Accounts, description: "Accounts with their keys, roles and data entries."}
paths:
  /v1/accounts:
    post:
      tags: [Accounts]
      operationId: createAccount
      summary: Create an account
      description: |
        For the ledger's admins, or with `organisation` for that one's. The API key is shown once: a repeat under the same `Idempotency-Key` has none.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewAccount"}
            example: {name: alice}
      responses:
        "201": {$ref: "#/components/responses/AccountWithKey"}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Accounts]
      operationId: listAccounts
      summary: List accounts by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: role, in: query, description: Only those that hold this role now., schema: {type: string}}
        - {name: organisation, in: query, description: Only this organisation's account and members., schema: {type: string}}
        - {name: controller, in: query, description: Only those that name this account as a controller., schema: {type: string}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/Account"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}:
    get:
      tags: [Accounts]
      operationId: getAccount
      summary: Show an account
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
      responses:
        "200":
          description: The account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
              example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/keys:
    post:
      tags: [Accounts]
      operationId: addAccountKey
      summary: Add or rotate a key
      description: |
        For the account itself and admins: its organisation's, if that governs itself. Only admins add `oidc`.
        Without `public_key` or `oidc` it makes an API key, which is shown once.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewAccountKey"}
            example: {read_only: true}
      responses:
        "201": {$ref: "#/components/responses/AccountWithKey"}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/keys/{key_id}:
    delete:
      tags: [Accounts]
      operationId: revokeAccountKey
      summary: Revoke a key
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: key_id, in: path, required: true, schema: {type: string}, example: 1b6453f0}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/control:
    put:
      tags: [Accounts]
      operationId: setAccountControl
      summary: Put an account under shared control
      description: |
        For whoever may change its keys, all of which it loses. From then on only a proposal of
        `sys.accounts/set_control` changes its control.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewControl"}
            example: {threshold: 2, accounts: [alice, bob, carol]}
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/roles/{role}:
    put:
      tags: [Accounts]
      operationId: grantRole
      summary: Grant a role, for good or until a time
      description: |
        Admins only. The roles are `admin`, `auditor`, `contract_developer` and `contract_validator`.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: role, in: path, required: true, schema: {type: string}, example: contract_developer}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {until: {type: string, format: date-time}}}
            example: {until: "2040-01-01T00:00:00Z"}
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Accounts]
      operationId: revokeRole
      summary: Revoke a role
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: role, in: path, required: true, schema: {type: string}, example: contract_developer}
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/data:
    get:
      tags: [Accounts]
      operationId: listAccountData
      summary: List an account's data entries
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - {name: prefix, in: query, description: Only keys that begin so., schema: {type: string}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/StateItem"}}
                  next: {type: string, nullable: true}
              example: {items: [{key: kyc, value: {level: 2}, block_num: 9}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/accounts/{name}/data/{key}:
    get:
      tags: [Accounts]
      operationId: getAccountData
      summary: Read a data entry
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StateItem"}
              example: {key: kyc, value: {level: 2}, block_num: 9}
        default: {$ref: "#/components/responses/Refused"}
    put:
      tags: [Accounts]
      operationId: setAccountData
      summary: Set one of your data entries
      description: |
        The body is the value. Every account and contract can read it.
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Value"}
            example: {level: 2}
      responses:
        "200": {$ref: "#/components/responses/DataChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Accounts]
      operationId: deleteAccountData
      summary: Delete one of your data entries
      parameters:
        - $ref: "#/components/parameters/AccountInPath"
        - $ref: "#/components/parameters/DataKeyInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/DataChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    AccountInPath: {name: name, in: path, required: true, schema: {type: string}, example: alice}
    DataKeyInPath: {name: key, in: path, required: true, schema: {type: string}, description: Percent-encoded., example: kyc}
    NameSearch:
      name: q
      in: query
      description: |
        Only names that hold this text, in any letter case. If it has under three letters, or the list's filters
        select over 1,000 records, a page looks at 1,000 names. It may then be short or empty although `next` is set.
      schema: {type: string}
    Prepare:
      name: prepare
      in: query
      description: |
        Change nothing, and answer with the claims of a transaction to check, sign and send to `/v1/transactions`.
        Once a ledger has validators, that is how roles, public keys and guarded contracts change.
      schema: {type: boolean}
  responses:
    AccountWithKey:
      description: The account, with the API key if one was made.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Account"}
          example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3, api_key: ind1_alice_5f1c…}
    AccountChanged:
      description: The account after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Account"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: alice, keys: [{id: 1b6453f0, type: api_key, read_only: false}], roles: [], grants: [], block_num: 3}
    DataChanged:
      description: The entry after the change. A deleted one has the value null.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/StateItem"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {key: kyc, value: {level: 2}, block_num: 9}
    Prepared:
      description: With `prepare`, what to sign.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PreparedChange"}
          example: {claims: {ledger: 5d41…, sender: admin, nonce: Q7ZK…, exp: 1767323645, actions: [{contract: sys.accounts, action: create, args: {name: alice}}]}}
    PendingChange:
      description: Not finished within the wait. `Location` names the transaction. A new API key works once that has executed.
      content:
        application/json:
          schema: {allOf: [{$ref: "#/components/schemas/Pending"}, {type: object, properties: {api_key: {type: string}}}]}
          example: {id: 9f2c…, status: pending, reason: awaiting_quorum}
  schemas:
    NewAccount:
      type: object
      required: [name]
      properties:
        name: {type: string, description: "1 to 64 of a-z, digits and, after the first, `._-`."}
        public_key: {type: string, description: "Ed25519 or P-256, in base64, hexadecimal or PEM."}
        api_key: {type: boolean, default: true, description: "Whether it gets an API key. Beside `control` or `oidc` it gets none if this is left out."}
        read_only: {type: boolean, description: Its keys can only read.}
        roles: {type: array, items: {type: string}}
        oidc: {$ref: "#/components/schemas/Login"}
        expires: {type: string, description: "A time, or a date, which means its start in UTC. For its keys."}
        scope: {type: array, items: {type: string}, description: "All that it may send, each as CONTRACT or CONTRACT/ACTION. For its keys."}
        control: {$ref: "#/components/schemas/NewControl"}
        organisation: {type: string, description: "The one that it belongs to. If that one's own admin creates it, its name begins with `ORGANISATION.`"}
        organisation_roles: {type: array, items: {type: string}}
    NewControl:
      type: object
      description: Any `threshold` of up to 32 `accounts` decide for the account, which has no keys.
      required: [threshold, accounts]
      properties:
        threshold: {type: integer}
        accounts: {type: array, items: {type: string}}
    Login:
      type: object
      description: A person at an OpenID Connect provider, as its tokens' `iss` and `sub` spell them.
      required: [issuer, subject]
      properties:
        issuer: {type: string}
        subject: {type: string}
    Grant:
      type: object
      required: [role]
      properties:
        role: {type: string}
        until: {type: string, format: date-time}
    NewAccountKey:
      type: object
      properties:
        public_key: {type: string, description: "Ed25519 or P-256, in base64, hexadecimal or PEM."}
        id: {type: string, description: A name for the key. By default the start of its hash.}
        read_only: {type: boolean, description: "By default false, or as the key that it replaces."}
        oidc: {$ref: "#/components/schemas/Login"}
        expires: {type: string, description: "A time, or a date, which means its start in UTC. By default as the key that it replaces."}
        scope: {type: array, items: {type: string}, description: "All that it may send, each as CONTRACT or CONTRACT/ACTION. By default as the key that it replaces."}
        replaces: {type: string, description: The id of a key to revoke in the same transaction.}
    Account:
      type: object
      required: [name, keys, roles, grants, block_num]
      properties:
        name: {type: string}
        api_key: {type: string, description: Only in the first answer to the request that made it.}
        key_id: {type: string, description: The key that the request added.}
        keys:
          type: array
          items:
            type: object
            required: [id, type, read_only]
            properties:
              id: {type: string}
              type: {type: string, enum: [api_key, public_key, oidc]}
              public_key: {type: string, format: byte}
              algorithm: {type: string, description: "`EdDSA` or `ES256`, for a public key."}
              oidc: {$ref: "#/components/schemas/Login"}
              read_only: {type: boolean}
              expires: {type: string, format: date-time}
              scope: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}, description: Those that hold now.}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}, description: Expired ones too.}
        control:
          type: object
          required: [threshold, accounts, since]
          properties:
            threshold: {type: integer}
            accounts: {type: array, items: {type: string}}
            since: {type: string, format: date-time}
        controls: {type: array, items: {type: string}, description: The accounts of which it is a controller.}
        rekeyed: {type: string, format: date-time, description: When somebody else last gave this controller a key.}
        organisation: {type: string, description: An organisation's own account names itself.}
        organisation_roles: {type: array, items: {type: string}, description: Those that hold now.}
        organisation_grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
        warnings: {type: array, items: {type: string}, description: After a change.}
    PreparedChange:
      type: object
      required: [claims]
      properties:
        claims:
          type: object
          description: The payload of the JWS.
          required: [ledger, sender, nonce, exp, actions]
          properties:
            ledger: {type: string}
            sender: {type: string}
            nonce: {type: string}
            exp: {type: integer, format: int64}
            actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
        api_key: {type: string, description: The key that the transaction would add.}
        warnings: {type: array, items: {type: string}}
