package quota

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

type rig struct {
	t      *testing.T
	ledger *storetest.Ledger
	db     postgres.DB
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newRig(t *testing.T) rig {
	r := rig{t: t, ledger: storetest.Open(t, memstore.New())}
	pool, err := postgres.Open(t.Context(), pgtest.URL(t), "executor")
	r.check(err)
	t.Cleanup(pool.Close)
	r.db = pool
	return r
}

// open returns a meter that has counted every block, as after a restart.
func (r rig) open() *Meter {
	env := service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry()}
	m, err := Open(r.t.Context(), Config{AccountRate: 3}, r.ledger.Chain, r.db, share.NewUsage(nil), env)
	r.check(err)
	blocks, err := r.ledger.Blocks(r.t.Context(), m.unsaved.block+1)
	r.check(err)
	r.check(m.count(r.t.Context(), blocks))
	return m
}

// commit adds a block of one transaction, and returns its size.
func (r rig) commit(tx *ledger.Transaction, auth ledger.Auth, writes ...ledger.Write) int64 {
	entry := r.ledger.SettleAs(tx, writes...)
	entry.Receipt.Auth = auth
	entry.Leaf = entry.Receipt.Append(nil)
	r.ledger.Add([]chain.Entry{entry}...)
	return int64(len(tx.Body) + len(entry.Leaf))
}

func (r rig) want(m *Meter, counts map[string]int64) {
	r.t.Helper()
	for account, want := range counts {
		standings, err := m.Standings(r.t.Context(), account)
		if err != nil || standings[0].UsedBytes != want {
			r.t.Errorf("got %+v, %v; want %d bytes", standings, err, want)
		}
	}
}

func from(sender string) *ledger.Transaction {
	return ledger.Vouch(ledger.Claims{
		Ledger: storetest.LedgerID, Sender: sender, Nonce: ledger.NewNonce(),
		Actions: []ledger.Action{{Contract: "shop", Action: "do", Args: jsonx.Raw("{}")}},
	})
}

func TestEachBlockIsCountedOnceAcrossSavesRestartsAndRivals(t *testing.T) {
	r := newRig(t)
	alice := r.commit(from("alice"), ledger.AuthAPIKey, storetest.Set("k", `{"sender":"bob"}`))
	first, rival := r.open(), r.open()
	r.check(first.save(t.Context()))
	if err := rival.save(t.Context()); !errors.Is(err, errOvertaken) {
		t.Fatalf("a second save of the same blocks gave %v", err)
	}
	r.want(first, map[string]int64{"alice": alice, "bob": 0})

	alice += r.commit(from("alice"), ledger.AuthAPIKey)
	r.want(r.open(), map[string]int64{"alice": alice})
	last := r.open()
	r.check(last.save(t.Context()))
	r.want(r.open(), map[string]int64{"alice": alice})
}

func TestScheduledWorkIsChargedToTheAccountThatBeganIt(t *testing.T) {
	r := newRig(t)
	record := func(n int) *ledger.Scheduled {
		return &ledger.Scheduled{Sender: "shop", Name: fmt.Sprint("step", n), Action: from("shop").Actions[0]}
	}
	write := func(n int, value string) ledger.Write {
		return ledger.Write{Key: ledger.ScheduleKey("shop", record(n).Name), Value: jsonx.Raw(value)}
	}
	total := r.commit(from("mallory"), ledger.AuthAPIKey, write(0, "{}"))
	for n := range 4 {
		if n%2 == 1 {
			r.check(r.open().save(t.Context()))
		}
		tx := record(n).Transaction(storetest.LedgerID)
		total += r.commit(tx, ledger.AuthSchedule, write(n, "null"), write(n+1, "{}"))
	}
	m := r.open()
	r.want(m, map[string]int64{"mallory": total, "shop": 0})
	r.check(m.save(t.Context()))
	payers, err := pairs[string](t.Context(), r.db, `SELECT key, account FROM schedule_payers`)
	if err != nil || len(payers) != 1 {
		t.Errorf("one action is scheduled, and the payers are %v, %v", payers, err)
	}
}

func TestScheduledWorkIsChargedToTheCauseThatItsRecordNames(t *testing.T) {
	r := newRig(t)
	record := &ledger.Scheduled{Sender: "trap", Name: "again", Cause: "trap", Action: from("trap").Actions[0]}
	write := ledger.Write{Key: ledger.ScheduleKey("trap", record.Name), Value: jsonx.MustMarshal(record)}
	paid := r.commit(from("alice"), ledger.AuthAPIKey, write)
	ran := r.commit(record.Transaction(storetest.LedgerID), ledger.AuthSchedule)
	r.want(r.open(), map[string]int64{"alice": paid, "trap": ran})
}

func TestEachAccountHasItsRateInEachSecond(t *testing.T) {
	m := newRig(t).open()
	for second := range int64(2) {
		for _, sender := range []string{"alice", "bob"} {
			for i := range 5 {
				err := m.Admit(t.Context(), from(sender), time.Unix(second, 0))
				if refused := problem.StatusOf(err) == 429; refused != (i >= 3) {
					t.Errorf("transaction %d of %s in second %d: %v", i, sender, second, err)
				}
			}
		}
	}
}

func TestActionsBeyondTheRateComeOffTheNextSeconds(t *testing.T) {
	m := newRig(t).open()
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	long := from("alice")
	long.Actions = slices.Repeat(long.Actions, 5)
	if err := m.Admit(t.Context(), long, at(10)); err != nil {
		t.Fatal(err)
	}
	m.Ran("alice", 6, at(10))
	// Eleven actions at three a second leave one in the fourth second.
	for _, step := range []struct {
		second int64
		free   int
	}{{10, 0}, {9, 0}, {12, 0}, {13, 1}, {14, 3}} {
		free := 0
		for m.Start("alice", at(step.second)) == nil {
			free++
		}
		if free != step.free {
			t.Errorf("second %d had room for %d actions, want %d", step.second, free, step.free)
		}
	}
}

// BenchmarkOneTransaction is all that quotas add to a transaction: admitting it, starting it and counting its bytes.
func BenchmarkOneTransaction(b *testing.B) {
	entries, transactions := make([]ledger.Entry, 1000), make([]*ledger.Transaction, 1000)
	for i := range entries {
		tx := from(fmt.Sprint("account", i))
		write := storetest.Set("k", fmt.Sprintf("%0600d", 1))
		receipt := ledger.Receipt{Sender: tx.Sender, Writes: []ledger.Write{write}}
		transactions[i], entries[i] = tx, ledger.Entry{Body: tx.Body, Receipt: receipt.Append(nil)}
	}
	m := &Meter{defaults: Limits{Rate: 1 << 50, StoredBytes: 1 << 50}, unsaved: newTally(0)}
	m.rates = newRates(func(account string) int64 { return m.limits(account).Rate })
	blocks, now := []*ledger.Block{{Entries: entries}}, time.Now()
	for i := 0; b.Loop(); i++ {
		tx := transactions[i%len(entries)]
		err := m.Admit(b.Context(), tx, now)
		if i%len(entries) == 0 {
			err = errors.Join(err, m.count(b.Context(), blocks))
		}
		if err != nil || m.Stop(tx.Sender, tx, false) != nil {
			b.Fatal("refused", err)
		}
	}
}
