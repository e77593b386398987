package rules_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
)

// BenchmarkMemory is the engine's of the same name without Postgres, and so several times quicker.
//
//	go test ./services/copier/internal/rules -run '^$' -bench Memory -benchtime 10000000x
func BenchmarkMemory(b *testing.B) {
	market := rules.Market{Quote: "USD", Lot: d("0.1"), MinValue: d("10")}
	rehearsal := rules.NewRehearsal(rules.DefaultSettings(), "USD", d("1000"), func(string) rules.Market {
		return market
	})
	size, price, equity := d("10"), d("100"), d("10000")
	var tenth, end runtime.MemStats
	for i := range b.N {
		fill := rules.Fill{Time: start.Add(time.Duration(i) * 100 * time.Millisecond), Hash: strconv.Itoa(i),
			Market: strconv.Itoa(i / 2 % 20),
			Side:   rules.Buy, Size: size, Price: price, Equity: equity}
		if i%2 == 1 {
			fill.Side, fill.Start = rules.Sell, size
		}
		rehearsal.Take(fill)
		if i == b.N/10 {
			runtime.GC()
			runtime.ReadMemStats(&tenth)
		}
	}
	runtime.GC()
	runtime.ReadMemStats(&end)
	if totals := rehearsal.Follow.Totals; totals.Copied != int64(b.N) {
		b.Fatalf("of %d fills: %+v", b.N, totals)
	}
	runtime.KeepAlive(rehearsal)
	b.ReportMetric(float64(end.HeapAlloc)/float64(tenth.HeapAlloc), "heap-end/tenth")
	b.ReportMetric(float64(end.HeapAlloc)/(1<<20), "heap-MiB")
}
