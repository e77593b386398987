package engine_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// BenchmarkMemory takes b.N fills, ten a second, through a replica and Postgres into a paper follow's
// journal. It compares the live heap at the end with that after a tenth, by when the window of
// 36,000 keys must be full.
//
//	go test ./services/copier/internal/engine -run '^$' -bench Memory -benchtime 10000000x -timeout 2h
func BenchmarkMemory(b *testing.B) {
	const marks, replyFills, pace = 10, rules.MaxStepRecords, 100 * time.Millisecond
	r, epoch := newRig(b), time.Unix(1_900_000_000, 0)
	r.follow("bob", "leader", rules.Paper)
	released, caughtUp := make(chan int), make(chan struct{})
	next, limit := 0, 0
	r.start(&tape{poll: func(_ string, from time.Time) (reply venue.Reply) {
		if next == limit {
			select {
			case limit = <-released:
			case caughtUp <- struct{}{}:
			case <-b.Context().Done():
			}
		}
		// A reply is one step's work, so that the clock never runs ahead, and repeats what the poll overlaps.
		next = min(limit, next+replyFills)
		for i := int(max(0, from.Sub(epoch)/pace)); i < next; i++ {
			fill := buyAt(epoch.Add(time.Duration(i)*pace), strconv.Itoa(i))
			fill.Market = strconv.Itoa(i / 2 % 20)
			if i%2 == 1 {
				fill.Side, fill.Start = rules.Sell, decimal.Int(10)
			}
			reply.Fills = append(reply.Fills, fill)
		}
		reply.More = true
		return reply
	}})

	var heaps, keys [marks]float64
	for mark := range marks {
		released <- b.N * (mark + 1) / marks
		<-caughtUp
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		heaps[mark] = float64(stats.HeapAlloc)
		r.must(r.pool.QueryRow(b.Context(), "SELECT count(*) FROM fills").Scan(&keys[mark]))
		_, err := r.pool.Exec(b.Context(), "TRUNCATE journal") // it is meant to grow, and would take gigabytes
		r.must(err)
	}
	if totals := r.find("bob").Totals; totals.Copied+totals.Skipped != int64(b.N) {
		b.Fatalf("of %d fills: %+v", b.N, totals)
	}
	b.ReportMetric(heaps[marks-1]/heaps[0], "heap-end/tenth")
	b.ReportMetric(heaps[marks-1]/(1<<20), "heap-MiB")
	b.ReportMetric(keys[marks-1], "stored-keys")
}
