package coordinator

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/pgtest"
)

// A commit whose wait for the standby is cut off can be read on the primary, and is gone after a promotion.
func TestNobodyHearsOfARequestOrADecisionThatTheStandbyLacks(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, "synchronous_standby_names=absent", "synchronous_commit=local")
	pause, asked, resume := pausesAt(Prepare)
	close(resume)
	requester, r := newRig(t, server.URL(), nil), newRig(t, server.URL()+"&synchronous_commit=on", pause)
	awaitWaiter := func(other int) (pid int) {
		const query = `SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND pid <> $1`
		for deadline := time.Now().Add(patience); pid == 0; time.Sleep(10 * time.Millisecond) {
			if err := requester.pool.QueryRow(t.Context(), query, other).Scan(&pid); err != nil ||
				time.Now().After(deadline) {
				t.Fatalf("nothing waits for the standby: %v", err)
			}
		}
		return pid
	}
	c, stop := r.run()
	id := requester.create(c, bothLegs+`,"timeout":"1m"`)
	cutOff := func(pid int) {
		if _, err := requester.pool.Exec(t.Context(), `SELECT pg_terminate_backend($1)`, pid); err != nil {
			t.Fatal(err)
		}
	}
	request := awaitWaiter(0)
	if state := r.east.state(id); state != "" {
		t.Fatalf("the coordinator has asked east, which is %s", state)
	}
	// A wait that is cancelled ends as if the standby had answered.
	if _, err := requester.pool.Exec(t.Context(), `SELECT pg_cancel_backend($1)`, request); err != nil {
		t.Fatal(err)
	}
	<-asked
	first := awaitWaiter(0)
	cutOff(first)
	second := awaitWaiter(first)
	if state := r.east.state(id); state != StatePrepared {
		t.Fatalf("the coordinator has told east, which is %s", state)
	}

	stop()
	cutOff(second)
	r.run()
	awaitWaiter(second)
	if state := r.east.state(id); state != StatePrepared {
		t.Fatalf("the next coordinator has told east, which is %s", state)
	}
}
