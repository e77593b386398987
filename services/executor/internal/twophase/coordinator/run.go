package coordinator

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/sleep"
)

const (
	// Retries have slots of their own, so that a participant that is down cannot hold up new work.
	maxFirstRounds = 256
	maxRetries     = 64

	firstRetryDelay = 100 * time.Millisecond
	maxRetryDelay   = 10 * time.Second
	sweepInterval   = time.Second
)

// Run carries out coordinations until ctx ends. Call it while this executor holds the lease. What
// an earlier call or another executor left undecided is rolled back.
func (c *Coordinator) Run(ctx context.Context, local Local) {
	c.local = local
	var rounds sync.WaitGroup
	defer func() {
		rounds.Wait()
		c.http.CloseIdleConnections()
		c.metrics.observe(0, 0)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.term = rand.Text()
		for id := range c.waiters {
			c.wakeWaiters(id) // whoever goes on with it will not tell them
		}
	}()
	running := map[string]bool{} // true for a retry
	ended := make(chan string, maxFirstRounds+maxRetries)
	ticks := time.Tick(sweepInterval)
	for {
		for retry, slots := range map[bool]int{false: maxFirstRounds, true: maxRetries} {
			for _, id := range c.due(ctx, retry, slots, running) {
				running[id] = retry
				rounds.Go(func() {
					c.persist(ctx, id, func() error { return c.round(ctx, id) })
					ended <- id
				})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		case <-ticks:
			c.measure(ctx)
		case id := <-ended:
			for delete(running, id); len(ended) > 0; {
				delete(running, <-ended)
			}
		}
	}
}

func (c *Coordinator) kick() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// due lists as many coordinations that need a first round, or a retry, as there are free slots.
func (c *Coordinator) due(ctx context.Context, retry bool, slots int, running map[string]bool) []string {
	for _, kind := range running {
		if kind == retry {
			slots--
		}
	}
	rows, _ := c.pool.Query(ctx, selectDue, retry, slices.AppendSeq([]string{}, maps.Keys(running)), slots)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil && ctx.Err() == nil {
		c.log.Warn("cannot look for coordinations", "error", err)
	}
	return ids
}

// persist repeats attempt through an outage of Postgres, and reports whether it succeeded before
// ctx ended.
func (c *Coordinator) persist(ctx context.Context, id string, attempt func() error) bool {
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		c.log.Warn("coordination interrupted; trying again", "coordination", id, "error", err)
		sleep.For(ctx, sweepInterval)
	}
}

// prepare gathers the votes and returns the coordination with the decision that stands. No
// participant is asked twice, so one that refuses is known to hold nothing.
func (c *Coordinator) prepare(ctx context.Context, work *Coordination) (decided *Coordination, ok bool) {
	if work.term == c.currentTerm() {
		c.sendAll(ctx, work, Prepare, (*Progress).recordVote)
	}
	ok = c.persist(ctx, work.ID, func() (err error) {
		decided, err = decide(ctx, c.pool, work, work.verdict(), c.now())
		return err
	})
	if ok && decided.rounds == 0 {
		decided.Legs = work.Legs // a rollback on request was stored without the votes
	}
	return decided, ok
}

// round decides if need be, and sends the decision to each participant that has yet to confirm it.
// It starts from what is stored and sends only what it has read back, so it may stop anywhere.
func (c *Coordinator) round(ctx context.Context, id string) error {
	work, err := load(ctx, c.pool, id)
	if err != nil || work.Finished() {
		return err
	}
	if work.rounds == 0 {
		if err := secure(ctx, c.pool, id); err != nil {
			return err
		}
	}
	if work.Decision == nil {
		var decided bool
		work, decided = c.prepare(ctx, work)
		if !decided {
			return ctx.Err()
		}
	}
	c.sendAll(ctx, work, *work.Decision, func(p *Progress, r reply) { p.recordConfirmation(*work.Decision, r) })

	var finishedAt *time.Time
	if status := work.conclusion(); status != "" {
		work.Status, finishedAt = status, new(c.now())
	}
	delay := retryDelay(work.rounds)
	saved, err := c.pool.Exec(ctx, endRound, id, work.rounds, encodeProgress(work.Legs), work.Status, finishedAt, delay)
	switch {
	case err != nil || saved.RowsAffected() == 0:
	case finishedAt == nil:
		time.AfterFunc(delay, c.kick)
	default:
		if work.Status == Mixed {
			c.log.Error("a participant did not follow the decision", "coordination", id, "decision", *work.Decision)
		}
		c.metrics.finished.WithLabelValues(string(work.Status)).Inc()
		c.announce(id)
	}
	return err
}

func (c *Coordinator) sendAll(ctx context.Context, work *Coordination, step Step, record func(*Progress, reply)) {
	known := c.directory()
	var sending sync.WaitGroup
	for i := range work.Legs {
		if leg := &work.Legs[i]; leg.Outcome == "" {
			sending.Go(func() { record(&leg.Progress, c.send(ctx, known.lookUp(leg.Name), step, work, leg.Part)) })
		}
	}
	sending.Wait()
}

func retryDelay(rounds int) time.Duration {
	return min(firstRetryDelay<<min(rounds, 10), maxRetryDelay)
}
