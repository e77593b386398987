package host

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	LineOverhead        = lineOverhead
	OutdatedIdleTimeout = outdatedIdleTimeout
)

func (h *Host) RetireIdle(now time.Time) { h.retireIdle(now) }

func (h *Host) livePool(target *ledger.Contract) *pool {
	return h.pool(keyOf(target, false), target)
}

// Deliveries counts those that the contract's ready instances have under way.
func (h *Host) Deliveries(target *ledger.Contract) (count int) {
	p := h.livePool(target)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, in := range p.ready {
		count += len(in.deliveries)
	}
	return count
}

// EndLowPriority acts as if the contract's period of low priority had just ended.
func (h *Host) EndLowPriority(target *ledger.Contract) {
	p := h.livePool(target)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lowPriorityUntil = time.Now()
}

// AdmitLostInstance offers the contract's pool an instance that was lost as it connected.
func (h *Host) AdmitLostInstance(target *ledger.Contract) (admitted bool) {
	p := h.livePool(target)
	in := p.newInstance()
	in.features.Concurrency = protocol.MaxConcurrency
	in.Violate("its first message was malformed")
	return p.admit(in)
}
