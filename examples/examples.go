// Package examples carries the contracts that `indenture init` starts a project from.
package examples

import "embed"

// Sources has a folder for each example.
//
//go:embed */abi.json */*.go */*.py */*.js notary
var Sources embed.FS
