tags:
  - {name: Organisations, description: "Accounts with members, admins and roles of their own."}
paths:
  /v1/organisations:
    post:
      tags: [Organisations]
      operationId: createOrganisation
      summary: Create an organisation
      description: |
        For the ledger's admins, who run it until it has an admin of its own. `POST /v1/accounts` creates its members.
      parameters:
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}}}
            example: {name: acme}
      responses:
        "201":
          description: The organisation. Its account has no keys yet.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Organisation"}
              example: {name: acme, admins: [], member_count: 0, self_governed: false, block_num: 7}
        "200": {$ref: "#/components/responses/Prepared"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    get:
      tags: [Organisations]
      operationId: listOrganisations
      summary: List organisations by name
      parameters:
        - $ref: "#/components/parameters/NameSearch"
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
                  items: {type: array, items: {$ref: "#/components/schemas/Organisation"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: acme, admins: [acme.ann], member_count: 3, self_governed: true, block_num: 8}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}:
    get:
      tags: [Organisations]
      operationId: getOrganisation
      summary: Show an organisation
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
      responses:
        "200":
          description: The organisation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Organisation"}
              example: {name: acme, admins: [acme.ann], member_count: 3, self_governed: true, block_num: 8}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members:
    get:
      tags: [Organisations]
      operationId: listMembers
      summary: List an organisation's members by name
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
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
                  items: {type: array, items: {$ref: "#/components/schemas/Member"}}
                  next: {type: string, nullable: true}
              example: {items: [{name: acme.ann, roles: [admin], grants: [{role: admin}]}], next: null}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members/{account}:
    put:
      tags: [Organisations]
      operationId: addMember
      summary: Invite an account, or as that account join
      description: |
        The organisation's admins can change a member's keys, so both sides must ask.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/MembershipChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      tags: [Organisations]
      operationId: removeMember
      summary: Take an account out, or an invitation back
      description: |
        For the organisation's admins. The account keeps its keys, and the ledger's admins can change them again.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/MembershipChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
  /v1/organisations/{name}/members/{account}/roles/{role}:
    put:
      tags: [Organisations]
      operationId: grantOrganisationRole
      summary: Grant a member a role, for good or until a time
      description: |
        For the organisation's admins. The role `admin` makes another.
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/OrganisationRoleInPath"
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
      tags: [Organisations]
      operationId: revokeOrganisationRole
      summary: Revoke a member's role
      parameters:
        - $ref: "#/components/parameters/OrganisationInPath"
        - $ref: "#/components/parameters/OrganisationMemberInPath"
        - $ref: "#/components/parameters/OrganisationRoleInPath"
        - $ref: "#/components/parameters/Prepare"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/AccountChanged"}
        "202": {$ref: "#/components/responses/PendingChange"}
        default: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    OrganisationInPath: {name: name, in: path, required: true, schema: {type: string}, example: acme}
    OrganisationMemberInPath: {name: account, in: path, required: true, schema: {type: string}, example: acme.ann}
    OrganisationRoleInPath: {name: role, in: path, required: true, schema: {type: string}, example: approver}
  responses:
    MembershipChanged:
      description: Where the account now stands.
      content:
        application/json:
          schema: {anyOf: [{$ref: "#/components/schemas/Membership"}, {$ref: "#/components/schemas/PreparedChange"}]}
          example: {organisation: acme, account: bob, status: invited, block_num: 9}
  schemas:
    Organisation:
      type: object
      required: [name, admins, member_count, self_governed, block_num]
      properties:
        name: {type: string}
        admins: {type: array, items: {type: string}, description: Those whose role and key have no limits.}
        member_count: {type: integer}
        self_governed: {type: boolean, description: The ledger's admins can no longer change its members or their keys.}
        block_num: {type: integer, format: int64, description: The block of its last change.}
        transaction_id: {type: string, description: After a change.}
    Member:
      type: object
      required: [name, roles, grants]
      properties:
        name: {type: string}
        roles: {type: array, items: {type: string}, description: Those that hold now.}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}, description: Expired ones too.}
    Membership:
      type: object
      required: [organisation, account, status, block_num]
      properties:
        organisation: {type: string}
        account: {type: string}
        status: {type: string, description: "`member`, `invited` or `none`."}
        block_num: {type: integer, format: int64}
        transaction_id: {type: string}
