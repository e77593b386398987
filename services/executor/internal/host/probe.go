package host

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

const probeInterval, probeTimeout = 5 * time.Second, 10 * time.Second

// probeRuntimes tells the operator when no container can be started. Running ones go on serving, so no call may show
// it for a long time.
func (h *Host) probeRuntimes(ctx context.Context) {
	// The gauge outlasts the term, and a standby that kept a 0 would raise the alert for good.
	defer h.metrics.runtimeUp.Set(math.NaN())
	for wasUp := true; ; {
		err := h.probe(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && wasUp:
			h.log.Warn("no container can be started", "error", err)
		case err == nil && !wasUp:
			h.log.Info("containers can be started again")
		}
		if wasUp = err == nil; wasUp {
			h.metrics.runtimeUp.Set(1)
		} else {
			h.metrics.runtimeUp.Set(0)
		}
		if !sleep.For(ctx, probeInterval) {
			return
		}
	}
}

func (h *Host) probe(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for _, r := range h.parts.Runtimes {
		if prober, ok := r.(runtime.Prober); ok {
			err = errors.Join(err, prober.Probe(ctx))
		}
	}
	return err
}
