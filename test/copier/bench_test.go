package copier_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// BenchmarkFollowers has a leader on the ledger's exchange trade b.N times, with the default settings.
// It reports the longest that any follower waited for its copy to be traded and in its journal.
//
//	go test ./test/copier -run '^$' -bench Followers -benchtime 5x
func BenchmarkFollowers(b *testing.B) {
	const target = 3 * time.Second
	for _, count := range []int{1, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			stack := stacktest.Dev(b)
			m := openMarket(b, stack, "crowd")
			follows := make([]*follow, count)
			for i := range follows {
				follows[i] = m.follow(fmt.Sprint("follower", i))
			}
			m.place(m.maker, "sell", "1000000", "100")
			trades := 0
			for b.Loop() {
				trades++
				m.place(m.leader, "buy", "0.1", "100")
				stacktest.Eventually(b, "all are served", func() bool {
					return metric(b, stack.Dev, "decisions_total") >= float64(trades*count)
				})
			}
			var worst int64
			for _, f := range follows {
				for trade := range trades {
					worst = max(worst, f.expect(fmt.Sprint("copied entry 0.01 -> ", float64(trade+1)/100)).LagMs)
				}
			}
			b.ReportMetric(float64(worst), "worst-lag-ms")
			b.ReportMetric(float64(worst)/float64(target.Milliseconds()), "worst-lag/3s")
		})
	}
}
