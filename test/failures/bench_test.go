package failures

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

const (
	payers = 64
	// A spell is longer than two time-outs, so it takes in the removal of hung containers and new starts.
	spell     = 12 * time.Second
	hangEvery = 100 * time.Millisecond
	leastKept = 0.8
)

// BenchmarkTokenBesideAHungContract measures token's transfers in spells, in turn alone and while
// calls keep coming to a contract that hangs in each. It reports the median of the rounds' ratios.
// The breaker is kept closed, since an open one would end the hanging.
func BenchmarkTokenBesideAHungContract(b *testing.B) {
	w := newWorld(b, stacktest.WithEnv("INDENTURE_MAX_FAILURES=1000000"))
	clients := make([]*client.Client, payers)
	for i := range clients {
		payer := w.admin.CreateAccount(fmt.Sprint("payer", i))
		w.admin.Call("token", "issue", map[string]string{"to": payer.Name, "amount": "1000000", "symbol": "EUR"}).
			Want(http.StatusOK)
		clients[i] = payer.Ledger()
	}
	w.transfers(clients, spell/4) // warms up
	b.Run("sleeping", func(b *testing.B) {
		if kept := w.seenBy(b).keptBeside(b, clients, "hang"); kept < leastKept {
			b.Errorf("token kept %.2f of its throughput, and should keep %.2f", kept, leastKept)
		}
	})
	// This one has no bound, since it depends on how the machine weighs containers against programs.
	b.Run("looping", func(b *testing.B) { w.seenBy(b).keptBeside(b, clients, "spin") })
}

func (w *world) keptBeside(b *testing.B, clients []*client.Client, action string) float64 {
	var ratios []float64
	for before := w.transfers(clients, spell); b.Loop(); {
		name := "hung-" + strings.ToLower(rand.Text())
		w.deploy(name, unruly.SDK)
		stop := w.keepHanging(name, action)
		beside := w.transfers(clients, spell)
		w.logged(name, "execution_timeout", 1)
		stop()
		after := w.transfers(clients, spell)
		b.Logf("transfers a second: %.0f before, %.0f beside the hung contract, %.0f after", before, beside, after)
		ratios, before = append(ratios, 2*beside/(before+after)), after
	}
	slices.Sort(ratios)
	kept := ratios[(len(ratios)-1)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(kept, "kept")
	return kept
}

// transfers returns how many a second are executed.
func (w *world) transfers(clients []*client.Client, length time.Duration) float64 {
	var executed atomic.Int64
	var paying sync.WaitGroup
	began := time.Now()
	for i, client := range clients {
		paying.Go(func() {
			for n := 0; time.Since(began) < length; n++ {
				var receipt struct {
					Status string `json:"status"`
				}
				args := map[string]string{
					"to": fmt.Sprint("payer", (i+1+n%(payers-1))%payers), "amount": "0.01", "symbol": "EUR",
				}
				if err := client.Do(w.Context(), http.MethodPost, "/v1/calls/token/transfer?wait=60s", args,
					&receipt); err != nil || receipt.Status != "executed" {
					w.Errorf("a transfer is %q: %v", receipt.Status, err)
					return
				}
				executed.Add(1)
			}
		})
	}
	paying.Wait()
	return float64(executed.Load()) / time.Since(began).Seconds()
}

// keepHanging returns a function that stops the calls, and waits until none is left.
func (w *world) keepHanging(contract, action string) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var calling sync.WaitGroup
	client := w.Ledger()
	calling.Go(func() {
		for ticks := time.Tick(hangEvery); ctx.Err() == nil; <-ticks {
			if err := client.Do(w.Context(), http.MethodPost, "/v1/calls/"+contract+"/"+action+"?wait=0s", struct{}{},
				nil); err != nil {
				w.Errorf("a call to the hung contract: %v", err)
			}
		}
	})
	return func() {
		cancel()
		calling.Wait()
		w.Post("/v1/contracts/"+contract+"/disable?wait=60s", nil).Want(http.StatusOK)
		stacktest.Eventually(w, "the hung calls have ended", func() bool {
			return w.Get("/v1/pending?contract="+contract).Field("items") == "[]"
		})
	}
}
