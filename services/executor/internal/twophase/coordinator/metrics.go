package coordinator

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	finished         *prometheus.CounterVec
	underWay, oldest prometheus.Gauge
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	m := &metrics{
		finished: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_executor_coordinations_total", Help: "Coordinations finished, by final status.",
		}, []string{"status"}),
		underWay: factory.NewGauge(prometheus.GaugeOpts{
			Name: "indenture_executor_coordinations_under_way",
			Help: "Coordinations that have started and not finished.",
		}),
		oldest: factory.NewGauge(prometheus.GaugeOpts{
			Name: "indenture_executor_oldest_unconfirmed_decision_seconds",
			Help: "Age of the oldest decision that a participant has yet to confirm.",
		}),
	}
	for _, status := range []Status{Committed, RolledBack, Mixed} {
		m.finished.WithLabelValues(string(status))
	}
	return m
}

func (m *metrics) observe(underWay int, oldest time.Duration) {
	m.underWay.Set(float64(underWay))
	m.oldest.Set(oldest.Seconds())
}

func (c *Coordinator) measure(ctx context.Context) {
	var underWay int
	var oldest time.Time
	now := c.now()
	if err := c.pool.QueryRow(ctx, oldestDue, now).Scan(&underWay, &oldest); err == nil { // the sweep reports an outage
		c.metrics.observe(underWay, max(0, now.Sub(oldest).Truncate(time.Millisecond)))
	}
}
