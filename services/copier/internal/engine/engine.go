// Package engine runs the rules against the venues: one worker for each leader that this replica holds.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/copier/internal/seal"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const renewalsPerLease = 3

// Options are the operator's settings, and what the engine needs of the ledger.
type Options struct {
	PollInterval, Overlap, Window, Lease, SampleInterval time.Duration
	// Revoked says of each account whether it has lost all keys that can write. With an error it may lack some.
	Revoked func(ctx context.Context, accounts []string) (map[string]bool, error)
}

// Engine is one replica.
type Engine struct {
	Options
	store   *store.Store
	venues  map[string]venue.Venue
	box     *seal.Box
	log     *slog.Logger
	now     func() time.Time
	metrics *metrics
	replica string
	survey  signal

	mutex   sync.Mutex
	workers map[leaderName]*worker
	// recorded is closed, and replaced, whenever a journal has grown.
	recorded chan struct{}

	// announcers are stopped by venue. They belong to the goroutine of Run.
	announcers map[string]context.CancelFunc
	running    sync.WaitGroup
}

type leaderName struct{ venue, account string }

// signal wakes a goroutine once, however often it is raised meanwhile.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns a replica that has not started.
func New(options Options, db *store.Store, venues map[string]venue.Venue, box *seal.Box, env service.Env) *Engine {
	e := &Engine{
		Options: options, store: db, venues: venues, box: box, log: env.Log, now: env.Now, replica: rand.Text(),
		survey:  newSignal(),
		workers: map[leaderName]*worker{}, recorded: make(chan struct{}), announcers: map[string]context.CancelFunc{},
	}
	e.metrics = newMetrics(env.Metrics, slices.Collect(maps.Keys(venues)), e.standing)
	return e
}

// Run holds this replica's share of the leaders until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	ticker := time.NewTicker(e.Lease / renewalsPerLease)
	defer ticker.Stop()
	for failing := false; ctx.Err() == nil; {
		err := e.shareOut(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			e.log.Warn("cannot renew the lease", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-e.survey:
		}
	}
	e.running.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = e.store.Resign(ctx, e.replica) // or else the lease runs out
}

// Changed has a leader's follows read again without waiting for its next poll.
func (e *Engine) Changed(venueName, leader string) {
	if w := e.worker(leaderName{venueName, leader}); w != nil {
		w.changed.raise()
	} else {
		e.survey.raise()
	}
}

// Recorded returns a channel that is closed when this replica next adds to any journal.
func (e *Engine) Recorded() <-chan struct{} {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.recorded
}

func (e *Engine) noteRecorded() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	close(e.recorded)
	e.recorded = make(chan struct{})
}

// Interval returns how often a venue's leaders are polled, and whether its rate limit decides that.
func (e *Engine) Interval(venueName string) (interval time.Duration, slowed bool) {
	leaders := 0
	for _, w := range e.allWorkers() {
		if w.leader.Venue == venueName {
			leaders++
		}
	}
	least := e.venues[venueName].PollInterval(leaders)
	return max(least, e.PollInterval), least > e.PollInterval
}

func (e *Engine) worker(name leaderName) *worker {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.workers[name]
}

func (e *Engine) allWorkers() []*worker {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Collect(maps.Values(e.workers))
}

// shareOut takes leaders that nobody holds and gives up those beyond an even share. With no leaders
// it writes nothing.
func (e *Engine) shareOut(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, e.Lease)
	defer cancel()
	leaders, err := e.store.Leaders(bounded, slices.Collect(maps.Keys(e.venues)))
	replicas := 1
	if err == nil && len(leaders) > 0 {
		replicas, err = e.store.Renew(bounded, e.replica, e.Lease)
	}
	if err != nil {
		return err
	}
	share, kept, venues := (len(leaders)+replicas-1)/replicas, map[int64]bool{}, map[string]bool{}
	for _, holder := range []string{e.replica, ""} {
		for _, leader := range leaders {
			switch {
			case leader.Holder != holder:
			case len(kept) < share:
				kept[leader.ID], venues[leader.Venue] = true, true
				e.start(ctx, leader)
			case holder == e.replica:
				err = errors.Join(err, e.store.Release(bounded, e.replica, leader.ID))
			}
		}
	}
	for _, w := range e.allWorkers() {
		if !kept[w.leader.ID] {
			w.stop()
		}
	}
	e.listen(ctx, venues)
	return err
}

// start runs a leader's worker, unless there is one. One that fails is started again by the next survey.
func (e *Engine) start(ctx context.Context, leader store.Leader) {
	name := leaderName{leader.Venue, leader.Account}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.workers[name] != nil {
		return
	}
	w := newWorker(ctx, e, leader)
	e.workers[name] = w
	e.running.Go(func() {
		if err := w.run(); w.lifetime.Err() == nil && !errors.Is(err, store.ErrFenced) {
			w.log.Warn("the leader is taken up afresh", "error", err)
		}
		w.stop()
		w.sending.Wait()
		e.mutex.Lock()
		defer e.mutex.Unlock()
		delete(e.workers, name)
	})
}

// listen keeps announcements coming from the venues where this replica has leaders, and from no other.
func (e *Engine) listen(ctx context.Context, inUse map[string]bool) {
	for name, v := range e.venues {
		announcer, announces := v.(venue.Announcer)
		switch stop, listening := e.announcers[name]; {
		case listening && !inUse[name]:
			stop()
			delete(e.announcers, name)
		case announces && !listening && inUse[name]:
			ctx, stop := context.WithCancel(ctx)
			e.announcers[name] = stop
			e.running.Go(func() {
				defer stop()
				e.relay(ctx, name, announcer)
			})
		}
	}
}

func (e *Engine) relay(ctx context.Context, venueName string, announcer venue.Announcer) {
	for ctx.Err() == nil {
		err := announcer.Announce(ctx, func(account string) {
			if w := e.worker(leaderName{venueName, account}); w != nil {
				w.traded.raise()
			}
		})
		e.log.Debug("announcements ended; polls go on", "venue", venueName, "error", err)
		sleep.For(ctx, e.PollInterval)
	}
}
