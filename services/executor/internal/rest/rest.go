// Package rest serves the executor's calls and reads over HTTP.
package rest

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml
