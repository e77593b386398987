package: api
output: api.gen.go
generate: {models: true}
compatibility: {always-prefix-enum-values: true}
output-options: {name-normalizer: ToCamelCaseWithInitialisms}
