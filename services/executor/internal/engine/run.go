package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// errNotBegun ends the attempts behind one that broke off its run.
var errNotBegun = errors.New("an earlier call of the run did not end")

// run is jobs that execute in order on one snapshot.
type run struct {
	lane     *lane
	jobs     []*Job
	expected []ledger.Key
	alone    bool
	ctx      context.Context
	cancel   context.CancelFunc
	progress atomic.Int64 // rises with every step
	began    moment

	// The rest is guarded by the engine's mutex.
	left        int // jobs that it has yet to hand back
	claims      []claim
	paced       bool
	calling     bool // it waits for a container
	voting      bool
	seen        int64 // progress, as of seenAt
	seenAt      time.Time
	reservation *reservation
}

// turn is one job's part in a run.
type turn struct {
	job     *Job
	attempt *interpret.Attempt
	// err is nil if the attempt has a receipt that may be settled.
	err error
	// crowded is set if err may be the doing of a later call of the run.
	crowded bool
	votes   *[]ledger.Vote
	leaf    []byte
	bases   []state.Version
}

func (e *Engine) start(l *lane, jobs []*Job) {
	r := &run{lane: l, jobs: jobs, alone: jobs[0].alone, left: len(jobs), paced: jobs[0].runLimit != 1, seenAt: time.Now()}
	r.ctx, r.cancel = context.WithCancel(e.ctx)
	r.began = moment{r.seenAt, e.settledBytes}
	for _, job := range jobs {
		job.phase, job.run, job.wait = executing, r, wait{}
		r.claims = append(r.claims, job.claims...)
		if job.last != nil {
			r.expected = append(r.expected, job.last.reads...)
		}
	}
	l.claimed.add(r.claims, +1)
	l.runs, l.usedAt = l.runs+1, r.seenAt
	if r.paced {
		l.paced++
	}
	e.runs[r] = struct{}{}
	e.reserve(r)
	e.spawn(func() {
		e.execute(r)
		e.end(r)
	})
}

// standAside lets a run's lane go on as if it had ended.
func (r *run) standAside() {
	if r.paced {
		r.lane.paced--
	}
	r.lane.claimed.add(r.claims, -1)
	r.claims, r.paced = nil, false
}

func (e *Engine) end(r *run) {
	r.cancel()
	e.mu.Lock()
	defer e.mu.Unlock()
	r.standAside()
	r.lane.runs--
	delete(e.runs, r)
	e.release(r)
	e.dispatch(r.lane)
}

func (e *Engine) execute(r *run) {
	if r.lane.guarded {
		e.executeGuarded(r)
		return
	}
	view, rules := e.latest()
	defer view.Close()
	turns := e.begin(r, view, rules, e.clock.now())
	from := 0
	for i := range turns {
		// What has finished must not wait for another container.
		if t := &turns[i]; i > from && t.err == nil && t.attempt.HasMoreToRun(r.ctx) {
			e.conclude(r, view, turns[from:i])
			from = i
		}
		e.complete(r, &turns[i])
	}
	e.conclude(r, view, turns[from:])
}

// begin makes the first call of each job that has not expired, in one round trip.
func (e *Engine) begin(r *run, view *state.Snapshot, rules ledger.Rules, now time.Time) []turn {
	turns, attempts := make([]turn, 0, len(r.jobs)), make([]*interpret.Attempt, 0, len(r.jobs))
	for _, job := range r.jobs {
		if job.expired(now) {
			e.conclude(r, view, []turn{{job: job, err: errExpired}})
			continue
		}
		attempt := e.parts.Interpreter.Attempt(view, rules, &job.Request, now)
		turns, attempts = append(turns, turn{job: job, attempt: attempt}), append(attempts, attempt)
	}
	if len(turns) == 0 {
		return nil
	}
	started, ready := time.Now(), 0
	err := interpret.NewRun(attempts).Start(r.ctx, gated{e, r}, r.expected, func(index int) {
		ready = index + 1
		r.progress.Add(1)
	})
	if err == nil || ready == len(turns) {
		e.mu.Lock()
		defer e.mu.Unlock()
		r.lane.measure(time.Since(started) / time.Duration(len(turns)))
		return turns
	}
	turns[ready].err, turns[ready].crowded = err, ready < len(turns)-1
	for i := ready + 1; i < len(turns); i++ {
		if turns[i].err = errNotBegun; errors.Is(err, errBreakerOpen) {
			turns[i].err = err
		}
	}
	return turns
}

// complete runs what a job has left after its first call.
func (e *Engine) complete(r *run, t *turn) {
	if t.err == nil {
		t.err = t.attempt.Finish(r.ctx, gated{e, r})
		r.progress.Add(1)
	}
}

// awaitCommit returns once all that has settled so far is durable.
func (e *Engine) awaitCommit() {
	view := e.parts.Chain.State.Latest()
	view.Close()
	e.parts.Chain.Await(e.ctx, func(tip chain.Tip) bool { return tip.Head.Size >= view.Size() })
}
