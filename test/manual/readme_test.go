// Package manual tests the README and the pages under docs/: their commands, and their links.
package manual

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

func TestTheQuickStartRunsAsWritten(t *testing.T) {
	needs.Docker(t)
	for _, program := range []string{"make", "curl"} {
		needs.Program(t, program)
	}
	blocks := manualtest.Blocks(t, "README.md")
	if len(blocks) < 3 {
		t.Fatal("the README has no quick start")
	}
	address := testport.Address(t)
	env := append(stacktest.Environment(t), "INDENTURE_LISTEN="+address, "INDENTURE_BUNDLED=containers")
	manualtest.Terminal{Dir: stacktest.Checkout(t), Env: env, Address: address}.Run(t, blocks...)
}
