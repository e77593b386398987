package engine

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const metricPrefix = "indenture_executor_"

var breakerState = prometheus.NewDesc(metricPrefix+"breaker_state",
	"A contract's circuit breaker: 0 closed, 1 open, 2 half open.", []string{"contract"}, nil)

type metrics struct {
	engine       *Engine
	transactions map[ledger.Status]prometheus.Counter
	stale        prometheus.Counter
	commits      prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, e *Engine) *metrics {
	with := promauto.With(registerer)
	m := &metrics{
		engine: e, transactions: map[ledger.Status]prometheus.Counter{},
		stale: with.NewCounter(prometheus.CounterOpts{
			Name: metricPrefix + "stale_attempts_total",
			Help: "Attempts that were run again because their reads went stale.",
		}),
		commits: with.NewHistogram(prometheus.HistogramOpts{
			Name: metricPrefix + "commit_duration_seconds", Help: "Time to seal and commit a block.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 11),
		}),
	}
	byStatus := with.NewCounterVec(prometheus.CounterOpts{
		Name: metricPrefix + "transactions_total", Help: "Transactions committed.",
	}, []string{"status"})
	for _, status := range []ledger.Status{ledger.StatusExecuted, ledger.StatusFailed, ledger.StatusAborted} {
		m.transactions[status] = byStatus.WithLabelValues(string(status))
	}
	gauge := func(name, help string, value func() int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: metricPrefix + name, Help: help}, func() float64 {
			e.mu.Lock()
			defer e.mu.Unlock()
			return float64(value())
		})
	}
	gauge("head_block", "The newest block.", func() int { return int(e.parts.Chain.Tip().Head.Num) })
	gauge("irreversible_block", "The newest irreversible block.", func() int {
		return int(e.parts.Chain.Tip().Irreversible)
	})
	gauge("pending_transactions", "Transactions that are accepted and in no block yet.", func() int {
		return len(e.jobs.byID)
	})
	gauge("awaiting_quorum", "Transactions that wait because too few validators answer.", e.scheduler.AwaitingQuorum)
	gauge("scheduled_actions_held", "Scheduled actions that are due and could not run.", e.scheduler.HeldActions)
	gauge("schedule_delay_seconds", "How long the earliest scheduled action has been due.", func() int {
		oldest := e.scheduler.OldestDue()
		if oldest.IsZero() {
			return 0
		}
		return int(e.clock.now().Sub(oldest).Seconds())
	})
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: metricPrefix + "validators_absent", Help: "Validators that have stopped asking for ballots.",
	}, func() float64 { return float64(e.parts.Votes.Present().Absent()) })
	registerer.MustRegister(m)
	return m
}

func (m *metrics) committed(block *chain.Block, took time.Duration) {
	m.commits.Observe(took.Seconds())
	for i := range block.Entries {
		m.transactions[block.Entries[i].Receipt.Status].Inc()
	}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- breakerState }

// Collect implements prometheus.Collector.
func (m *metrics) Collect(values chan<- prometheus.Metric) {
	for _, b := range m.engine.Breakers() {
		values <- prometheus.MustNewConstMetric(breakerState, prometheus.GaugeValue, float64(b.Code), b.Contract)
	}
}
