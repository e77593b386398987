package lockview

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// OldAge is how long a lock is held before the metric counts it as old.
const OldAge = 5 * time.Minute

const (
	scrapeTimeout = 2 * time.Second
	// maxCounted bounds the work of a scrape, since any account can hold locks.
	maxCounted = 10_000
)

var (
	heldDesc = prometheus.NewDesc("indenture_executor_locks_held", "Keys of sys.locks that are locked.", nil, nil)
	oldDesc  = prometheus.NewDesc("indenture_executor_locks_old",
		"Locks that have been held for more than five minutes.", nil, nil)
	oldestDesc = prometheus.NewDesc("indenture_executor_oldest_lock_age_seconds",
		"How long the oldest lock has been held, or 0.", nil, nil)
)

// Metrics reads the age index at each scrape. While Postgres is away it reports nothing, rather
// than a zero that would clear an alert or an error that would fail the whole scrape.
type Metrics struct {
	Store *pgstore.Store
	Now   func() time.Time
}

// Describe implements prometheus.Collector.
func (Metrics) Describe(out chan<- *prometheus.Desc) {
	out <- heldDesc
	out <- oldDesc
	out <- oldestDesc
}

// Collect implements prometheus.Collector.
func (m Metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	now := m.Now()
	if held, err := m.Store.Count(ctx, locks.HeldRange(), maxCounted); err == nil {
		out <- prometheus.MustNewConstMetric(heldDesc, prometheus.GaugeValue, float64(held))
	}
	if old, err := m.Store.Count(ctx, locks.HeldBefore(now.Add(-OldAge)), maxCounted); err == nil {
		out <- prometheus.MustNewConstMetric(oldDesc, prometheus.GaugeValue, float64(old))
	}
	oldest := locks.Held{LockedAt: now}
	first, _, err := m.Store.Items(ctx, locks.HeldRange(), 1)
	if err == nil && len(first) > 0 {
		err = jsonx.Unmarshal(first[0].Value, &oldest)
	}
	if err == nil {
		out <- prometheus.MustNewConstMetric(oldestDesc, prometheus.GaugeValue,
			max(0, now.Sub(oldest.LockedAt).Seconds()))
	}
}
