package host

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	containers prometheus.Gauge
	runtimeUp  prometheus.Gauge
	starts     prometheus.Histogram
	failures   *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	return &metrics{
		containers: register(registerer, prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "indenture_executor_containers", Help: "Contracts' containers that are running.",
		})),
		runtimeUp: register(registerer, prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "indenture_executor_runtime_up", Help: "1 while the system that starts containers answers, else 0.",
		})),
		starts: register(registerer, prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "indenture_executor_container_start_duration_seconds",
			Help:    "Time from wanting a container until it has connected.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2, 10),
		})),
		failures: register(registerer, prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_executor_container_failures_total",
			Help: "Failed starts, crashes, time-outs and breaches of the protocol.",
		}, []string{"code"})),
	}
}

// register reuses the collector of an earlier term's host, if there was one.
func register[C prometheus.Collector](registerer prometheus.Registerer, collector C) C {
	if registerer == nil {
		return collector
	}
	err := registerer.Register(collector)
	if earlier, found := errors.AsType[prometheus.AlreadyRegisteredError](err); found {
		return earlier.ExistingCollector.(C)
	}
	if err != nil {
		panic(err)
	}
	return collector
}
