package engine

import (
	"errors"
	"time"

	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// tell gives the scheduler one event.
func (e *Engine) tell(event sched.Event) sched.Answer {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.step(event, e.parts.Machine.Now())
}

var errSchedulerPanicked = errors.New("the scheduler panicked")

// decide ends the term if the scheduler panics. In a request's goroutine net/http recovers the panic,
// and the term would otherwise go on after half a step.
func (e *Engine) decide(event sched.Event, now time.Time) (effects *sched.Effects) {
	defer func() {
		if effects == nil {
			e.stop(errSchedulerPanicked)
		}
	}()
	return e.scheduler.Step(event, now)
}

// step gives the scheduler one event, and carries out the effects. The caller holds mu.
func (e *Engine) step(event sched.Event, now time.Time) sched.Answer {
	effects := e.decide(event, now)
	for _, planned := range effects.Start {
		e.spawn(e.newBatch(e.ctx, planned).execute)
	}
	for _, planned := range effects.Cancel {
		batchOf(planned).cancel()
	}
	for _, abort := range effects.Abort {
		e.spawn(func() { e.abort(jobOf(abort.Job), abort.Cause) })
	}
	for _, name := range effects.Recall {
		e.recallCalls(name)
	}
	for _, job := range effects.Blocked {
		close(jobOf(job).blocked)
	}
	for _, job := range effects.Finished {
		e.jobs.remove(jobOf(job))
		close(jobOf(job).done)
	}
	if effects.WakeWriter {
		select {
		case e.wakeWriter <- struct{}{}:
		default: // it has been woken already
		}
	}
	if effects.Scan {
		e.spawn(e.scanSchedule)
	}
	if effects.Stale {
		e.metrics.stale.Inc()
	}
	for _, entry := range effects.Log {
		e.log.Log(e.ctx, entry.Level, entry.Message, entry.Attrs...)
	}
	return effects.Answer
}

// spawn starts a goroutine that Run waits for, unless the term has ended. The caller holds mu.
func (e *Engine) spawn(work func()) {
	if e.ctx.Err() == nil {
		e.goroutines.Go(work)
	}
}

func (e *Engine) tickAlways() {
	e.tick()
	for machine.Sleep(e.ctx, e.parts.Machine, sched.TickInterval) {
		e.tick()
	}
}

func (e *Engine) tick() {
	validators := e.parts.Votes.Present()
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.parts.Machine.Now()
	for _, planned := range e.scheduler.Batches() {
		progressed := batchOf(planned).progressed.Swap(false)
		if progressed {
			e.step(sched.Progressed{Batch: planned}, now)
		}
	}
	e.step(sched.Tick{LedgerTime: e.clock.now(), Validators: validators}, now)
}
