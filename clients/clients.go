// Package clients carries the TypeScript and Python clients' sources, so that an application needs no package registry.
package clients

import "embed"

// Sources has the folders typescript/src and python/indenture_client.
//
//go:embed typescript/src/*.ts python/indenture_client/*.py python/indenture_client/py.typed
var Sources embed.FS
