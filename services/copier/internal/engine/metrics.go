package engine

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const metricPrefix = "indenture_copier_"

// The gauges, which add up what the workers last measured.
const (
	gaugeLeaders = iota
	gaugeFailingLeaders
	gaugeFollows
	gaugeDriftPositions
	gaugeDriftValue
	gaugeUnknownOrders
	gaugeSeenKeys
	gaugeBacklog
	gaugeInterval
	gaugeCount
)

type standing [gaugeCount]float64

var gauges = [gaugeCount][2]string{
	gaugeLeaders:        {"leaders", "Leaders that this replica watches."},
	gaugeFailingLeaders: {"failing_leaders", "Leaders for which the venue's last answer was an error."},
	gaugeFollows:        {"follows", "Follows that this replica serves."},
	gaugeDriftPositions: {
		"drift_positions", "Positions that hold more than they should, because an exit did not go through.",
	},
	gaugeDriftValue:    {"drift_value", "The value of that excess, each part in its follow's quote currency."},
	gaugeUnknownOrders: {"unknown_orders", "Orders whose outcome is unknown. Each holds a market of one follow."},
	gaugeSeenKeys:      {"seen_keys", "Keys of fills in the windows."},
	gaugeBacklog:       {"backlog_fills", "Fills that some follow has yet to take up."},
	gaugeInterval:      {"poll_interval_seconds", "The interval of polls, which a venue's rate limit can lengthen."},
}

type metrics struct {
	decisions, refusedExits, polls, outsideWindow, gaps *prometheus.CounterVec
	lag, slippage                                       *prometheus.HistogramVec
}

func newMetrics(registerer prometheus.Registerer, venues []string, measure func(venueName string) standing) *metrics {
	factory := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + name, Help: help},
			append([]string{"venue"}, labels...))
	}
	histogram := func(name, help string, buckets ...float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + name, Help: help, Buckets: buckets,
		}, []string{"venue"})
	}
	m := &metrics{
		decisions:    counter("decisions_total", "Journal records.", "decision", "reason"),
		refusedExits: counter("refused_exits_total", "Exits that were due and did not go through in full."),
		polls:        counter("polls_total", "Polls of leaders.", "result"),
		outsideWindow: counter("outside_window_total",
			"Fills that were too old to be told from repeats, and were not copied."),
		gaps: counter("gaps_total", "Times that a venue's fills were found to be incomplete."),
		lag: histogram("lag_seconds", "Time from a leader's fill to the record of its copy.", 0.1, 0.25, 0.5,
			1, 2, 3, 5, 10, 30, 120),
		slippage: histogram("slippage_bps",
			"How much worse than the leader's a copy's price was, in basis points.", 0, 1, 2, 5, 10, 25, 50, 100, 500),
	}
	for _, name := range venues {
		// An alert on an increase needs to have seen the zero.
		for _, vector := range []*prometheus.CounterVec{m.refusedExits, m.outsideWindow, m.gaps} {
			vector.WithLabelValues(name)
		}
		for i, gauge := range gauges {
			factory.NewGaugeFunc(prometheus.GaugeOpts{
				Name: metricPrefix + gauge[0], Help: gauge[1], ConstLabels: prometheus.Labels{"venue": name},
			},
				func() float64 { return measure(name)[i] })
		}
	}
	return m
}

func (m *metrics) polled(venueName string, reply *venue.Reply, err error, outsideWindow int) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.polls.WithLabelValues(venueName, result).Inc()
	m.outsideWindow.WithLabelValues(venueName).Add(float64(outsideWindow))
	if reply.Gap != "" {
		m.gaps.WithLabelValues(venueName).Inc()
	}
}

// observe counts a record that has been stored.
func (w *worker) observe(f *store.Follow, record *rules.Record) {
	m, name := w.engine.metrics, w.leader.Venue
	m.decisions.WithLabelValues(name, string(record.Decision), record.Reason).Inc()
	if !record.Size.IsZero() && (record.Kind.OfFill() || record.Kind == rules.KindNet) {
		m.lag.WithLabelValues(name).Observe((time.Duration(record.LagMillis) * time.Millisecond).Seconds())
		m.slippage.WithLabelValues(name).Observe(record.SlippageBps.Float())
	}
	if record.RefusedExit() {
		m.refusedExits.WithLabelValues(name).Inc()
		w.log.Warn("an exit did not go through", "follow", f.ID, "market", record.Market, "reason", record.Reason,
			"drift", record.Drift.String())
	}
}

func (w *worker) measure() *standing {
	s := &standing{
		gaugeLeaders: 1, gaugeSeenKeys: float64(w.window.Len()), gaugeBacklog: float64(w.claim.Seq - w.handled()),
	}
	if w.status.Error != "" {
		s[gaugeFailingLeaders] = 1
	}
	for _, f := range w.follows {
		if f.Working() {
			s[gaugeFollows]++
		}
		for _, position := range f.Positions {
			if !position.Drift.IsZero() {
				s[gaugeDriftPositions]++
				s[gaugeDriftValue] += position.Drift.Mul(position.Mark).Float()
			}
			if position.Overdue(w.engine.now()) {
				s[gaugeUnknownOrders]++
			}
		}
	}
	return s
}

func (e *Engine) standing(venueName string) (sum standing) {
	for _, w := range e.allWorkers() {
		if s := w.standing.Load(); s != nil && w.leader.Venue == venueName {
			for i := range s {
				sum[i] += s[i]
			}
		}
	}
	interval, _ := e.Interval(venueName)
	sum[gaugeInterval] = interval.Seconds()
	return sum
}
