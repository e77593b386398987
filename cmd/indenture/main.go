// Command indenture runs a ledger's services, and is their client.
package main

import (
	"github.com/indenture/indenture/internal/app/cli"
	"github.com/indenture/indenture/internal/chaincode/probe"
	"github.com/indenture/indenture/internal/container/launch"
)

// release is set by the linker in `make dist`.
var release string

func main() {
	launch.RunIfLauncher()
	probe.RunIfProbe()
	cli.Main(release)
}
