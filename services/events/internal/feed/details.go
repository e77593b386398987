package feed

import (
	"context"
	"errors"
	"math"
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
	// fetchBytes is about what one fetch takes from the ledger.
	fetchBytes = 1 << 20
)

var errFetched = errors.New("enough has been fetched")

// details holds what some readers need beyond the store. It comes from the ledger, and stays in memory only.
type details struct {
	ledger *client.Client
	turns  *fair.Gate[string]

	mutex sync.Mutex
	// What is used moves to young. Once that is full it becomes old, and the old is dropped.
	young, old map[ledger.Hash]*detailed
	youngBytes int
	used       time.Time
}

// detailed is one block's detail, and what readers have made of it.
type detailed struct {
	*message.Detail
	withWrites *message.Block
}

func newDetails(source *client.Client) *details {
	return &details{ledger: source, turns: fair.NewGate[string](maxLoads, math.MaxInt)}
}

// arrive keeps a new block's detail while anybody reads details, so that live readers fetch nothing.
func (d *details) arrive(block *ledger.Block) {
	d.mutex.Lock()
	wanted := time.Since(d.used) < idleAfter
	d.mutex.Unlock()
	if wanted {
		d.add(message.NewDetail(block))
	}
}

func (d *details) add(detail *message.Detail) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.young[detail.Block] == nil {
		d.keep(&detailed{Detail: detail})
	}
}

func (d *details) keep(found *detailed) {
	if d.young == nil || d.youngBytes >= generationBytes {
		d.young, d.old, d.youngBytes = map[ledger.Hash]*detailed{}, d.young, 0
	}
	d.young[found.Block], d.youngBytes = found, d.youngBytes+found.Size()
}

// cached returns a block with its writes, or nil.
func (d *details) cached(block *message.Block) *message.Block {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.used = time.Now()
	found := d.young[block.ID]
	if found == nil {
		if found = d.old[block.ID]; found == nil {
			return nil
		}
		d.keep(found)
	}
	if found.withWrites == nil {
		found.withWrites = block.WithWrites(found.Detail)
	}
	return found.withWrites
}

// fetch is cached for a block that must be asked of the ledger. It takes some later ones too, up to last.
func (d *details) fetch(ctx context.Context, account string, block *message.Block, last int64) (*message.Block, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	leave, err := d.turns.Enter(ctx, account)
	if err != nil {
		return nil, err
	}
	defer leave()
	if shown := d.cached(block); shown != nil {
		return shown, nil
	}
	var shown *message.Block
	size := 0
	err = d.ledger.Follow(ctx, client.Stream{From: block.Num, Borrow: true}, func(update ledger.Update) error {
		if update.Block == nil {
			return errFetched
		}
		detail := message.NewDetail(update.Block)
		d.add(detail)
		if shown == nil {
			shown = d.cached(block)
		}
		size += detail.Size()
		if size >= fetchBytes || update.Block.Num >= min(last, update.Head) {
			return errFetched
		}
		return nil
	})
	if shown != nil {
		return shown, nil
	}
	if errors.Is(err, errFetched) {
		err = errors.New("it does not have that block")
	}
	// Whatever the ledger answered this service is not the reader's fault.
	return nil, problem.Unavailable("block %d cannot be read from the ledger: %v", block.Num, err)
}

func (d *details) dropIdle() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if time.Since(d.used) > idleAfter {
		d.young, d.old = nil, nil
	}
}

// shown returns a block as this reader gets it.
func (r *reader) shown(ctx context.Context, num int64) (*message.Block, error) {
	block, err := r.block(ctx, num)
	if err != nil || r.filter == nil || !r.filter.Writes || !r.filter.Wants(message.ApplyTrx) {
		return block, err
	}
	if shown := r.view.details.cached(block); shown != nil {
		return shown, nil
	}
	if r.feed == nil {
		return nil, errNotRecent
	}
	r.endTurn()
	r.segments++
	return r.view.details.fetch(ctx, r.account, block, r.view.Head)
}
