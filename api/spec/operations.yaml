tags:
  - {name: Operations, description: Health and metrics. They need no key.}
paths:
  /healthz:
    get:
      tags: [Operations]
      operationId: getHealth
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
              example: {status: alive}
  /readyz:
    get:
      tags: [Operations]
      operationId: getReadiness
      summary: Whether every service takes requests
      description: Until then the answer is 503, and names what is awaited.
      security: []
      responses:
        "200":
          description: All are up.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
              example: {status: ready}
        default: {$ref: "#/components/responses/Refused"}
  /metrics:
    get:
      tags: [Operations]
      operationId: getMetrics
      summary: Prometheus metrics of all services
      description: |
        Only `indenture dev` serves them here, and asks for a key when it listens beyond loopback. A service
        that runs alone has a port of its own for them.
      security: [{}, {key: []}]
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
              example: 'indenture_executor_head_block{service="executor"} 42'
        default: {$ref: "#/components/responses/Refused"}
  /openapi.yaml:
    get:
      tags: [Operations]
      operationId: getSpecification
      summary: This specification
      description: "`/docs` shows it as a page on which to try each route."
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.3.
          content:
            application/yaml:
              example: {openapi: 3.0.3, info: {title: Indenture, version: "1"}}
components:
  schemas:
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
