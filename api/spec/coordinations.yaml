tags:
  - {name: Coordinations, description: "One change in several ledgers and services, or in none."}
paths:
  /v1/coordinations:
    post:
      tags: [Coordinations]
      operationId: createCoordination
      summary: Make a change at several participants, all or nothing
      description: One that ends uncommitted is 409 `rolled_back` or `mixed_outcome`, with the member `coordination`.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CoordinationRequest"}
            example:
              participants:
                - {name: local, changes: [{key: order-7, value: paid}]}
                - {name: east, changes: [{key: order-7, value: shipped}]}
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "201":
          description: Proposed. Owners can now authorise their legs by its id.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Coordination"}
              example: {id: 5b1e…, requester: alice, status: proposed, decision: null, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: local, contract: token, coordinator: sys, attempts: 0}]}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Coordinations]
      operationId: listCoordinations
      summary: List coordinations, newest first, without their changes
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/CoordinationStatus"}}
        - {name: requester, in: query, schema: {type: string}}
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
                  items: {type: array, items: {$ref: "#/components/schemas/Coordination"}}
                  next: {type: string, nullable: true}
              example: {items: [], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}:
    get:
      tags: [Coordinations]
      operationId: getCoordination
      summary: Show a coordination's plan, decision and outcomes
      description: |
        Unless it is still a proposal, only its requester and admins see the `changes` of participants other than
        `local`, and the `detail` of their answers.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - {name: wait, in: query, description: "How long to wait for one that is under way to finish, such as `30s`. 60s at most.", schema: {type: string}}
      responses:
        "200":
          description: The coordination, whatever its status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Coordination"}
              example: {id: 5b1e…, requester: alice, status: mixed, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", outcome: forced, attempts: 1}]}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}/start:
    post:
      tags: [Coordinations]
      operationId: startCoordination
      summary: Carry out a proposal, as its requester or an admin
      description: One that ends uncommitted is 409 `rolled_back` or `mixed_outcome`, with the member `coordination`.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/coordinations/{id}/rollback:
    post:
      tags: [Coordinations]
      operationId: rollBackCoordination
      summary: Roll back what is not decided yet, as its requester or an admin
      description: After a decision to commit it is 409 `already_committed`.
      parameters:
        - $ref: "#/components/parameters/CoordinationInPath"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/CoordinationFinished"}
        "202": {$ref: "#/components/responses/CoordinationUnderWay"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/participants:
    get:
      tags: [Coordinations]
      operationId: listParticipants
      summary: List the participants that you may name
      responses:
        "200":
          description: All of them, in the operator's order.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Participant"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: local, kind: local, coordinator: sys, contracts: [sys.locks, token]}], next: null}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    CoordinationInPath: {name: id, in: path, required: true, schema: {type: string}}
  responses:
    CoordinationFinished:
      description: Every participant has confirmed what was asked for.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Coordination"}
          example: {id: 5b1e…, requester: alice, status: committed, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", outcome: committed, attempts: 1}]}
    CoordinationUnderWay:
      description: Not finished within the wait. It goes on.
      headers:
        Location: {description: Where to ask again., schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Coordination"}
          example: {id: 5b1e…, requester: alice, status: committing, decision: commit, timeout: 10s, created_at: "2026-01-02T03:04:05Z", participants: [{name: east, vote: "yes", attempts: 3, error: {code: timeout, detail: no answer within 10s}}]}
  schemas:
    CoordinationStatus:
      type: string
      enum: [proposed, preparing, committing, rolling_back, committed, rolled_back, mixed]
    CoordinationRequest:
      type: object
      required: [participants]
      properties:
        participants:
          type: array
          minItems: 1
          maxItems: 32
          items:
            type: object
            required: [name, changes]
            properties:
              name: {type: string, description: "`local`, or one that the operator has set up."}
              contract: {type: string, description: For a ledger. `sys.locks` by default.}
              changes: {$ref: "#/components/schemas/Value"}
              lease: {type: string, description: "Lets the participant give up after this long, at the risk of a mixed outcome."}
        timeout: {type: string, description: "How long to wait for each vote. 10s by default, 60s at most."}
        propose: {type: boolean, description: "Store it without starting it, so that owners can authorise their legs."}
    Coordination:
      type: object
      required: [id, requester, status, decision, timeout, participants, created_at]
      properties:
        id: {type: string, description: The global id at every participant.}
        requester: {type: string}
        status: {$ref: "#/components/schemas/CoordinationStatus"}
        decision: {type: string, nullable: true, description: "`commit` or `rollback`. It never changes."}
        timeout: {type: string}
        participants: {type: array, items: {$ref: "#/components/schemas/CoordinationLeg"}}
        created_at: {type: string, format: date-time}
        decided_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
    CoordinationLeg:
      type: object
      required: [name, attempts]
      properties:
        name: {type: string}
        contract: {type: string}
        changes: {$ref: "#/components/schemas/Value"}
        lease: {type: string}
        coordinator: {type: string, description: "The coordinator's account on that ledger, which owners name in their holds."}
        vote: {type: string, enum: ["yes", "no", no_answer]}
        reason: {$ref: "#/components/schemas/CoordinationCause"}
        outcome: {type: string, enum: [committed, rolled_back, forced, expired, lost]}
        attempts: {type: integer, description: How often the decision was sent.}
        error: {$ref: "#/components/schemas/CoordinationCause"}
        transaction: {type: string, description: The transaction in which that ledger answered the decision.}
    CoordinationCause:
      type: object
      description: As `reason`, why a vote is not yes. As `error`, why the decision must be sent again.
      required: [code, detail]
      properties:
        code: {type: string}
        detail: {type: string}
    Participant:
      type: object
      required: [name, kind]
      properties:
        name: {type: string}
        kind: {type: string, enum: [local, ledger, http]}
        coordinator: {type: string, description: The coordinator's account on that ledger.}
        contracts: {type: array, items: {type: string}}
