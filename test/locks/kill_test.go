package locks

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// testKill stops one swap at each step of the protocol, and then kills a ledger under all of them.
func testKill(t *testing.T, p *pair, victim *stacktest.Process) {
	steps := []struct {
		moment
		want string
		swap *swap
		tap  *tap
	}{
		{moment: moment{"prepare", false}, want: "rolled_back"},
		{moment: moment{"prepare", true}, want: "rolled_back"},
		{moment: moment{"commit_prepared", false}, want: "committed"},
		{moment: moment{"commit_prepared", true}, want: "committed"},
		{moment: moment{"rollback_prepared", false}, want: "rolled_back"},
		{moment: moment{"rollback_prepared", true}, want: "rolled_back"},
	}
	before := p.books(t)
	proposal := p.propose(t).aliceHolds().bobHolds()
	for i := range steps {
		step := &steps[i]
		// Without alice's hold, east is prepared and the decision is to roll back.
		step.swap = p.propose(t).bobHolds()
		if step.action != "rollback_prepared" {
			step.swap.aliceHolds()
		}
		step.tap = p.wire.tap(t, step.swap.id, step.moment)
	}
	for _, step := range steps {
		step.swap.start("0s").Want(202)
	}
	for _, step := range steps {
		step.tap.await(t, eastLegs)
	}

	victim.Kill()
	for _, step := range steps {
		step.tap.open(true)
	}
	victim.Restart()

	for _, step := range steps {
		if status := step.swap.end(t); status != step.want {
			t.Errorf("killed at %+v: got %s, want %s", step.moment, status, step.want)
		}
	}
	// The prepare that was lost may yet arrive.
	lost := steps[0].swap
	late := p.atEast(t, "west").Call("sys.locks", "prepare",
		object{"global_id": lost.id, "changes": []object{{"key": lost.key, "value": "done"}}})
	refused(t, late, 409, "already_rolled_back")

	equal(t, "a proposal from before the kill", proposal.start("60s").Field("status"), "committed")
	p.settled(t, before, 3)
}
