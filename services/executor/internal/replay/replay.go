// Package replay runs committed transactions again on the state that they saw, with their own code
// or a candidate's, and says what comes out differently. It stores nothing.
package replay

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

const (
	blocksPerPage = 100
	// maxCrashes ends the replay of a candidate that does not work at all, where each try costs a
	// container's start or a time-out.
	maxCrashes = 10
)

// Config is what replays run on.
type Config struct {
	Store       *pgstore.Store
	Interpreter *interpret.Interpreter
	Containers  contract.Runner
	// Viewer asks for the replay. Unless it sees all, sealed transactions are skipped and hidden values are absent.
	Viewer ledger.Viewer
}

// Replay is one request, from its plan to its end.
type Replay struct {
	Config
	// only is set for a replay of one transaction.
	only      *chain.Committed
	contract  string
	from, to  int64
	candidate *candidate // nil without one
	fork      *fork      // nil unless cumulative

	report  *report
	crashes int // in a row
}

// Run replays the transactions, and returns the summary. It passes each finding and, every second, its progress
// to send, from one goroutine at a time. send must not keep the line.
func (r *Replay) Run(ctx context.Context, send func(replaying.Line) error) (*replaying.Tally, error) {
	r.report = &report{send: send, tally: replaying.Tally{BlockNum: r.from, ToBlock: r.to}}
	ctx, stop := context.WithCancel(ctx)
	var progress sync.WaitGroup
	progress.Go(func() { r.report.sendProgress(ctx) })
	err := r.run(ctx)
	stop()
	progress.Wait()
	return &r.report.tally, err
}

func (r *Replay) run(ctx context.Context) error {
	if r.only != nil {
		recorded, err := r.open(r.only.Leaf, r.only.Parts)
		if err != nil {
			return err
		}
		return r.again(ctx, *r.only, recorded)
	}
	for next := r.from; next <= r.to; {
		blocks, err := r.Store.Blocks(ctx, next, int(min(r.to-next+1, blocksPerPage)))
		if err != nil {
			return err
		}
		if len(blocks) == 0 {
			return errors.New("the store lacks a block below its head")
		}
		for _, block := range blocks {
			if err := r.block(ctx, block); err != nil {
				return err
			}
		}
		next += int64(len(blocks))
	}
	return nil
}

func (r *Replay) block(ctx context.Context, block *ledger.Block) error {
	r.report.count(func(tally *replaying.Tally) { tally.BlockNum = block.Num })
	for i, entry := range block.Entries {
		recorded, err := r.open(entry.Receipt, entry.Parts)
		switch {
		case err != nil:
			return err
		case !r.concerns(recorded):
		case recorded.Status == ledger.StatusAborted || !canRun(recorded):
			err = r.skip(ctx, block.First+int64(i), recorded)
		default:
			committed := chain.Committed{Position: block.First + int64(i), BlockNum: block.Num, Body: entry.Body}
			err = r.again(ctx, committed, recorded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Replay) skip(ctx context.Context, position int64, recorded *ledger.Receipt) error {
	r.report.count(func(tally *replaying.Tally) { tally.Skipped++ })
	return r.fork.follow(ctx, r.past(position), recorded.Writes, recorded.Writes)
}

// concerns reports whether a transaction could come out differently.
func (r *Replay) concerns(recorded *ledger.Receipt) bool {
	// A receipt does not list its reads, so any may have read a key in which the fork differs.
	return r.fork.differs() || slices.ContainsFunc(recorded.Actions, func(trace ledger.Trace) bool {
		return trace.Receiver == r.contract || r.candidate.listensTo(trace)
	})
}

func (r *Replay) again(ctx context.Context, committed chain.Committed, recorded *ledger.Receipt) error {
	tx, err := recorded.Transaction(committed.Body)
	if err != nil {
		return err
	}
	past := r.past(committed.Position)
	replayed, err := r.execute(ctx, r.fork.over(past), tx, recorded, committed.BlockNum)
	if errors.Is(err, ledger.ErrErased) && r.only != nil {
		return errErased
	} else if errors.Is(err, ledger.ErrErased) {
		return r.skip(ctx, committed.Position, recorded)
	}
	if err != nil {
		return err
	}
	found := &replaying.Transaction{ID: recorded.ID, BlockNum: committed.BlockNum,
		Differences: differences(recorded, replayed)}
	for _, action := range tx.Actions {
		found.Actions = append(found.Actions, action.Contract+"."+action.Action)
	}
	if r.only != nil {
		found.Receipt = r.Viewer.View(replayed)
	}
	if err := r.report.add(found); err != nil {
		return err
	}
	if r.crashes == maxCrashes {
		return problem.New(http.StatusFailedDependency, "keeps_failing",
			"%d transactions in a row lost their container, the last with %v", maxCrashes, replayed.Error)
	}
	return r.fork.follow(ctx, past, recorded.Writes, replayed.Writes)
}

// execute gives the receipt that the transaction gets in one attempt.
func (r *Replay) execute(
	ctx context.Context, view contract.Reader, tx *ledger.Transaction, recorded *ledger.Receipt, blockNum int64,
) (*ledger.Receipt, error) {
	containers := r.Containers
	if r.candidate != nil {
		view, containers = r.candidate.over(view, recorded), r.candidate
	}
	rules, err := interpret.RulesOf(ctx, view)
	if err != nil {
		return nil, err
	}
	attempt := r.Interpreter.Attempt(view, rules, interpret.RequestOf(tx, recorded), recorded.Time)
	// A transaction that was shown no height, because it took another way or was aborted, sees all earlier blocks.
	attempt.Blocks = contract.Blocks{Height: cmp.Or(recorded.Height, blockNum-1), Source: r.Store}
	err = attempt.Finish(ctx, containers)
	attempt.Excuse(recorded)
	held, isHeld := errors.AsType[*interpret.Held](err)
	waits, isWait := errors.AsType[*interpret.Waits](err)
	failed, isFailure := errors.AsType[*contract.Failure](err)
	switch {
	case errors.Is(err, interpret.ErrNotScheduled):
		attempt.Receipt.Status, attempt.Receipt.Error = ledger.StatusAborted, &ledger.Error{Code: "not_scheduled",
			Message: err.Error()}
		return &attempt.Receipt, nil
	case isHeld:
		attempt.Receipt.Status, attempt.Receipt.Error = ledger.StatusAborted, &held.Cause
		return &attempt.Receipt, nil
	case isWait:
		attempt.Receipt.Status, attempt.Receipt.Error = ledger.StatusAborted, &waits.Cause
		return &attempt.Receipt, nil
	case !isFailure:
		r.crashes = 0
		return &attempt.Receipt, err
	case failed.Unstarted:
		return nil, problem.New(http.StatusFailedDependency, failed.Code, "%s", failed.Message)
	case failed.Incident != 0:
		r.crashes++
	}
	cause := ledger.Error{Code: failed.Code, Message: failed.Message}
	if stopped, found := errors.AsType[*interpret.Stopped](err); found {
		cause.Contract = stopped.Contract
	}
	return &attempt.Receipt, attempt.Abort(ctx, cause)
}
