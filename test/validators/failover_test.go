package validators

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/executorkeys"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// twins are two executors on one database.
type twins struct {
	*stacktest.Stack
	database string
	pool     *pgxpool.Pool
	both     [2]*stacktest.Process
}

func newTwins(t testing.TB) *twins {
	database := pgtest.URL(t)
	w := &twins{Stack: stacktest.Dev(t, stacktest.WithArgs("--database-url", database)), database: database,
		pool: must(pgxpool.New(t.Context(), database))}
	t.Cleanup(w.pool.Close)
	w.Admin.CreateAccount("alice")
	w.Admin.CreateToken("EUR", "1000000", "admin")
	w.Dev.Stop()
	token := rand.Text()
	for i := range w.both {
		w.both[i] = w.Serve("executor", "--database-url", database, "--keys-dir", w.Dir, "--service-token", token)
	}
	return w
}

// roles waits until both answer, and asks the lease which is which.
func (w *twins) roles(t testing.TB) (active, standby *stacktest.Process) {
	w.both[0].AwaitReady()
	w.both[1].AwaitReady()
	var url string
	if err := w.pool.QueryRow(t.Context(), `SELECT url FROM executor.lease`).Scan(&url); err != nil {
		t.Fatal(err)
	}
	if url == w.both[0].URL {
		return w.both[0], w.both[1]
	}
	return w.both[1], w.both[0]
}

// payOnce repeats a payment under one idempotency key until it has its receipt.
func payOnce(t testing.TB, admin *stacktest.Client) *stacktest.Response {
	key := rand.Text()
	for deadline := time.Now().Add(stacktest.Patience); time.Now().Before(deadline); {
		answer, err := admin.Try(http.MethodPost, "/v1/calls/token/transfer?wait=60s", payment, "Idempotency-Key", key)
		switch {
		case err == nil && answer.Status == http.StatusOK:
			return answer
		case err == nil && answer.Status != http.StatusServiceUnavailable && answer.Status != http.StatusAccepted:
			t.Errorf("a payment got %s", answer.Body)
			return answer
		}
	}
	t.Error("a payment got no answer")
	return &stacktest.Response{}
}

// traffic pays from several callers until it is stopped.
type traffic struct {
	callers  sync.WaitGroup
	stopped  atomic.Bool
	answered atomic.Int64
	receipts sync.Map // block numbers, by id
}

func (f *traffic) start(t *testing.T, admin *stacktest.Client) {
	const callers = 4
	for range callers {
		f.callers.Go(func() {
			for !f.stopped.Load() && !t.Failed() {
				receipt := payOnce(t, admin)
				f.receipts.Store(receipt.Field("id"), receipt.Field("block_num"))
				f.answered.Add(1)
			}
		})
	}
}

func (f *traffic) stop() {
	f.stopped.Store(true)
	f.callers.Wait()
}

func (f *traffic) awaitMore(t *testing.T) {
	t.Helper()
	goal := f.answered.Load() + 40
	stacktest.Eventually(t, "more payments are answered", func() bool {
		return f.answered.Load() >= goal || t.Failed()
	})
}

func TestAStandbyTakesOverWithAReplacedKey(t *testing.T) {
	t.Parallel()
	w := newTwins(t)
	active, standby := w.roles(t)
	admin := w.Admin.At(standby.URL)
	before := payOnce(t, admin).Field("id")
	info := must(admin.Ledger().Info(t.Context()))
	next := must(executorkeys.Prepare(w.Dir, info.Keys().Succession))
	must(admin.Ledger().Call(t.Context(), ledger.AccountsContract, "replace_executor_key",
		system.ReplaceExecutorKey{PublicKey: next.PublicKey, Handover: next.Handover}))
	if err := os.Remove(executorkeys.Path(w.Dir, 1)); err != nil {
		t.Fatal(err)
	}
	active.Kill()
	after := payOnce(t, admin).Field("id")

	// With the ledger's list, a key counts only for the blocks of its time.
	trust := must(admin.Ledger().Info(t.Context())).Keys()
	if len(trust.Succession) != 2 || trust.Ledger != info.ID {
		t.Fatalf("the standby has the keys %+v", trust)
	}
	session := must(client.Open(client.Config{URL: standby.URL, APIKey: admin.Key}))
	defer session.Close()
	for _, id := range []string{before, after} {
		document := must(session.Proof(t.Context(), id, client.ProofOptions{}))
		if _, err := client.VerifyProof(document, trust); err != nil {
			t.Errorf("the proof of %s: %v", id, err)
		}
	}
}

func TestAStandbyTakesOverAndNoPaymentIsLostOrDoubled(t *testing.T) {
	t.Parallel()
	w := newTwins(t)
	active, standby := w.roles(t)
	var flow traffic
	defer flow.stop()

	flow.start(t, w.Admin.At(standby.URL))
	flow.awaitMore(t) // forwarded
	active.Kill()
	flow.awaitMore(t)

	// Now the frozen one has callers of its own, whose requests it holds until it wakes.
	active.Restart()
	active, standby = w.roles(t)
	flow.start(t, w.Admin.At(w.both[0].URL))
	flow.start(t, w.Admin.At(w.both[1].URL))
	flow.awaitMore(t)
	active.Freeze()
	defer active.Thaw()
	flow.awaitMore(t)
	active.Thaw()
	active.AwaitLog("another executor has taken over")
	flow.awaitMore(t)
	flow.stop()

	admin := w.Admin.At(standby.URL)
	for id, block := range flow.receipts.Range {
		equal(t, fmt.Sprint("the block of ", id),
			any(admin.Get(fmt.Sprint("/v1/transactions/", id)).Field("block_num")), block)
	}
	equal(t, "alice's balance", admin.State("token", "balance:EUR:alice"), fmt.Sprint(flow.answered.Load()))
	w.MustRun("verify", "--database-url", w.database)

	misplaced := w.Serve("validator", "--database-url", w.database, "--executor-url", standby.URL, "--service-token",
		rand.Text())
	holds(t, stops(t, misplaced), "a database of its own")
}

// BenchmarkFailover times the gap that a caller of the standby sees.
func BenchmarkFailover(b *testing.B) {
	w := newTwins(b)
	for name, fail := range map[string]func(*stacktest.Process){
		"death": (*stacktest.Process).Kill, "freeze": (*stacktest.Process).Freeze,
	} {
		b.Run(name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				active, standby := w.roles(b)
				payOnce(b, w.Admin.At(standby.URL))
				start := time.Now()
				fail(active)
				payOnce(b, w.Admin.At(standby.URL))
				worst = max(worst, time.Since(start))
				active.Restart()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(worst.Seconds(), "worst-s")
		})
	}
}
