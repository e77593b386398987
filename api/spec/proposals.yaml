tags:
  - {name: Proposals, description: "How an account under shared control acts: one controller proposes, and others approve."}
paths:
  /v1/proposals:
    post:
      tags: [Proposals]
      operationId: createProposal
      summary: Propose actions for an account that you are a controller of
      description: |
        It counts as your approval. Its id is that of this transaction. If any action is private, all are sealed.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewProposal"}
            example: {account: treasury, actions: [{contract: token, action: transfer, args: {to: bob, amount: "5", symbol: USD}}]}
      responses:
        "201":
          description: The proposal. It has run if one approval is enough.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Proposal"}
              example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Proposals]
      operationId: listProposals
      summary: List proposals, newest first, without their actions
      description: |
        An inbox is `?approver=NAME&status=open`. A page may be short or empty although `next` is set.
      parameters:
        - {name: account, in: query, description: Only this account's., schema: {type: string}}
        - {name: approver, in: query, description: "Only those that this account was asked to approve. With the caller's own name, also those that ask an account which it controls.", schema: {type: string}}
        - {name: status, in: query, description: "`open`, `executed`, `cancelled`, `expired` or `superseded`.", schema: {type: string}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/Proposal"}}
                  next: {type: string, nullable: true}
              example: {items: [{id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}:
    get:
      tags: [Proposals]
      operationId: getProposal
      summary: Show a proposal with its actions
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
      responses:
        "200":
          description: The proposal.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Proposal"}
              example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/approve:
    post:
      tags: [Proposals]
      operationId: approveProposal
      summary: Approve a proposal, which runs it if enough have
      description: |
        If one of its actions refuses, that is the answer. Nothing changes then, and you can approve again later.
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/withdraw:
    post:
      tags: [Proposals]
      operationId: withdrawApproval
      summary: Take your approval back
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/cancel:
    post:
      tags: [Proposals]
      operationId: cancelProposal
      summary: Close a proposal that you made
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/ProposalChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/proposals/{id}/dry-run:
    post:
      tags: [Proposals]
      operationId: dryRunProposal
      summary: Show what a proposal would do now, storing nothing
      description: |
        For its account's controllers, and for theirs. A read-only key will do.
      parameters:
        - $ref: "#/components/parameters/ProposalInPath"
      responses:
        "200": {$ref: "#/components/responses/DryRun"}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    ProposalInPath: {name: id, in: path, required: true, schema: {type: string}, example: 9f2c…}
    For:
      name: for
      in: query
      description: With `prepare`, check the change as this account, which you control. Propose the actions of the answer.
      schema: {type: string}
  responses:
    ProposalChanged:
      description: The proposal after the change.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Proposal"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {id: 9f2c…, account: treasury, proposer: alice, status: open, threshold: 2, approvers: [alice, bob, carol], approvals: [{account: alice, time: "2040-01-01T09:00:00Z", signed: false, counts: true}], private: false, calls: [token/transfer], created: "2040-01-01T09:00:00Z", expires: "2040-01-08T09:00:00Z", block_num: 21}
  schemas:
    NewProposal:
      type: object
      required: [account, actions]
      properties:
        account: {type: string}
        actions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Action"}}
        description: {type: string, description: For the approvers. At most 1024 bytes.}
        expires: {type: string, description: "A time or a date, at most 90 days away. By default in 7 days."}
    Proposal:
      type: object
      required: [id, account, proposer, status, threshold, approvers, approvals, private, calls, created, expires, block_num]
      properties:
        id: {type: string}
        account: {type: string}
        proposer: {type: string}
        status: {type: string, description: "`open`, `executed`, `cancelled`, `expired`, or `superseded` once the account's control has been set anew."}
        threshold: {type: integer}
        approvers: {type: array, items: {type: string}}
        approvals:
          type: array
          items:
            type: object
            required: [account, time, signed, counts]
            properties:
              account: {type: string}
              time: {type: string, format: date-time}
              signed: {type: boolean}
              counts: {type: boolean, description: "False once its key is revoked or has expired, and without a signature where there are validators."}
        private: {type: boolean, description: Its actions and description are sealed.}
        calls: {type: array, items: {type: string}, description: Each action as CONTRACT/ACTION. Empty if it is private.}
        description: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}, description: "Absent in a list, and for outsiders if it is private."}
        versions: {type: object, additionalProperties: {type: integer}, description: The contracts' versions at which alone it runs. Beside `actions`.}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        closed_by: {type: string, description: The transaction that ran or cancelled it.}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
