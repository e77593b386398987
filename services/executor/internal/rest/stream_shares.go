package rest

import (
	"context"
	"maps"
	"net/http"
	"sync"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
)

// maxStreams bounds the block streams of ordinary accounts. Services and validators have no limit.
const maxStreams = 64

// blockStreams shares out the block streams of ordinary accounts.
type blockStreams struct {
	// turns are for reading old blocks from the store. One account reads for one stream at a time.
	turns *fair.Gate[string]

	mutex  sync.Mutex
	places *fair.Places[string, context.CancelFunc]
}

func newBlockStreams() *blockStreams {
	// A stream that was pushed out may still be waiting beside the one that took its place.
	return &blockStreams{
		turns: fair.NewGate[string](2, 2*maxStreams), places: fair.NewPlaces[string, context.CancelFunc](maxStreams),
	}
}

// enter gives an account's stream a place. It calls end if the stream must give way to another account's.
func (b *blockStreams) enter(account string, end context.CancelFunc) (leave func(), _ error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	place, pushedOut := b.places.Take(account, end)
	if place == nil {
		return nil, problem.New(http.StatusTooManyRequests, "too_many_streams",
			"at most %d streams can follow the blocks, and your account has %d, which is its share; /v1/events "+
				"serves many more", maxStreams, b.places.Held(account))
	}
	if pushedOut != nil {
		pushedOut.Value()
	}
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.places.Leave(place)
	}, nil
}

// Held returns how many streams each account has open.
func (b *blockStreams) Held() map[string]int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return maps.Collect(b.places.All())
}
