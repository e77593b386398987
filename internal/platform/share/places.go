package share

import (
	"context"
	"sync"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Places shares out a number of requests that have no natural end, such as streams.
type Places struct {
	usage   *Usage
	work    string
	refusal *problem.Problem

	mu     sync.Mutex
	places *fair.Places[string, context.CancelCauseFunc]
}

// NewPlaces returns count places for some work. A holder that has its share gets refusal.
func NewPlaces(usage *Usage, work string, count int, refusal *problem.Problem) *Places {
	p := &Places{
		usage: usage, work: work, refusal: refusal, places: fair.NewPlaces[string, context.CancelCauseFunc](count),
	}
	usage.Watch(func(add AddFunc) {
		p.mu.Lock()
		defer p.mu.Unlock()
		for holder, held := range p.places.All() {
			add(Account(holder), Streams, float64(held))
		}
	})
	return p
}

// Take returns a context that ends, with the refusal as its cause, if the place must go to another.
func (p *Places) Take(ctx context.Context, holder string) (held context.Context, leave func(), err error) {
	held, cancel := context.WithCancelCause(ctx)
	p.mu.Lock()
	place, pushedOut := p.places.Take(holder, cancel)
	p.mu.Unlock()
	if place == nil {
		cancel(nil)
		return nil, nil, p.usage.Refuse(holder, p.work, p.refusal)
	}
	if pushedOut != nil {
		pushedOut.Value(p.usage.Refuse(pushedOut.Holder, p.work, p.refusal))
	}
	return held, func() {
		cancel(nil)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.places.Leave(place)
	}, nil
}
