//go:build linux

package torture

import (
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/testkit/overlay"
)

// steppedClock gives every service the clock of package clock.
var steppedClock = []overlay.Patch{{
	File: "internal/platform/daemon/instance.go",
	Old:  "import (",
	New:  `import ("github.com/indenture/indenture/test/torture/clock";`,
}, {
	File: "internal/platform/daemon/instance.go",
	Old:  "time.Now,",
	New:  "clock.Stepped(time.Now),",
}}

// noReadValidation lets an attempt settle although its reads have gone stale.
var noReadValidation = []overlay.Patch{{
	File: "services/executor/internal/state/validate.go",
	Old:  "receipt *ledger.Receipt) bool {",
	New:  "receipt *ledger.Receipt) bool { return true;",
}}

// noFence lets a deposed executor go on answering and committing.
var noFence = []overlay.Patch{{
	File: "services/executor/internal/node/node.go",
	Old:  "lease, err := n.HoldLease(ctx)",
	New:  "lease, err := n.HoldLease(ctx); if !current.isOver(0) { lease = pgstore.Lease{Held: true} }",
}, {
	File: "services/executor/internal/node/router.go",
	Old:  "time.Now().After(rt.until)",
	New:  "false",
}, {
	File: "services/executor/internal/chain/pgstore/lease.go",
	Old:  "Exec(ctx, endOtherWriters, s.name)",
	New:  `Exec(ctx, "SELECT")`,
}, {
	File: "services/executor/internal/chain/pgstore/writer.go",
	Old:  "require(epoch = $1,",
	New:  "require(epoch >= $1,",
}}

// noStoredIntent has the copier send an order that it has not stored.
var noStoredIntent = []overlay.Patch{{
	File: "services/copier/internal/engine/trade.go",
	Old:  "writes = append(writes, s.Step)",
	New:  "if s.order == nil { writes = append(writes, s.Step) }",
}, {
	File: "services/copier/internal/engine/trade.go",
	Old:  "if !saved[s.Follow.Num] {",
	New:  "if !saved[s.Follow.Num] && s.order == nil {",
}}

// Only the slow tests switch off guards, so this one tells early of a change that outdates a patch.
func TestThePatchesApply(t *testing.T) {
	overlay.Flag(t, slices.Concat(steppedClock, noReadValidation, noFence, noStoredIntent)...)
}
