package fabricgateway

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests    *prometheus.CounterVec
	seconds     *prometheus.HistogramVec
	submissions *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer, open *connections) *metrics {
	with := promauto.With(registerer)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_executor_fabric_connections", Help: "Connections of Fabric's applications.",
	}, func() float64 { return float64(open.count()) })
	return &metrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_executor_fabric_requests_total",
			Help: "Requests to the Fabric Gateway, by method and gRPC code.",
		}, []string{"method", "code"}),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "indenture_executor_fabric_request_seconds",
			Help:    "Time to answer a request to the Fabric Gateway, streams excepted.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"method"}),
		submissions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "indenture_executor_fabric_submissions_total",
			Help: "Submissions that reached a block while Submit waited, by Fabric's validation code.",
		}, []string{"code"}),
	}
}
