package node

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/service"
)

// termMetrics remembers what a term registers, so that the next can register the same.
type termMetrics struct {
	prometheus.Registerer

	mu         sync.Mutex
	collectors []prometheus.Collector
}

// forTerm returns an Env whose metrics last until unregister.
func forTerm(env service.Env) (_ service.Env, unregister func()) {
	metrics := &termMetrics{Registerer: env.Metrics}
	env.Metrics = metrics
	return env, func() {
		for _, collector := range metrics.collectors {
			metrics.Unregister(collector)
		}
	}
}

func (m *termMetrics) Register(collector prometheus.Collector) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.collectors = append(m.collectors, collector)
	return m.Registerer.Register(collector)
}

func (m *termMetrics) MustRegister(collectors ...prometheus.Collector) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.collectors = append(m.collectors, collectors...)
	m.Registerer.MustRegister(collectors...)
}
