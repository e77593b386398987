package engine

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// parking holds the jobs to store next.
type parking struct {
	jobs   []*Job
	stored chan struct{}
}

// Await returns when every job is durable or waits for an open breaker, or when ctx ends.
func (e *Engine) Await(ctx context.Context, jobs ...*Job) {
	for _, job := range jobs {
		if job.isDone() {
			continue
		}
		select {
		case <-job.done:
		case <-job.stalled:
		case <-ctx.Done():
			return
		case <-e.ctx.Done():
			return
		}
	}
}

// Park returns nil once every job will survive a crash, in a block or among the pending.
func (e *Engine) Park(ctx context.Context, timeout time.Duration, jobs ...*Job) error {
	var stored chan struct{}
	for _, job := range jobs {
		if !job.isDone() && job.Auth != ledger.AuthSchedule {
			stored = e.askToPark(job)
		}
	}
	if stored == nil {
		return nil
	}
	e.wakeCommitter()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case <-stored:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-e.ctx.Done():
		return ErrStopped
	}
}

// askToPark returns a channel that is closed once the job, and all asked for before it, are stored.
func (e *Engine) askToPark(job *Job) chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.parking.stored == nil {
		e.parking.stored = make(chan struct{})
	}
	e.parking.jobs = append(e.parking.jobs, job)
	return e.parking.stored
}

// park runs between commits, so that no job is stored as pending after its block.
func (e *Engine) park() error {
	e.mu.Lock()
	asked := e.parking
	e.parking = parking{}
	var rows []store.Pending
	for _, job := range asked.jobs {
		if job.phase != finished && !job.parked {
			job.parked = true
			rows = append(rows, store.Pending{
				Transaction: job.Transaction, Auth: job.Auth, KeyID: job.KeyID, Idempotency: job.Idempotency, AcceptedAt: job.acceptedAt,
			})
		}
	}
	e.mu.Unlock()
	if len(rows) > 0 {
		if err := e.parts.Chain.Writer.Park(e.ctx, rows); err != nil {
			return err
		}
	}
	if asked.stored != nil {
		close(asked.stored)
	}
	return nil
}
