package admit

import (
	"context"
	"errors"
	"hash/maphash"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

const (
	// A request with ownBatchSize signatures gains little from company. One with ownBatchBytes to hash would
	// keep the others waiting.
	ownBatchSize  = 32
	ownBatchBytes = 16 << 10
	// maxGroupSize bounds how many others one bad signature can send to be checked one by one.
	maxGroupSize = 256
	// groupTimeout stands in for the contexts of a group's requests, none of which may end it for all.
	groupTimeout = 10 * time.Second
	// A sender that was named beside a bad signature stays out of groups for suspectFor.
	suspectFor   = 10 * time.Second
	suspectSlots = 4096
)

// signatureGroups checks the signatures of concurrent requests in one batch, which takes a third of the
// time. A group is whatever arrives while the one before it is checked, so a lone request does not wait.
// Every verdict is the one that the signature gets alone.
type signatureGroups struct {
	mu   sync.Mutex
	open *group
	// lastDone is the newest group's. Groups are checked one after another.
	lastDone <-chan struct{}
	// suspects holds, by a hash of the sender, when it may join groups again.
	suspects [suspectSlots]atomic.Int64
}

type group struct {
	admissions []*Admission
	after      <-chan struct{} // the done of the group before, or nil
	done       chan struct{}
	err        error
}

var suspectSeed = maphash.MakeSeed()

func (g *signatureGroups) suspicion(a *Admission) *atomic.Int64 {
	return &g.suspects[maphash.String(suspectSeed, a.Job.Sender)%suspectSlots]
}

// check finds the key that signed each of the admissions that is not refused yet, or refuses it.
func (g *signatureGroups) check(ctx context.Context, on *chain.Chain, admissions []Admission, now time.Time) error {
	own, apart := make([]*Admission, 0, len(admissions)), len(admissions) >= ownBatchSize
	size := 0
	for i := range admissions {
		if a := &admissions[i]; a.Err == nil {
			own, size = append(own, a), size+len(a.Job.Body)
			apart = apart || size >= ownBatchBytes || g.suspicion(a).Load() > now.UnixNano()
		}
	}
	suspect := func(a *Admission) { g.suspicion(a).Store(now.Add(suspectFor).UnixNano()) }
	if apart || len(own) == 0 {
		return checkSignatures(ctx, on.State, own, now, suspect)
	}
	joined, leads := g.join(own)
	if !leads {
		on.Machine.Wait(machine.Forever, joined.done)
		return joined.err
	}
	defer close(joined.done)
	if joined.after != nil {
		on.Machine.Wait(machine.Forever, joined.after)
	}
	runtime.Gosched() // lets the requests that have arrived come this far
	g.close(joined)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), groupTimeout)
	defer cancel()
	joined.err = checkSignatures(ctx, on.State, joined.admissions, now, suspect)
	return joined.err
}

func (g *signatureGroups) join(admissions []*Admission) (joined *group, leads bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	leads = g.open == nil || len(g.open.admissions)+len(admissions) > maxGroupSize
	if leads {
		// Should its leader panic, no signature counts as checked.
		g.open = &group{after: g.lastDone, done: make(chan struct{}), err: errUnchecked}
		g.lastDone = g.open.done
	}
	g.open.admissions = append(g.open.admissions, admissions...)
	return g.open, leads
}

func (g *signatureGroups) close(full *group) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == full {
		g.open = nil
	}
}

var errUnchecked = errors.New("the signature was not checked")
