package reports

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// After a write, a follower rests restFactor times as long as that took, within these bounds. So a busy ledger's
	// writes to one key become one, and the projection takes a small share of the machine.
	restFactor = 20
	minRest    = time.Second
	maxRest    = 15 * time.Second
	retryPause = time.Second
)

// errStale makes a follower begin again from what is stored.
var errStale = errors.New("the projection is not where its follower left it")

// part is some of the projection's tables. Its methods add, load and take are called under the follower's lock.
type part interface {
	// tables names what the settings have it fill.
	tables() []string
	// clear empties it, and returns the block after which it goes on.
	clear(ctx context.Context, tx pgx.Tx, head int64) (int64, error)
	// open prepares it to go on from what is stored.
	open(ctx context.Context, fenced fenced) error
	// add collects what a block changes. It runs on the commit's path.
	add(block *ledger.Header, receipts iter.Seq[*ledger.Receipt])
	// load is the part of its memory's limit that it has collected.
	load() float64
	// take returns what writes all that has been collected.
	take() writer
	// maintain does a step of any other work, and reports whether more is due at once.
	maintain(ctx context.Context, fenced fenced, stored int64) (more bool, err error)
}

// fenced runs a transaction that commits only while its follower is the part's writer.
type fenced func(ctx context.Context, write func(pgx.Tx) error) error

// writer stores what was collected up to a block. It ends with one call of move, which records that block as stored.
type writer func(ctx context.Context, blockNum int64, stay, move fenced) error

// place is a block that a part has come to.
type place struct {
	num  int64
	id   ledger.Hash
	time time.Time
}

// follower keeps one part up to date. It takes blocks as they commit, and from the store when it has missed some.
type follower struct {
	name     string
	part     part
	chain    *chain.Chain
	pool     *pgxpool.Pool
	log      *slog.Logger
	woken    chan struct{}
	failures prometheus.Counter

	mu sync.Mutex
	// isOpen is set while added is the last block that the part has collected.
	isOpen        bool
	added, stored place
	// progressed is closed at the end of each round.
	progressed chan struct{}
}

func newFollower(name string, p part, followed *chain.Chain, pool *pgxpool.Pool, env service.Env) *follower {
	labels := prometheus.Labels{"part": name}
	f := &follower{
		name: name, part: p, chain: followed, pool: pool, log: env.Log,
		woken: make(chan struct{}, 1), progressed: make(chan struct{}),
		failures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "indenture_executor_reports_failures_total", ConstLabels: labels,
			Help: "Writes to the tables for reports that failed, and will be tried again.",
		}),
	}
	env.Metrics.MustRegister(f.failures, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_executor_reports_block", ConstLabels: labels,
		Help: "The block that the tables for reports have come to.",
	}, func() float64 {
		f.mu.Lock()
		defer f.mu.Unlock()
		return float64(f.stored.num)
	}))
	return f
}

func (f *follower) warn(err error) {
	f.failures.Inc()
	f.log.Warn("reports cannot follow the ledger for now", "part", f.name, "error", withoutValues(err))
}

// hurry ends the follower's rest.
func (f *follower) hurry() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (f *follower) committed(block *chain.Block) {
	f.add(&block.Header, block.ID, func(yield func(*ledger.Receipt) bool) {
		for i := range block.Entries {
			if !yield(block.Entries[i].Receipt) {
				return
			}
		}
	})
	if len(block.Purges()) > 0 { // the row that an erased value was in should go with it
		f.hurry()
	}
}

// add passes over a block that is not the next, or for which there is no room.
func (f *follower) add(block *ledger.Header, id ledger.Hash, receipts iter.Seq[*ledger.Receipt]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isOpen && block.Num == f.added.num+1 && f.part.load() < 2 {
		f.part.add(block, receipts)
		f.added = place{block.Num, id, block.Time}
	}
	if f.part.load() >= 1 {
		f.hurry()
	}
}

func (f *follower) run(ctx context.Context) {
	for {
		err := f.open(ctx)
		for err == nil {
			err = f.round(ctx)
		}
		f.mu.Lock()
		f.isOpen = false
		f.part.take()
		f.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errStale) {
			f.warn(err)
			sleep.For(ctx, retryPause)
		}
	}
}

const (
	// A frozen executor may hold a part's row, and only ending its connection frees that.
	endEarlierTerms = `
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND starts_with(application_name, $1)
  AND application_name <> current_setting('application_name') AND (SELECT epoch FROM executor.head) = $2`
	lockProgress  = `SELECT block_num, block_id, tables = $2 FROM progress WHERE part = $1 FOR UPDATE`
	beginProgress = `
UPDATE progress SET epoch = $2, block_num = $3, block_id = $4, block_time = $5, tables = $6,
    ready_from = CASE WHEN $7 THEN ready_from ELSE $8 END
WHERE part = $1`
	moveProgress = `
UPDATE progress SET block_num = $4, block_id = $5, block_time = $6 WHERE part = $1 AND epoch = $2 AND block_id = $3`
)

func (f *follower) placeOf(ctx context.Context, num int64) (place, error) {
	block, err := f.chain.Header(ctx, num)
	if block == nil {
		return place{}, err
	}
	return place{num, block.ID, block.Time}, err
}

