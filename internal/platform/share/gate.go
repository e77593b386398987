package share

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Patience is how long a request waits for its turn.
const Patience = 10 * time.Second

var errImpatient = errors.New("no turn came in time")

// Gate is a fair.Gate whose refusals are problems.
type Gate struct {
	gate  *fair.Gate[string]
	usage *Usage
	work  string
}

// NewGate returns a gate for some work, which refusals and metrics name in the plural.
func NewGate(usage *Usage, work string, slots, maxWaiting int, pace fair.Pace[string]) *Gate {
	return &Gate{gate: fair.NewPacedGate(slots, maxWaiting, pace), usage: usage, work: work}
}

// Enter waits for a holder's turn, or returns the 429 problem. The caller calls leave once.
func (g *Gate) Enter(ctx context.Context, holder string) (leave func(), err error) {
	return g.enter(ctx, holder, false)
}

func (g *Gate) enter(ctx context.Context, holder string, patient bool) (leave func(), err error) {
	if !patient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, Patience, errImpatient)
		defer cancel()
	}
	leave, err = g.gate.Enter(ctx, holder)
	if errors.Is(err, fair.ErrFull) || errors.Is(err, errImpatient) {
		err = g.usage.Refuse(holder, g.work, problem.New(http.StatusTooManyRequests, "overloaded",
			"more %s are waiting than this caller's share can serve in %s; send fewer at once, and try again",
			g.work, Patience))
	}
	return leave, err
}
