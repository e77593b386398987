package chain_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

// fault is what becomes of one write.
type fault int

const (
	lostRequest fault = iota
	lostAnswer
)

// unreliable is a store whose next writes meet faults.
type unreliable struct {
	*memstore.Store
	chain.Writer
	faults []fault
}

func (u *unreliable) Begin(ctx context.Context, ledgerID string) (_ chain.Writer, err error) {
	u.Writer, err = u.Store.Begin(ctx, ledgerID)
	return u, err
}

func (u *unreliable) Commit(ctx context.Context, block *chain.Block) error {
	return u.try(func() error { return u.Writer.Commit(ctx, block) })
}

func (u *unreliable) SavePending(ctx context.Context, pending []chain.Pending) error {
	return u.try(func() error { return u.Writer.SavePending(ctx, pending) })
}

func (u *unreliable) try(write func() error) error {
	if len(u.faults) == 0 {
		return write()
	}
	next := u.faults[0]
	u.faults = u.faults[1:]
	if next == lostAnswer {
		_ = write()
	}
	return chain.ErrUnavailable
}

// noPauses is a machine on which every pause is over at once.
type noPauses struct{ machine.Real }

func (noPauses) Wait(time.Duration, ...<-chan struct{}) int { return machine.TimedOut }

func openUnreliable(t *testing.T, faults ...fault) (*storetest.Ledger, *memstore.Store) {
	store := memstore.New()
	l := storetest.Open(t, &unreliable{Store: store, faults: faults})
	l.Machine = noPauses{}
	return l, store
}

func TestABlockIsCommittedOnceWhateverAnOutageLoses(t *testing.T) {
	for _, faults := range [][]fault{{lostRequest}, {lostAnswer}, {lostRequest, lostRequest, lostAnswer}} {
		l, store := openUnreliable(t, faults...)
		outages := 0
		l.OnOutage = func(error) { outages++ }
		block := l.Add(l.Settle(storetest.Set("x", "1")))
		if head, _ := store.Head(t.Context()); head.ID != block.ID || l.Tip().Head.ID != block.ID {
			t.Errorf("after %v the store is at block %d and the chain at %d", faults, head.Num, l.Tip().Head.Num)
		}
		if outages != len(faults) {
			t.Errorf("of %v, %d were reported", faults, outages)
		}
	}
}

func TestPendingTransactionsAreStoredDespiteAnOutage(t *testing.T) {
	l, store := openUnreliable(t, lostRequest, lostAnswer)
	err := l.SavePending(t.Context(), []chain.Pending{{Transaction: storetest.Signed("1", "do")}})
	if stored, _ := store.Pending(t.Context()); err != nil || len(stored) != 1 {
		t.Errorf("%d are stored: %v", len(stored), err)
	}
}

func TestAFailoverDuringAnOutageEndsTheTerm(t *testing.T) {
	l, store := openUnreliable(t, lostRequest)
	l.OnOutage = func(error) {
		successor := storetest.Open(t, store)
		successor.Add(successor.Settle())
	}
	if err := l.Commit(t.Context(), l.Next(l.Settle())); !errors.Is(err, chain.ErrFenced) || l.Tip().Head.Num != 0 {
		t.Errorf("got %v at block %d", err, l.Tip().Head.Num)
	}
}

func TestAnOutageIsNotRiddenOutPastTheEndOfTheTerm(t *testing.T) {
	l, _ := openUnreliable(t, lostRequest, lostRequest)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.OnOutage = func(error) { cancel() }
	if err := l.Commit(ctx, l.Next(l.Settle())); err == nil {
		t.Error("the commit went on")
	}
}

func TestABlockIsShownOnlyOnceItIsDurable(t *testing.T) {
	l, _ := openUnreliable(t, lostAnswer)
	moved := l.Tip().Moved
	shown := func() (signs []bool) {
		view, tip := l.Durable()
		defer view.Close()
		found, _ := chain.Read(t.Context(), view, storetest.Key("x"), new(int))
		blocks, _ := l.Blocks(t.Context(), 1)
		header, _ := l.Header(t.Context(), 1)
		announced := false
		select {
		case <-moved:
			announced = true
		default:
		}
		return []bool{found, tip.Head.Num == 1, len(blocks) == 1, header != nil, announced}
	}
	l.OnOutage = func(error) {
		if signs := shown(); slices.Contains(signs, true) {
			t.Errorf("while the outcome is unknown: %v", signs)
		}
	}
	l.Add(l.Settle(storetest.Set("x", "1")))
	if signs := shown(); slices.Contains(signs, false) {
		t.Errorf("after the commit: %v", signs)
	}
}

func TestANewTermGoesOnWhereTheLastEnded(t *testing.T) {
	store := memstore.New()
	old := storetest.Open(t, store)
	old.Add(old.Settle(), old.Settle())
	last := old.Add(old.Settle(ledger.Write{Key: ledger.ValidatorsKey, Value: jsonx.Raw(`[{"name":"v1"}]`)}))
	old.Add(old.Settle())

	l := storetest.Open(t, store)
	if tip := l.Tip(); len(tip.Validators) != 1 || tip.ValidatorsSince != last.Num || tip.Irreversible != last.Num {
		t.Errorf("the tip is %+v", tip)
	}
	tx := storetest.Signed("1", "do")
	if next, want := l.Add(l.SettleAs(tx)), old.Next(old.SettleAs(tx)); next.ID != want.ID {
		t.Errorf("the next block is %+v, but the old term would have made %+v", next.Header, want.Header)
	}
	for from, want := range map[int64]int{1: 4, 4: 1, 5: 0} { // from the store, from memory, and past the tip
		blocks, err := l.Blocks(t.Context(), from)
		if err != nil || len(blocks) != want || want > 0 && blocks[0].Num != from {
			t.Errorf("from block %d come %d: %v", from, len(blocks), err)
		}
	}
}

func TestABlockIsDatedByItsLatestReceiptAndNeverBeforeItsParent(t *testing.T) {
	l := storetest.Open(t, memstore.New())
	early, late := l.Settle(), l.Settle()
	first := l.Add(late, early)
	backdated := l.Settle()
	backdated.Receipt.Time = early.Receipt.Time
	if second := l.Next(backdated); !first.Time.Equal(late.Receipt.Time) || !second.Time.Equal(first.Time) {
		t.Errorf("the blocks are dated %s and %s, want %s", first.Time, second.Time, late.Receipt.Time)
	}
}
