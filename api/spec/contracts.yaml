tags:
  - {name: Contracts, description: "Create, update, disable, enable and look up contracts."}
paths:
  /v1/contracts:
    post:
      tags: [Contracts]
      operationId: createContract
      summary: Create a contract (103)
      description: |
        Needs the role `contract_developer`.
      parameters:
        - $ref: "#/components/parameters/For"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewContract"}
            example: {name: escrow, image: "registry.example/team/escrow:1", init: {arbiter: carol}}
      responses:
        "201":
          description: The contract. Its constructor has run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Contracts]
      operationId: listContracts
      summary: List contracts by name, without their ABIs
      parameters:
        - $ref: "#/components/parameters/NameSearch"
        - {name: owner, in: query, description: Only this account's., schema: {type: string}}
        - {name: policy, in: query, description: Only those with this policy., schema: {type: string}}
        - {name: disabled, in: query, description: Only the disabled or only the others., schema: {type: boolean}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/Contract"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}:
    get:
      tags: [Contracts]
      operationId: getContract
      summary: Show a contract
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
      responses:
        "200":
          description: The current version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        default: {$ref: "#/components/responses/Refused"}
    put:
      tags: [Contracts]
      operationId: updateContract
      summary: Make a new version (107)
      description: |
        Owner only. The state stays, and so does all that the request leaves out, except that a new `image`
        brings its own hash and ABI. An update that can break a caller, a subscriber or a scheduled action gets
        409 `breaking_change`, unless `allow_breaking` is set. With `prepare`, `warnings` names each such change.
        What `GET` shows can be edited and sent back; its `version` then counts as `if_version`.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/For"
        - {name: allow_breaking, in: query, description: Update whatever that breaks., schema: {type: boolean}}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractUpdate"}
            example: {image: "registry.example/team/escrow:2"}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/offer:
    put:
      tags: [Contracts]
      operationId: offerContract
      summary: Let another account take a contract over
      description: |
        Owner only. Nothing else changes until that account accepts.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractOffer"}
            example: {to: consortium}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Contracts]
      operationId: withdrawOffer
      summary: Take the offer of a contract back
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/accept:
    post:
      tags: [Contracts]
      operationId: acceptContract
      summary: Become the owner of a contract that is on offer to you
      description: |
        Needs the role `contract_developer`.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractAcceptance"}
            example: {if_version: 2}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/disable:
    post:
      tags: [Contracts]
      operationId: disableContract
      summary: Stop a contract from taking calls (106)
      description: |
        For its owner and admins. The state stays readable. Only an admin can undo what an admin did here.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ContractDisabling"}
            example: {reason: it pays twice}
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/enable:
    post:
      tags: [Contracts]
      operationId: enableContract
      summary: Let a disabled contract take calls again
      description: |
        For admins while `disabled_by` is set, and otherwise for the owner. A contract that both disabled needs both.
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ContractChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/versions:
    get:
      tags: [Contracts]
      operationId: listContractVersions
      summary: List a contract's versions, oldest first, without their ABIs
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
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
                  items: {type: array, items: {$ref: "#/components/schemas/Contract"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/versions/{version}:
    get:
      tags: [Contracts]
      operationId: getContractVersion
      summary: Show one version, with warnings of what it broke
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - {name: version, in: path, required: true, schema: {type: integer, minimum: 1}, example: 2}
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Contract"}
              example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}}
        default: {$ref: "#/components/responses/Refused"}
  /v1/contracts/{name}/openapi.json:
    get:
      tags: [Contracts]
      operationId: getContractSpecification
      summary: Get a contract's own OpenAPI document
      parameters:
        - $ref: "#/components/parameters/ContractNameInPath"
        - {name: version, in: query, description: By default the current one., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: OpenAPI 3.1 with a route for each action.
          content:
            application/json:
              schema: {type: object}
              example: {openapi: 3.1.0, info: {title: escrow, version: "2"}, paths: {}}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    ContractNameInPath: {name: name, in: path, required: true, schema: {type: string}, example: escrow}
  responses:
    ContractChanged:
      description: The contract after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Contract"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {name: escrow, owner: alice, version: 2, image: "registry.example/team/escrow:2", image_hash: "sha256:4be1…", abi_hash: 90ac…, protocol_version: 1, policy: any, validators: [], signed_only: false, disabled: false, block_num: 12, abi: {abi: 1, actions: {open: {}}}, warnings: ["action refund was removed"]}
  schemas:
    NewContract:
      type: object
      required: [name, image]
      properties:
        name: {type: string}
        image: {type: string, description: "A reference in the ledger's engine, or in an image registry."}
        image_hash: {type: string, description: "The digest of the image's config. By default that of `image` as it is now."}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true, description: By default the image's label `io.indenture.abi`.}
        protocol_version: {type: integer, description: "By default the image's label `io.indenture.protocol`, or 1."}
        protocol: {type: string, description: "`native`, `waves` for a contract written for Waves Enterprise, or `fabric` for chaincode. The last two need no ABI and no labels. A new contract's default is `native`."}
        scratch: {type: boolean, description: "Let it write to a copy of its working folder, as its image's own user."}
        system_token: {type: string, description: The symbol that a Waves contract means when it names no asset.}
        policy: {type: string, description: "`any`, `majority` or `majority_with_one_of`. By default `majority` if the ledger has validators, and otherwise `any`."}
        validators: {type: array, items: {type: string}, description: Those of whom `majority_with_one_of` needs one.}
        signed_only: {type: boolean, description: Refuse calls made with an API key.}
        sealed_validators: {type: array, items: {type: string}, description: "The validators that may see its sealed parts, among whom its quorum is then counted. `[\"*\"]` is every validator, and `[]` none."}
        init: {$ref: "#/components/schemas/Value"}
    ContractUpdate:
      type: object
      properties:
        name: {type: string, description: "If given, the same as in the path."}
        image: {type: string, description: "A reference in the ledger's engine, or in an image registry."}
        image_hash: {type: string, description: "The digest of the image's config. By default that of `image` as it is now."}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true, description: By default the image's label `io.indenture.abi`.}
        protocol_version: {type: integer, description: "By default the image's label `io.indenture.protocol`, or 1."}
        protocol: {type: string, description: "`native`, `waves` for a contract written for Waves Enterprise, or `fabric` for chaincode. The last two need no ABI and no labels. A new contract's default is `native`."}
        scratch: {type: boolean, description: "Let it write to a copy of its working folder, as its image's own user."}
        system_token: {type: string, description: The symbol that a Waves contract means when it names no asset.}
        policy: {type: string, description: "`any`, `majority` or `majority_with_one_of`"}
        validators: {type: array, items: {type: string}, description: Those of whom `majority_with_one_of` needs one.}
        signed_only: {type: boolean, description: Refuse calls made with an API key.}
        sealed_validators: {type: array, items: {type: string}, description: "The validators that may see its sealed parts, among whom its quorum is then counted. `[\"*\"]` is every validator, and `[]` none."}
        if_version: {type: integer, description: Refuse unless the contract is still at this version.}
        enable: {type: boolean, description: Bring a disabled contract back.}
        allow_breaking: {type: boolean, description: The same as the parameter.}
        migrate: {type: string, description: "An action of the new version with `migration` set. The ledger runs it in steps, while other calls wait."}
        abandon_migration: {type: boolean, description: End a migration where it is.}
    ContractOffer:
      type: object
      required: [to]
      properties:
        to: {type: string}
    ContractAcceptance:
      type: object
      properties:
        if_version: {type: integer, description: Refuse unless the contract is still at this version.}
    ContractDisabling:
      type: object
      properties:
        reason: {type: string, maxLength: 1024, description: Everybody can read it.}
    Contract:
      type: object
      required: [name, owner, version, image, image_hash, abi_hash, protocol_version, policy, validators, signed_only, disabled, block_num]
      properties:
        name: {type: string}
        owner: {type: string}
        offered_to: {type: string, description: The account that can make itself the owner.}
        version: {type: integer}
        image: {type: string}
        image_hash: {type: string}
        abi: {type: object, x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true}
        abi_hash: {type: string}
        protocol_version: {type: integer}
        protocol: {type: string, description: Absent for the native protocol.}
        scratch: {type: boolean}
        system_token: {type: string}
        policy: {type: string}
        validators: {type: array, items: {type: string}}
        signed_only: {type: boolean}
        sealed_validators: {type: array, items: {type: string}, description: Absent if it names none.}
        disabled: {type: boolean}
        disabled_by: {type: string, description: "The admin who disabled it, unless that is its owner."}
        disabled_reason: {type: string}
        migrating: {type: string, description: "The migration that is under way. For a version, the one that it began with."}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        time: {type: string, format: date-time, description: When a version was made.}
        transaction_id: {type: string, description: "After a change, and for a version."}
        warnings: {type: array, items: {type: string}, description: After a change.}
