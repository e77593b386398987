// Package examples carries the contracts that `indenture init` starts a project from.
package examples

import "embed"

// Sources has a folder for each example.
//
//go:embed */abi.json */*.go */*.py */*.js notary
//go:embed trade-finance/backend trade-finance/report.sql trade-finance/version-2.patch
var Sources embed.FS
