package notifier

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

var sinkTypes = []string{sink.TypeWebhook, sink.TypeNATS, sink.TypeFile}

type metrics struct {
	delivered, failures *prometheus.CounterVec
	subscriptions, lag  *prometheus.GaugeVec
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory, bySink := promauto.With(registerer), []string{"sink"}
	m := &metrics{
		delivered: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_events_delivered_messages_total",
			Help: "Messages that a sink has taken from this replica.",
		}, bySink),
		failures: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_events_delivery_failures_total", Help: "Attempts to deliver that failed on this replica.",
		}, bySink),
		subscriptions: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "indenture_events_subscriptions", Help: "Durable subscriptions. Every replica counts them all.",
		}, []string{"state"}),
		lag: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "indenture_events_subscription_lag_blocks",
			Help: "How far the slowest subscription that is not paused is behind.",
		}, bySink),
	}
	for _, kind := range sinkTypes {
		m.delivered.WithLabelValues(kind)
		m.failures.WithLabelValues(kind)
	}
	return m
}

func (m *metrics) measure(all []subscription.Listed, view *feed.View) {
	counts, lags := map[subscription.State]int{}, map[string]int64{}
	for i := range all {
		s := &all[i]
		counts[s.State(view)]++
		if !s.Paused {
			lags[s.Target.Type] = max(lags[s.Target.Type], s.LagBlocks(view))
		}
	}
	for _, state := range subscription.States {
		m.subscriptions.WithLabelValues(string(state)).Set(float64(counts[state]))
	}
	for _, kind := range sinkTypes {
		m.lag.WithLabelValues(kind).Set(float64(lags[kind]))
	}
}
