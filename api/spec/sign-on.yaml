tags:
  - {name: Sign-on, description: OpenID Connect. A listed provider's token works wherever an API key does.}
paths:
  /v1/sign-on:
    get:
      tags: [Sign-on]
      operationId: listLogins
      summary: List the providers at which a person can sign in to the dashboard
      security: []
      responses:
        "200":
          description: All of them. One that has not answered yet has no endpoints.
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
                      required: [name, label, issuer, client_id, scope]
                      properties:
                        name: {type: string, description: "The dashboard's redirect URI is `/sign-on/{name}`."}
                        label: {type: string}
                        issuer: {type: string}
                        client_id: {type: string}
                        scope: {type: string}
                        authorization_endpoint: {type: string}
                        token_endpoint: {type: string}
                  next: {type: string, nullable: true}
              example:
                items:
                  - name: acme
                    label: Acme
                    issuer: https://login.acme.example
                    client_id: indenture
                    scope: openid
                    authorization_endpoint: https://login.acme.example/authorize
                    token_endpoint: https://login.acme.example/token
                next: null
        default: {$ref: "#/components/responses/Refused"}
