package fair

import (
	"maps"
	"math"
	"time"
)

const (
	// A holder may use paceBurst's worth of its part at once.
	paceBurst = 2 * time.Second
	// maxRest bounds the rest that one long piece of work earns.
	maxRest = 5 * time.Second
	// leastCost stands for what a request costs outside the gate.
	leastCost = 250 * time.Microsecond
	// restStep is how often a gate looks whether a rest is over.
	restStep = 10 * time.Millisecond
)

// Pace makes the holders at a Gate give way to work outside it. The zero value never does.
type Pace[K comparable] struct {
	// Part is how many seconds a holder may spend inside in each second.
	Part float64
	// Applies reports whether a holder must give way now. It must be quick.
	Applies func(K) bool

	// paidAt is when each holder's time inside will have been made up for.
	paidAt  map[K]time.Time
	sweepAt int
}

func (p *Pace[K]) charge(holder K, took time.Duration) {
	if p.Applies == nil || !p.Applies(holder) {
		return
	}
	now := time.Now()
	if p.paidAt == nil {
		p.paidAt = map[K]time.Time{}
	}
	if len(p.paidAt) >= p.sweepAt {
		maps.DeleteFunc(p.paidAt, func(_ K, at time.Time) bool { return at.Before(now) })
		p.sweepAt = 2*len(p.paidAt) + 64
	}
	owed := max(p.paidAt[holder].Sub(now), 0) + time.Duration(float64(max(took, leastCost))/p.Part)
	p.paidAt[holder] = now.Add(min(owed, paceBurst+maxRest))
}

// mustRest also limits the slots that are held, since their time is charged only when they are left.
func (p *Pace[K]) mustRest(holder K, held int64) bool {
	if p.Applies == nil || !p.Applies(holder) {
		return false
	}
	return held > int64(math.Ceil(p.Part)) || time.Until(p.paidAt[holder]) > paceBurst
}
