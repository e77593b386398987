package: rest
output: server.gen.go
generate: {chi-server: true}
additional-imports: [{package: github.com/indenture/indenture/api, alias: .}]
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  include-tags: [Calls, Ledger, Validators, Audit, Locks, Coordinations, Runtime, Fairness, Collections]
