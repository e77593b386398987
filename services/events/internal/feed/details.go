package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	// generationBytes is how much one of the two generations of details holds.
	generationBytes = 8 << 20
	// minSights is how many readers' forms of one block are kept, however large it is.
	minSights = 4
	// fetchBytes is about what one fetch takes from the ledger.
	fetchBytes = 1 << 20
	// prefetchTimeout is how long a new block waits for its sealed parts. Its readers then ask for themselves.
	prefetchTimeout = time.Second
)

var (
	errFetched = errors.New("enough has been fetched")
	ranErasure = []byte(ledger.ErasureContract + `","action":"` + ledger.PurgeAction)
)

// details holds the writes and sealed parts that readers need beyond the store. They come from the ledger and stay
// in memory, so that the store holds no secret and an erasure need not reach it.
type details struct {
	ledger *client.Client
	turns  *fair.Gate[string]

	mutex sync.Mutex
	// What is used moves to young. Once that is full it becomes old, and the old is dropped.
	young, old map[ledger.Hash]*detailed
	youngBytes int
	// epoch rises when all is forgotten, so that a fetch under way does not bring it back.
	epoch int
	// These are when a reader last wanted either.
	writesWanted, partsWanted time.Time
}

// detailed is one block's detail, and what readers have made of it.
type detailed struct {
	*message.Detail
	sights map[string]*message.Block
}

func newDetails(source *client.Client) *details {
	return &details{ledger: source, turns: fair.NewGate[string](maxLoads, math.MaxInt)}
}

// arrive sees a new block before any reader does. While details are read it keeps this one's, so that live
// readers fetch nothing.
func (d *details) arrive(ctx context.Context, block *ledger.Block) {
	d.mutex.Lock()
	writes, parts := time.Since(d.writesWanted) < idleAfter, time.Since(d.partsWanted) < idleAfter
	erases := func(entry ledger.Entry) bool { return bytes.Contains(entry.Receipt, ranErasure) }
	if !writes && !parts || slices.ContainsFunc(block.Entries, erases) {
		d.forget()
	}
	known, epoch := d.young[block.ID] != nil || d.old[block.ID] != nil, d.epoch
	d.mutex.Unlock()
	switch {
	case known || !writes && !parts:
	case slices.ContainsFunc(block.Entries, func(e ledger.Entry) bool { return ledger.IsSealedLeaf(e.Receipt) }):
		ctx, cancel := context.WithTimeout(ctx, prefetchTimeout)
		defer cancel()
		_, _ = d.fetch(ctx, block.Num, block.ID)
	case writes:
		d.add(message.NewDetail(block), epoch)
	}
}

func (d *details) forget() {
	d.young, d.old = nil, nil
	d.epoch++
}

func (d *details) clear() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.forget()
}

func (d *details) add(detail *message.Detail, epoch int) *detailed {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	added := &detailed{Detail: detail}
	if epoch == d.epoch && d.young[detail.Block] == nil {
		d.keep(added)
	}
	return added
}

func (d *details) keep(found *detailed) {
	if d.young == nil || d.youngBytes >= generationBytes {
		d.young, d.old, d.youngBytes = map[ledger.Hash]*detailed{}, d.young, 0
	}
	d.young[found.Block], d.youngBytes, found.sights = found, d.youngBytes+found.Size(), nil
}

// cached returns a block's detail, or nil.
func (d *details) cached(id ledger.Hash, writes bool) *detailed {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if writes {
		d.writesWanted = time.Now()
	} else {
		d.partsWanted = time.Now()
	}
	if found := d.old[id]; found != nil && d.young[id] == nil {
		d.keep(found)
	}
	return d.young[id]
}

// load is cached for a block that may have to be asked of the ledger, in an account's turn.
func (d *details) load(ctx context.Context, account string, block *message.Block, writes bool) (*detailed, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	leave, err := d.turns.Enter(ctx, account)
	if err != nil {
		return nil, err
	}
	defer leave()
	if found := d.cached(block.ID, writes); found != nil {
		return found, nil
	}
	return d.fetch(ctx, block.Num, block.ID)
}

// fetch takes some later blocks too.
func (d *details) fetch(ctx context.Context, num int64, id ledger.Hash) (found *detailed, err error) {
	d.mutex.Lock()
	epoch, size := d.epoch, 0
	d.mutex.Unlock()
	err = d.ledger.Follow(ctx, client.Stream{From: num, Parts: true}, func(update ledger.Update) error {
		if update.Block == nil {
			return errFetched
		}
		added := d.add(message.NewDetail(update.Block), epoch)
		if added.Block == id {
			found = added
		}
		if size += added.Size(); size >= fetchBytes || update.Block.Num >= update.Head {
			return errFetched
		}
		return nil
	})
	if found != nil {
		return found, nil
	}
	if errors.Is(err, errFetched) {
		err = errors.New("it does not have that block")
	}
	// Whatever the ledger answered this service is not the reader's fault.
	return nil, problem.Unavailable("block %d cannot be read from the ledger: %v", num, err)
}

// shown returns a block as those with one sight see it.
func (d *details) shown(block *message.Block, found *detailed, sight message.Sight) *message.Block {
	if !found.Concerns(sight.Viewer) {
		if !sight.Writes {
			return block
		}
		sight.Viewer = ledger.Viewer{}
	}
	key := fmt.Sprint(sight)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if found.sights[key] == nil {
		if found.sights == nil || len(found.sights) >= minSights && d.youngBytes >= generationBytes {
			found.sights = map[string]*message.Block{}
		}
		found.sights[key] = block.With(found.Detail, sight)
		d.youngBytes += found.Size()
	}
	return found.sights[key]
}

func (d *details) dropIdle() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if time.Since(d.writesWanted) > idleAfter && time.Since(d.partsWanted) > idleAfter {
		d.forget()
	}
}