// open goes on from the stored block if the ledger has that, and otherwise begins the part again.
func (f *follower) open(ctx context.Context) error {
	if _, err := f.pool.Exec(ctx, endEarlierTerms, connectionPrefix, f.chain.Epoch()); err != nil {
		return err
	}
	var at place
	err := pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		var num int64
		var id []byte
		var isIntact bool
		err := tx.QueryRow(ctx, lockProgress, f.name, f.part.tables()).Scan(&num, &id, &isIntact)
		if err == nil {
			err = f.requireTerm(ctx, tx)
		}
		if err != nil {
			return err
		}
		at, err = f.placeOf(ctx, num)
		head := f.chain.Tip().Head.Num
		isIntact = isIntact && bytes.Equal(id, at.id[:])
		if err == nil && !isIntact {
			num, err = f.part.clear(ctx, tx, head)
			if err == nil {
				at, err = f.placeOf(ctx, num)
			}
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, beginProgress, f.name, f.chain.Epoch(), at.num, at.id[:], at.time, f.part.tables(),
			isIntact, head)
		return err
	})
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.added, f.stored = at, at
	f.mu.Unlock()
	if err := f.part.open(ctx, f.stay); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.isOpen = true
	return nil
}

// requireTerm keeps an executor that has been replaced from taking the part back.
func (f *follower) requireTerm(ctx context.Context, tx pgx.Tx) error {
	var epoch int64
	if err := tx.QueryRow(ctx, `SELECT epoch FROM executor.head`).Scan(&epoch); err != nil || epoch == f.chain.Epoch() {
		return err
	}
	return chain.ErrFenced
}

// round writes what has been collected, and then rests unless more is due.
func (f *follower) round(ctx context.Context) error {
	began, head := time.Now(), f.chain.Tip().Head.Num
	if err := f.catchUp(ctx, head); err != nil {
		return err
	}
	f.mu.Lock()
	write, to := f.part.take(), f.added
	f.mu.Unlock()
	err := write(ctx, to.num, f.stay, func(ctx context.Context, last func(pgx.Tx) error) error {
		return f.move(ctx, to, last)
	})
	if errors.Is(err, errLostNames) {
		_, err = f.pool.Exec(ctx, forgetProgress+` WHERE part = $1`, f.name)
		return cmp.Or(err, errStale)
	}
	if err != nil {
		return err
	}
	more, err := f.part.maintain(ctx, f.stay, to.num)

	f.mu.Lock()
	close(f.progressed)
	f.progressed = make(chan struct{})
	f.mu.Unlock()
	if err != nil || more || to.num < head {
		return err
	}
	return f.rest(ctx, time.Since(began))
}

func (f *follower) rest(ctx context.Context, worked time.Duration) error {
	// Readers who ask all the time still leave it as much rest as work.
	shortest, longest := time.After(min(worked, minRest)), time.After(min(max(restFactor*worked, minRest), maxRest))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-f.woken:
	case <-longest:
		tip := f.chain.Tip()
		if tip.Head.Num > f.stored.num {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-f.woken:
		case <-tip.Moved:
		case <-time.After(maxRest):
		}
		return ctx.Err()
	}
	if _, load := f.position(); load < 1 {
		<-shortest
	}
	return nil
}

func (f *follower) position() (added int64, load float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.added.num, f.part.load()
}

// move writes behind the fence, and records that the part has come to a block.
func (f *follower) move(ctx context.Context, to place, write func(pgx.Tx) error) error {
	err := pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		moved, err := tx.Exec(ctx, moveProgress, f.name, f.chain.Epoch(), f.stored.id[:], to.num, to.id[:], to.time)
		if err != nil || moved.RowsAffected() == 0 {
			return cmp.Or(err, errStale)
		}
		return write(tx)
	})
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stored = to
	}
	return err
}

// stay is the follower's fenced.
func (f *follower) stay(ctx context.Context, write func(pgx.Tx) error) error {
	return f.move(ctx, f.stored, write)
}

// catchUp collects stored blocks up to a head, or until there is no more room.
func (f *follower) catchUp(ctx context.Context, head int64) error {
	for added, load := f.position(); added < head && load < 1; added, load = f.position() {
		blocks, err := f.chain.Blocks(ctx, added+1)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			receipts := make([]*ledger.Receipt, len(block.Entries))
			for i, entry := range block.Entries {
				receipts[i], err = ledger.OpenReceipt(entry.Receipt, entry.Parts)
				if err != nil {
					return fmt.Errorf("block %d: %w", block.Num, err)
				}
			}
			f.add(&block.Header, block.ID, slices.Values(receipts))
			if _, load := f.position(); load >= 1 {
				break
			}
		}
	}
	return nil
}

// withoutValues keeps a sealed value, which Postgres may quote when it refuses one, out of the log.
func withoutValues(err error) error {
	const dataException = "22"
	if state := stateOf(err); strings.HasPrefix(state, dataException) {
		return fmt.Errorf("a value was refused, with SQLSTATE %s", state)
	}
	return err
}
