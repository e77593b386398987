package engine

import (
	"slices"
	"time"

	"github.com/indenture/indenture/services/executor/internal/breaker"
)

const (
	tendInterval = 100 * time.Millisecond
	// Expiry has whole seconds, and looking for it visits every job.
	tendsPerExpiry = 5
	// minOverdue is the least time without progress after which a run holds nobody up any more.
	minOverdue   = 250 * time.Millisecond
	laneLifetime = 10 * time.Minute
)

// tendAlways does all that the passing of time calls for.
func (e *Engine) tendAlways() {
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for round := 0; ; round++ {
		e.mu.Lock()
		now := time.Now()
		if round%tendsPerExpiry == 0 {
			e.expireAll(now)
			e.cutLagging(now)
		}
		e.cutOverdue(now)
		e.resumeDue(now)
		e.dispatchAll()
		e.mu.Unlock()
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (e *Engine) postpone(job *Job, why wait) {
	job.phase, job.wait = waiting, why
	e.waiting[job] = struct{}{}
}

// resume ends a wait. The caller dispatches.
func (e *Engine) resume(job *Job) {
	delete(e.waiting, job)
	if job.abortion != nil {
		e.abort(job, *job.abortion)
	} else {
		e.enqueue(job)
	}
}

// withdraw takes the chosen jobs out of their lanes and waits.
func (e *Engine) withdraw(chosen func(*Job) bool) (jobs []*Job) {
	for _, l := range e.lanes {
		l.queue = slices.DeleteFunc(l.queue, func(job *Job) bool {
			if !chosen(job) {
				return false
			}
			jobs = append(jobs, job)
			return true
		})
	}
	for job := range e.waiting {
		if job.abortion == nil && chosen(job) {
			delete(e.waiting, job)
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (e *Engine) expireAll(now time.Time) {
	ledgerTime := e.clock.now()
	for _, job := range e.withdraw(func(job *Job) bool { return job.expired(ledgerTime) }) {
		e.expire(job)
	}
	for key, l := range e.lanes {
		if l.runs == 0 && len(l.queue) == 0 && now.Sub(l.usedAt) > laneLifetime {
			delete(e.lanes, key)
		}
	}
}

// cutOverdue keeps a slow call from holding up others. Where it has company nobody knows which call
// it is, so the run is broken off and its jobs go again in shorter ones.
func (e *Engine) cutOverdue(now time.Time) {
	for r := range e.runs {
		switch progress := r.progress.Load(); {
		case progress != r.seen:
			r.seen, r.seenAt = progress, now
		case r.voting || now.Sub(r.seenAt) < max(minOverdue, 4*r.lane.perCall*time.Duration(min(r.left, r.lane.runSize()))):
		case r.calling && r.left > 1:
			r.cancel()
		case r.calling && r.reservation == nil:
			r.standAside()
		case r.paced:
			r.paced = false
			r.lane.paced--
		}
	}
}

func (e *Engine) resumeDue(now time.Time) {
	redefined := e.redefined
	e.redefined = false
	if len(e.waiting) == 0 {
		return
	}
	present := e.parts.Box.Present()
	trials := map[string]*Job{}
	for job := range e.waiting {
		switch why := &job.wait; {
		case now.Before(why.until):
		case job.abortion != nil:
			e.resume(job)
		case why.reason == reasonQuorum && !redefined && !present.Suffice(&why.needs):
		case why.reason != reasonBreaker || e.gate(why.contract).State(now) == breaker.Closed:
			e.resume(job)
		case e.gate(why.contract).Admits(now):
			// The call that has failed least is the least likely to be what is wrong.
			if best := trials[why.contract]; best == nil || job.failures < best.failures || job.failures == best.failures && job.seq < best.seq {
				trials[why.contract] = job
			}
		}
	}
	for _, job := range trials {
		job.limitRun(1)
		e.resume(job)
	}
}
