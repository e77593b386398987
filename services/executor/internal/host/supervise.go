package host

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/sleep"
)

const (
	tendInterval = time.Second
	// tidyInterval is how often removal is tried again while the engine is away.
	tidyInterval = 5 * time.Second
	// drainedAfter is how long an instance stays idle once a later version has taken over.
	drainedAfter = 3 * time.Second
	// asideIdle keeps a replay's instances for the next one that its author is likely to ask for.
	asideIdle = time.Minute
)

// Supervise removes what the executor's earlier terms left behind, and containers that are idle or
// outdated. When ctx ends it removes all of the host's own, and returns nil.
func (h *Host) Supervise(ctx context.Context) error {
	tidied := make(chan struct{})
	go func() {
		defer close(tidied)
		h.tidy(ctx)
	}()
	ticker := time.NewTicker(min(tendInterval, h.config.IdleTimeout))
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			h.tend(now)
		case <-ctx.Done():
			<-tidied
			h.shutDown(context.WithoutCancel(ctx))
			return nil
		}
	}
}

func (h *Host) tidy(ctx context.Context) {
	h.sockets.removeStale()
	c := h.containers
	for reconciled := false; ; {
		// Other terms' containers are removed once only: later ones would be a successor's.
		if !reconciled {
			reconciled = c.sweep(ctx, c.ownerLabels(), false) == nil
		}
		if !sleep.For(ctx, tidyInterval) {
			return
		}
		if c.untidy.Swap(false) && c.sweep(ctx, c.termLabels(), false) != nil {
			c.untidy.Store(true)
		}
	}
}

// tend retires instances that are idle or no longer deserve their demotion, and forgets pools that have none.
func (h *Host) tend(now time.Time) {
	type use struct {
		version int
		at      time.Time
	}
	pools, latest := h.allPools(), map[string]use{}
	for _, p := range pools {
		p.mu.Lock()
		if !p.aside && p.used.After(latest[p.name].at) {
			latest[p.name] = use{p.version, p.used}
		}
		p.mu.Unlock()
	}
	for _, p := range pools {
		h.mu.Lock()
		p.mu.Lock()
		patience := h.config.IdleTimeout
		if p.aside {
			patience = min(patience, asideIdle)
		} else if p.version < latest[p.name].version {
			patience = min(patience, drainedAfter)
		}
		pardoned := now.After(p.demotedUntil)
		for _, in := range slices.Clone(p.ready) {
			if len(in.exchanges) == 0 && now.Sub(in.idleSince) >= patience || in.demoted && pardoned {
				p.retireLocked(in)
			}
		}
		if p.closed = len(p.ready)+len(p.waiting) == 0 && !p.starting && pardoned; p.closed {
			delete(h.pools, p.poolKey)
		}
		p.mu.Unlock()
		h.mu.Unlock()
	}
}

// evict retires the instance that has been idle longest, and reports whether there was one.
func (h *Host) evict() bool {
	var oldest *instance
	var since time.Time
	for _, p := range h.allPools() {
		p.mu.Lock()
		for _, in := range p.ready {
			if len(in.exchanges) == 0 && (oldest == nil || in.idleSince.Before(since)) {
				oldest, since = in, in.idleSince
			}
		}
		p.mu.Unlock()
	}
	if oldest != nil {
		oldest.pool.retire(oldest)
	}
	return oldest != nil
}

func (h *Host) shutDown(ctx context.Context) {
	h.mu.Lock()
	h.stop()
	for _, d := range h.debuggers {
		d.endpoint.close()
	}
	h.mu.Unlock()
	h.lives.Wait()
	c := h.containers
	if c.used.Load() {
		if err := c.sweep(ctx, c.termLabels(), true); err != nil {
			h.log.Warn("containers may be left; the next start removes them", "error", err)
		}
	}
	_ = c.docker.Close()
	_ = os.RemoveAll(h.sockets.root) // the next start tries again
}
