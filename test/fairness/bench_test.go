package fairness_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	aloneSpell = 3 * time.Second
	// besideSpell is longer than two of the greedy account's slowest calls.
	besideSpell = 9 * time.Second
	// pastTransfers give a list something to walk.
	pastTransfers = 20_000
)

// BenchmarkHonestClient has one client send a request after another, alone and then beside each row, on a new
// ledger with default settings. Every honest request must succeed, and so must an admin's revocation.
func BenchmarkHonestClient(b *testing.B) {
	for _, row := range rows {
		b.Run(row.name, func(b *testing.B) {
			for b.Loop() {
				row.measure(newGreedy(b))
			}
		})
	}
}

func (g *greedy) fill() {
	var group errgroup.Group
	group.SetLimit(64)
	client := g.honest.Ledger()
	for range pastTransfers {
		group.Go(func() error {
			return client.Do(g.ctx, http.MethodPost, "/v1/calls/token/transfer?wait=60s",
				map[string]string{"to": "admin", "amount": "0.01", "symbol": "EUR"}, nil)
		})
	}
	g.must(group.Wait())
}

func (r row) measure(g *greedy) {
	if r.request == nil {
		r.request = (*greedy).transfer
	}
	if r.prepare != nil {
		r.prepare(g)
	}
	r.spell(g, aloneSpell/3) // warms up
	alone := r.spell(g, aloneSpell)
	r.press(g)
	beside := r.spell(g, besideSpell)
	revocation := g.shutOut()

	kept, slowed := beside.perSecond/alone.perSecond, float64(beside.p99)/float64(alone.p99)
	g.b.ReportMetric(0, "ns/op")
	g.b.ReportMetric(kept, "kept")
	g.b.ReportMetric(slowed, "p99-ratio")
	g.b.ReportMetric(revocation.Seconds()*1000, "revocation-ms")
	g.b.Logf("alone %.0f/s, p99 %v; beside %.0f/s, p99 %v", alone.perSecond, alone.p99, beside.perSecond, beside.p99)
	switch {
	case r.fillsCores && kept < 0.5:
		g.b.Errorf("kept %.2f of its throughput, and should keep half", kept)
	case !r.fillsCores && (kept < 0.8 || slowed > 3):
		g.b.Errorf("kept %.2f of its throughput with %.1f times its p99, and should keep 0.8 with 3", kept, slowed)
	}
}

type speed struct {
	perSecond float64
	p99       time.Duration
}

func (r row) spell(g *greedy, length time.Duration) speed {
	var times []time.Duration
	began := time.Now()
	for time.Since(began) < length {
		sent := time.Now()
		err := r.request(g)
		times = append(times, time.Since(sent))
		if err != nil {
			g.b.Errorf("an honest request got %v", err)
			break
		}
	}
	slices.Sort(times)
	return speed{float64(len(times)) / time.Since(began).Seconds(), times[len(times)*99/100]}
}
