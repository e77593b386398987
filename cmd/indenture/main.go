// Command indenture runs a ledger's services, and is their client.
package main

import "github.com/indenture/indenture/internal/app/cli"

// release is set by the linker in `make dist`.
var release string

func main() { cli.Main(release) }
