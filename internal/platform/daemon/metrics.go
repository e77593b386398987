package daemon

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// MetricsHandler serves the metrics of services beside those of the Go runtime and the process.
func MetricsHandler(log *slog.Logger, services ...prometheus.Gatherer) http.Handler {
	// During an outage of Postgres the metrics that do not need it matter most.
	return promhttp.HandlerFor(append(prometheus.Gatherers{prometheus.DefaultGatherer}, services...),
		promhttp.HandlerOpts{
			ErrorHandling: promhttp.ContinueOnError,
			ErrorLog:      slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		})
}
