package interpret

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// ErrMixedBatch refuses a batch whose attempts begin with different contracts. All first calls go to one
// container, so whoever composed such a batch could have a contract of theirs answer for any other.
var ErrMixedBatch = errors.New("the calls of a batch are not all for one contract")

// Batch is attempts on one view that begin with the same contract and want the same keys. Their first
// calls go to the contract in one round trip, and each attempt sees the writes of those before it.
// Those reads are speculative: the attempt is stale if the earlier one does not settle with that value.
type Batch struct {
	attempts []*Attempt

	mu     sync.Mutex
	writes map[ledger.Key][]published // ordered by index
}

type published struct {
	index int
	value jsonx.Raw
}

// NewBatch joins attempts that have not begun.
func NewBatch(attempts []*Attempt) *Batch {
	batch := &Batch{attempts: attempts}
	if len(attempts) > 1 {
		batch.writes = map[ledger.Key][]published{}
		for i, attempt := range attempts {
			attempt.batch, attempt.index = batch, i
		}
	}
	return batch
}

// Start makes the first call of each attempt, sending along the keys in expected. It calls ready
// with each index in order once that attempt may be finished, possibly from another goroutine. An
// error concerns the first attempt that is not ready; those after it count as not begun.
func (b *Batch) Start(
	ctx context.Context, containers contract.Runner, expected []ledger.Key, ready func(index int),
) error {
	var calling []*Attempt
	for _, attempt := range b.attempts {
		if attempt.request.Actions[0].Contract != b.attempts[0].request.Actions[0].Contract {
			return ErrMixedBatch
		}
		if err := attempt.advance(ctx); err != nil {
			attempt.begun, attempt.ended = true, err
		}
		if attempt.current != nil {
			calling = append(calling, attempt)
		}
	}
	next := 0
	release := func() {
		for ; next < len(b.attempts) && (len(calling) == 0 || b.attempts[next] != calling[0]); next++ {
			ready(next)
		}
	}
	release()
	if len(calling) == 0 {
		return nil
	}
	return invoke(ctx, containers, calling, expected, func() {
		calling = calling[1:]
		release()
	})
}

// publish shows an attempt's writes to the attempts after it. A nil batch has none.
func (b *Batch) publish(index int, writes []ledger.Write) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, write := range writes {
		versions := b.writes[write.Key]
		if at, found := search(versions, index); found {
			versions[at].value = write.Value
		} else {
			b.writes[write.Key] = slices.Insert(versions, at, published{index, write.Value})
		}
	}
}

func (b *Batch) value(key ledger.Key, index int) (jsonx.Raw, bool) {
	if b == nil {
		return nil, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return before(b.writes[key], index)
}

func (b *Batch) changes(keys ledger.Range, index int) contract.Changes {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	changes := contract.Changes{}
	for key, versions := range b.writes {
		if key.Contract == keys.Contract && keys.Contains(key.Key) {
			if value, written := before(versions, index); written {
				changes[key.Key] = value
			}
		}
	}
	return changes
}

func before(versions []published, index int) (jsonx.Raw, bool) {
	if at, _ := search(versions, index); at > 0 {
		return versions[at-1].value, true
	}
	return nil, false
}

func search(versions []published, index int) (int, bool) {
	return slices.BinarySearchFunc(versions, index, func(version published, index int) int {
		return version.index - index
	})
}
