package host

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	idleCheckInterval = time.Second
	// outdatedIdleTimeout is how long an instance may stay idle once a later version has taken over.
	outdatedIdleTimeout = 3 * time.Second
	// replayIdleTimeout keeps a replay's instances for a while, since its author is likely to ask for another.
	replayIdleTimeout = time.Minute
)

// Supervise removes what the executor's earlier terms left behind, and containers that are idle or
// outdated. When ctx ends it removes all of the host's own, and returns nil.
func (h *Host) Supervise(ctx context.Context) error {
	var reconciling sync.WaitGroup
	for _, r := range h.parts.Runtimes {
		reconciling.Go(func() { r.Reconcile(ctx) })
	}
	reconciling.Go(func() { h.probeRuntimes(ctx) })
	ticker := time.NewTicker(min(idleCheckInterval, h.config.IdleTimeout))
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			h.retireIdle(now)
		case <-ctx.Done():
			reconciling.Wait()
			h.shutDown(context.WithoutCancel(ctx))
			return nil
		}
	}
}

// retireIdle retires idle instances, and those whose period of low priority is over. It forgets empty pools.
func (h *Host) retireIdle(now time.Time) {
	type use struct {
		version int
		at      time.Time
	}
	pools, latest := h.allPools(), map[string]use{}
	for _, p := range pools {
		p.mu.Lock()
		if !p.replay && p.used.After(latest[p.name].at) {
			latest[p.name] = use{p.version, p.used}
		}
		p.mu.Unlock()
	}
	for _, p := range pools {
		h.mu.Lock()
		p.mu.Lock()
		idleTimeout := h.config.IdleTimeout
		if p.replay {
			idleTimeout = min(idleTimeout, replayIdleTimeout)
		} else if p.version < latest[p.name].version {
			idleTimeout = min(idleTimeout, outdatedIdleTimeout)
		}
		priorityRestored := now.After(p.lowPriorityUntil)
		for _, in := range slices.Clone(p.ready) {
			if len(in.deliveries) == 0 && now.Sub(in.idleSince) >= idleTimeout || in.lowPriority && priorityRestored {
				p.retireLocked(in)
			}
		}
		p.closed = len(p.ready)+len(p.waiting) == 0 && !p.starting && priorityRestored
		if p.closed {
			delete(h.pools, p.poolKey)
		}
		p.mu.Unlock()
		h.mu.Unlock()
	}
}

// longestIdle returns the instance that has been idle longest, or nil.
func (h *Host) longestIdle() *instance {
	var oldest *instance
	var since time.Time
	for _, p := range h.allPools() {
		p.mu.Lock()
		for _, in := range p.ready {
			if len(in.deliveries) == 0 && (oldest == nil || in.idleSince.Before(since)) {
				oldest, since = in, in.idleSince
			}
		}
		p.mu.Unlock()
	}
	return oldest
}

func (h *Host) shutDown(ctx context.Context) {
	h.mu.Lock()
	h.stop()
	for _, d := range h.debuggers {
		d.endpoint.Close()
	}
	h.mu.Unlock()
	h.running.Wait()
	for _, r := range h.parts.Runtimes {
		if err := r.Close(ctx); err != nil {
			h.log.Warn("containers may be left; the next start removes them", "error", err)
		}
	}
}
