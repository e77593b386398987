// Package migrations embeds each service's schema, in a folder named after the service.
package migrations

import "embed"

// Files holds the numbered golang-migrate files.
//
//go:embed */*.sql
var Files embed.FS
