//go:build full

package sim

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/overlay"
)

const packages = "services/executor/internal/"

// plantedBug replaces one piece of text in a file under packages.
type plantedBug struct {
	name           string
	file, old, new string
	// caughtBy are the checks that it can break first.
	caughtBy []Check
}

var plantedBugs = []plantedBug{
	{
		"reads are not checked",
		"sched/settle.go", "return !result.ReadsHold || ", "return ",
		[]Check{SerialModel, BlockCheck},
	},
	{
		"ranges are not checked",
		"state/validate.go", "if newest.Position >= s.view.size && !yield", "if false && !yield",
		[]Check{SerialModel, BlockCheck},
	},
	{
		"a value from a neighbour that did not settle is trusted",
		"interpret/reader.go", "a.Reads.Borrowed[key] = value", "",
		[]Check{SerialModel, BlockCheck},
	},
	{
		"a receipt depends on its neighbours",
		"interpret/receipt.go", "a.Reads.Digest(without...)",
		"a.Reads.Digest(without[:len(without)*(1-min(a.index, 1))]...)",
		[]Check{BlockCheck, SerialModel},
	},
	{
		"the fence is missing",
		"chain/memstore/writer.go", "return w.epoch != w.store.epoch", "return false",
		[]Check{Fencing},
	},
	{
		"a commit of unknown outcome counts as done",
		"chain/outage.go", "if stored || err != nil {", "if stored || true {",
		[]Check{ExactlyOnce, Soundness},
	},
	{
		"a caller hears pending before that is stored",
		"engine/submit.go", "if stored == nil {", "if true {",
		[]Check{ExactlyOnce},
	},
	{
		"a restored transaction stays among the pending",
		"sched/sched.go", "event.Job.stored = true", "",
		[]Check{ExactlyOnce},
	},
	{
		"the ledger's time follows the clock back",
		"engine/clock.go", "if wall <= last {", "if wall == last {",
		[]Check{BlockCheck},
	},
	{
		"two votes of four are a quorum",
		"validation/quorum/tally.go", "if needs.Met(t.agreeing[i], size) {", "if needs.Met(t.agreeing[i], size-1) {",
		[]Check{BlockCheck},
	},
	{
		"a ballot shows every call to every validator",
		"validation/quorum/polls.go", "if call.isFor(name) {", "if call.isFor(name) || true {",
		[]Check{Secrecy},
	},
	{
		"a validator is sent the parts of every contract",
		"chain/panels.go", "if len(seated) == len(sealers) {", "if true {",
		[]Check{Secrecy},
	},
	{
		"a change of validators does not end its block",
		"sched/writes.go", "if entry.endsBlock || ", "if ",
		[]Check{BlockCheck},
	},
	{
		"an interrupted trial keeps its breaker half open",
		"sched/calls.go", "c.Abandon()", "",
		[]Check{Liveness},
	},
	{
		"a held action is never tried again",
		"sched/timetable.go", "t.scanAgainBy(action.hold.RetryAt)", "",
		[]Check{Liveness},
	},
	{
		"a transaction expires early",
		"sched/job.go", "j.Request.Expired(ledgerTime)", "j.Request.Expired(ledgerTime.Add(time.Second))",
		[]Check{SerialModel},
	},
	{
		"a batch that has ended keeps its claims",
		"sched/batch.go", "b.dropClaims()\n\tb.lane.batches--", "b.lane.batches--",
		[]Check{Soundness},
	},
	{
		"a batch of slow calls keeps others from its keys to its end",
		"sched/slow.go", "(overdue || b.crawls(s.now))", "overdue",
		[]Check{Starvation},
	},
	{
		"one sender's failures open the breaker for everybody",
		"sched/breakers.go", "; explained {", "; explained && false {",
		[]Check{Starvation},
	},
}

func TestEachPlantedBugIsCaught(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			patch := overlay.Patch{File: packages + bug.file, Old: bug.old, New: bug.new}
			simulate := overlay.Build(t, "./"+packages+"sim/simulate", patch)
			output, err := exec.CommandContext(t.Context(), simulate, "-seed", "1", "-faults", "1000000").Output()
			verdict, _, _ := strings.Cut(string(output), "\n")
			caught := slices.ContainsFunc(bug.caughtBy, func(check Check) bool {
				return strings.Contains(verdict, ": "+string(check)+": ")
			})
			if err == nil || !caught {
				t.Fatalf("want a violation of one of %q, got %v:\n%s", bug.caughtBy, err, output)
			}
			t.Logf("%.200s", verdict)
		})
	}
}
