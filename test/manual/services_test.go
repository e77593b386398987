//go:build full

package manual

import (
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// The page leaves each service on its default ports, which a test may not take.
func TestSeparateServicesStartAsWritten(t *testing.T) {
	t.Parallel()
	needs.Docker(t)
	block := manualtest.LeftTo(t, "docs/guides/operations.md", "test/manual")[0]
	terminal := manualtest.Terminal{Dir: t.TempDir(), Env: append(stacktest.Environment(t), "DATABASE="+pgtest.URL(t))}
	for i, service := range []string{"gateway", "registry", "executor", "events", "copier"} {
		address := testport.Address(t)
		block.Commands = strings.NewReplacer(
			"serve "+service, "serve "+service+" --metrics-listen 0 --listen "+address,
			fmt.Sprint("127.0.0.1:", 8420+i), address,
		).Replace(block.Commands)
		terminal.Env = append(terminal.Env, "INDENTURE_"+strings.ToUpper(service)+"_URL=http://"+address)
	}
	block.Commands = "trap 'kill $(jobs -p); wait' EXIT\n" + block.Commands +
		"indenture call token create symbol=EUR decimals:=2 --json"
	block.Text = `"status":"executed"`
	terminal.Run(t, block)
}
