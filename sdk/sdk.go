// Package sdk carries the contract SDKs' sources, so that a new project needs no package registry.
package sdk

import "embed"

// Sources has the folders go, python/indenture and js/indenture.
//
//go:embed go/*.go python/indenture/*.py python/indenture/py.typed js/indenture
var Sources embed.FS
