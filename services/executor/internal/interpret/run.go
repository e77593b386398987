package interpret

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// ErrMixedRun refuses a run whose attempts begin with different contracts. All first calls go to one
// container, so whoever composed such a run could have a contract of theirs answer for any other.
var ErrMixedRun = errors.New("the calls of a run are not all for one contract")

// Run is attempts on one view that begin with the same contract and want the same keys. Their first
// calls go to the contract in one round trip, and each attempt sees the writes of those before it.
// Nothing here makes that right: an attempt that borrowed a value which is then not settled is stale.
type Run struct {
	attempts []*Attempt

	mu     sync.Mutex
	writes map[ledger.Key][]published // ordered by index
}

type published struct {
	index int
	value jsonx.Raw
}

// NewRun joins attempts that have not begun.
func NewRun(attempts []*Attempt) *Run {
	run := &Run{attempts: attempts}
	if len(attempts) > 1 {
		run.writes = map[ledger.Key][]published{}
		for i, attempt := range attempts {
			attempt.run, attempt.index = run, i
		}
	}
	return run
}

// Start makes the first call of each attempt, sending along the keys in expected. It calls ready
// with each index in order once that attempt may be finished, possibly from another goroutine. An
// error concerns the first attempt that is not ready; those after it count as not begun.
func (r *Run) Start(ctx context.Context, containers contract.Runner, expected []ledger.Key, ready func(index int)) error {
	var calling []*Attempt
	for _, attempt := range r.attempts {
		if attempt.request.Actions[0].Contract != r.attempts[0].request.Actions[0].Contract {
			return ErrMixedRun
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
		for ; next < len(r.attempts) && (len(calling) == 0 || r.attempts[next] != calling[0]); next++ {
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

// publish shows an attempt's writes to the attempts after it. A nil run has none.
func (r *Run) publish(index int, writes []ledger.Write) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, write := range writes {
		versions := r.writes[write.Key]
		if at, found := search(versions, index); found {
			versions[at].value = write.Value
		} else {
			r.writes[write.Key] = slices.Insert(versions, at, published{index, write.Value})
		}
	}
}

func (r *Run) value(key ledger.Key, index int) (jsonx.Raw, bool) {
	if r == nil {
		return nil, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return before(r.writes[key], index)
}

func (r *Run) changes(keys ledger.Range, index int) contract.Changes {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	changes := contract.Changes{}
	for key, versions := range r.writes {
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
	return slices.BinarySearchFunc(versions, index, func(version published, index int) int { return version.index - index })
}
