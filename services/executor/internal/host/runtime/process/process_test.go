package process_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/runtimetest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestSuite(t *testing.T) {
	runtimetest.Run(t, runtimetest.Subject{
		New: func(t *testing.T, owner runtime.Owner) (runtime.Runtime, func() int) {
			r := hosttest.Processes(t)
			r.Sockets = runtime.NewSockets("", owner)
			return r, func() int { return runtimetest.CountSockets(r.Sockets) }
		},
		Contract: func(_ *testing.T, mode string) *ledger.Contract { return hosttest.Child(mode) },
		Trusting: true,
	})
}
