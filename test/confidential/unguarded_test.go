//go:build full

package confidential_test

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/overlay"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// One function decides who sees what. Without it, every way out that carries parts must be caught.
func TestTheSweepFindsSecretsWithoutTheGuard(t *testing.T) {
	needs.Docker(t)
	w := newWorld(t, stacktest.WithBinary(stacktest.PatchedBinary(t, overlay.Patch{
		File: "internal/ledger/view.go", Old: `return audience == "" || v.All ||`, New: `return true || v.All ||`,
	})))
	found := w.sweep(w.eve)
	w.sweepReplica(found, w.eve)
	for _, way := range []string{
		"getState", "listState", "listHistory", "getTransaction", "listTransactions", "getBlock", "streamBlocks",
		"listSchedules", "getCoordination", "call", "submit", "dryRunCall", "dryRunActions", "query",
		"getInclusionProof", "streamEvents", "listMessages", "live stream", "webhook", "export", "replica's database",
	} {
		if len(found[way]) == 0 {
			t.Errorf("the sweep finds nothing by %s", way)
		}
	}
}
