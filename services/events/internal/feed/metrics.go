package feed

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/services/events/internal/message"
)

type metrics struct {
	transactions prometheus.Counter
	delay        prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, f *Feed) metrics {
	factory := promauto.With(registerer)
	gauge := func(name, help string, read func(*View) int64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			return float64(read(f.View()))
		})
	}
	gauge("indenture_events_head_block", "The newest block in the feed.", func(v *View) int64 { return v.Head })
	gauge("indenture_events_oldest_block", "The oldest block that is kept.", func(v *View) int64 { return v.Oldest })
	gauge("indenture_events_lag_blocks", "Blocks that the ledger has told of and the feed lacks.", func(v *View) int64 {
		return v.LedgerHead - v.Head
	})
	gauge("indenture_events_unstored_blocks", "Blocks that are served but not stored yet.", func(v *View) int64 {
		return v.Head - v.stored
	})
	gauge("indenture_events_stored_bytes", "The size of the stored blocks, compressed.", func(v *View) int64 {
		return v.StoredBytes
	})
	gauge("indenture_events_following", "1 while the ledger's block stream is open.", func(*View) int64 {
		if f.Ready() != nil {
			return 0
		}
		return 1
	})
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "indenture_events_history_queries_total", Help: "Queries that loaded older blocks for readers.",
	}, func() float64 { return float64(f.history.queries.Load()) })
	return metrics{
		transactions: factory.NewCounter(prometheus.CounterOpts{
			Name: "indenture_events_transactions_total", Help: "Transactions taken from the ledger.",
		}),
		delay: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "indenture_events_delay_seconds", Help: "Time from a block's timestamp to its arrival in the feed.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2.5, 12),
		}),
	}
}

func (m metrics) observe(block *message.Block, now time.Time) {
	m.transactions.Add(float64(len(block.Receipts)))
	m.delay.Observe(max(0, now.Sub(block.Time).Seconds()))
}
