// Package api holds Indenture's OpenAPI specification, and the Go types generated from it.
package api

import _ "embed"

//go:generate go run ./bundle
//go:generate oapi-codegen -config oapi.yaml openapi.yaml

// Specification is openapi.yaml.
//
//go:embed openapi.yaml
var Specification []byte
