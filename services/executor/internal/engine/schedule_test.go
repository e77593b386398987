package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// schedule has the contract "a" schedule an action, and returns its due key.
func (r *rig) schedule(action ledger.Action) (dueKey string) {
	r.t.Helper()
	at := r.Now().Add(time.Hour).Truncate(time.Second)
	r.want(r.send(r.do("a", func(c *contract.Context) error {
		c.Schedule = []contract.Scheduled{{Name: "pay", At: at, Action: action}}
		return nil
	})), ledger.StatusExecuted)
	return (&ledger.Scheduled{Sender: "a", Name: "pay", At: at}).DueKey().Key
}

func (r *rig) stored(name string) string {
	r.t.Helper()
	versions, err := r.chain.Store.Versions(r.t.Context(), []ledger.Key{key(name)})
	r.must(err)
	return string(versions[0].Value)
}

func (r *rig) awaitHold(dueKey, reason string) {
	r.t.Helper()
	r.ahead.Add(int64(2 * time.Hour))
	stacktest.Eventually(r.t, "the action is held", func() bool { return r.Hold(dueKey) != nil })
	if hold := r.Hold(dueKey); !strings.Contains(hold.Reason+hold.Detail, reason) {
		r.t.Errorf("held for %+v, want %s", hold, reason)
	}
	r.wantStored("b/paid", "")
}

func (r *rig) awaitUsedUp(dueKey string) {
	r.t.Helper()
	stacktest.Eventually(r.t, "the action is used up", func() bool {
		return r.stored(ledger.ScheduleContract+"/"+dueKey) == "" && r.Hold(dueKey) == nil
	})
}

func pay(c *contract.Context) error {
	c.Put(key("b/paid"), get(c, "b/paid")+1)
	return nil
}

func TestAScheduledActionOutlastsAnOutage(t *testing.T) {
	r := newRig(t, func(config *engine.Config) { config.MaxAttempts = 1 })
	var mended atomic.Bool
	due := r.schedule(r.do("b", func(c *contract.Context) error {
		if !mended.Load() {
			return &contract.Failure{Code: "docker_unreachable", Message: "no answer", Unstarted: true}
		}
		return pay(c)
	}))
	r.awaitHold(due, "docker_unreachable")
	mended.Store(true)
	r.awaitUsedUp(due)
	r.wantStored("b/paid", "1")
}

func TestAScheduledActionWaitsForADisabledContract(t *testing.T) {
	for role, name := range map[string]string{"its sender": "a", "its target": "b"} {
		t.Run(role, func(t *testing.T) {
			r := newRig(t)
			due := r.schedule(r.do("b", pay))
			r.want(r.send(system.Contracts("disable", system.DisableContract{Name: name})), ledger.StatusExecuted)
			r.awaitHold(due, "contract "+name+" is disabled")
			r.want(r.send(system.Contracts("update", system.UpdateContract{Name: name, Enable: true})),
				ledger.StatusExecuted)
			r.awaitUsedUp(due)
			r.wantStored("b/paid", "1")
		})
	}
}

func TestMoreDueActionsThanOnePageEachRunOnce(t *testing.T) {
	r := newRig(t)
	at, action := r.Now().Add(time.Hour), r.do("b", pay)
	for round := range 6 {
		r.want(r.send(r.do("a", func(c *contract.Context) error {
			for i := range 50 {
				name := fmt.Sprint(round, "-", i)
				c.Schedule = append(c.Schedule, contract.Scheduled{Name: name, At: at, Action: action})
			}
			return nil
		})), ledger.StatusExecuted)
	}
	r.ahead.Add(int64(2 * time.Hour))
	stacktest.Eventually(t, "none is left", func() bool {
		due, err := r.chain.Store.Range(t.Context(), ledger.DueRange, 1)
		return err == nil && len(due) == 0
	})
	r.wantStored("b/paid", "300")
}

func TestAContractsRefusalUsesUpAScheduledAction(t *testing.T) {
	r := newRig(t)
	due := r.schedule(r.do("b", func(*contract.Context) error { return refusal }))
	r.ahead.Add(int64(2 * time.Hour))
	r.awaitUsedUp(due)
}

func TestAnActionThatCanNeverRunIsHeldUntilItIsCancelled(t *testing.T) {
	r := newRig(t)
	due := r.schedule(ledger.Action{Contract: "b", Action: "misspelt"})
	r.awaitHold(due, "unknown_action")
	r.want(r.send(system.Schedule("cancel", system.CancelSchedule{Contract: "a", Name: "pay"})), ledger.StatusExecuted)
	r.awaitUsedUp(due)
}

func TestActionsThatScheduleSeveralMoreAreCountedAsAFamily(t *testing.T) {
	r := newRig(t)
	var founder atomic.Pointer[ledger.Hash]
	leaf := r.do("b", pay)
	due := r.schedule(r.do("a", func(c *contract.Context) error {
		founder.Store(new(c.TransactionID))
		for _, name := range []string{"x", "y", "z"} {
			c.Schedule = append(c.Schedule, contract.Scheduled{Name: name, At: c.Time.Add(time.Hour), Action: leaf})
		}
		return nil
	}))
	r.ahead.Add(int64(2 * time.Hour))
	r.awaitUsedUp(due)
	size := ledger.ScheduleContract + "/" + ledger.FamilyKey(*founder.Load()).Key
	r.wantStored(size, "3")
	r.want(r.send(system.Schedule("cancel", system.CancelSchedule{Contract: "a", Name: "x"})), ledger.StatusExecuted)
	r.wantStored(size, "2")
	r.ahead.Add(int64(2 * time.Hour))
	stacktest.Eventually(t, "the family has ended", func() bool { return r.stored(size) == "" })
	r.wantStored("b/paid", "2")
}

func TestAnActionThatWouldTakeItsFamilyPastTheLimitIsHeld(t *testing.T) {
	const each = 250
	r := newRig(t)
	multiply := func(count int, delay time.Duration, action ledger.Action) ledger.Action {
		return r.do("a", func(c *contract.Context) error {
			for i := range count {
				name := fmt.Sprint(c.TransactionID, i)
				c.Schedule = append(c.Schedule, contract.Scheduled{Name: name, At: c.Time.Add(delay), Action: action})
			}
			return nil
		})
	}
	r.schedule(multiply(ledger.MaxFamily/each+1, 0, multiply(each, time.Hour, r.do("b", pay))))
	r.ahead.Add(int64(2 * time.Hour))
	stacktest.Eventually(t, "the last two are held", func() bool {
		due, err := r.chain.Store.Range(t.Context(), ledger.DueRange, 3)
		r.must(err)
		var reasons []string
		for _, item := range due {
			if hold := r.Hold(item.Key); hold != nil {
				reasons = append(reasons, hold.Reason)
			}
		}
		return slices.Equal(reasons, []string{"limit_exceeded", "limit_exceeded"})
	})
}
