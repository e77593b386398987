package validator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// A ballot names a block that is seldom the newest by the time it is run. The versions of recent
// blocks stay in memory, within both bounds; older ones are read from the history.
const (
	maxPinAge          = time.Second
	maxPinTransactions = 4096
)

// follower checks and stores blocks.
type follower struct {
	*Validator
	checker *check.Checker
	target  int64 // the executor's head when it was first heard of
	pins    []pin
	// broken is an error after which the chain must be opened anew.
	broken error
}

type pin struct {
	*state.Snapshot
	at time.Time
}

func (v *Validator) follow(ctx context.Context) error {
	f := &follower{Validator: v}
	for ctx.Err() == nil {
		stream := client.Stream{From: v.Chain.Tip().Head.Num + 1, Bodies: true, Rules: ledger.NewestRules}
		err := v.Executor.Follow(ctx, stream, func(update ledger.Update) error { return f.take(ctx, update) })
		if _, wrong := errors.AsType[*check.Fault](err); wrong {
			return fmt.Errorf("the executor sent a block that is wrong, so this validator has stopped: %w", err)
		}
		refusal, refused := errors.AsType[*problem.Problem](err)
		if errors.Is(err, ledger.ErrUnknownRules) || refused && refusal.Code == client.CodeUpgradeNeeded {
			return ledger.ErrUnknownRules
		}
		if f.broken != nil {
			return f.broken
		}
		if ctx.Err() == nil {
			v.warn("cannot follow the executor; trying again", err)
			sleep.For(ctx, retryPause)
		}
	}
	return ctx.Err()
}

func (f *follower) take(ctx context.Context, update ledger.Update) error {
	lastHead := f.executorHead.Swap(update.Head)
	if own := f.Chain.Tip().Head.Num; lastHead != update.Head && update.Head < own {
		f.env.Log.Warn("the executor has fewer blocks than this validator; if it was restored, stop it and import "+
			"the rest", "executor_head", update.Head, "head", own)
	}
	if f.target == 0 {
		f.target = update.Head
	}
	if update.Block != nil {
		if err := f.extend(ctx, update.Block); err != nil {
			return err
		}
	}
	f.executorIrreversible.Store(update.Irreversible)
	if update.Cosigned != "" {
		select {
		case <-f.cosigned:
		default:
		}
		f.cosigned <- update.Cosigned
	}
	head := f.Chain.Tip().Head
	f.unpin(head.Size)
	select {
	case <-f.caughtUp:
	default:
		if f.Progress != nil {
			f.Progress(min(head.Num, f.target), f.target)
		}
		if head.Num >= f.target {
			f.env.Log.Info("caught up", "head", head.Num)
			f.catchUp()
		}
	}
	return nil
}

func (f *follower) extend(ctx context.Context, block *ledger.Block) (err error) {
	if f.checker == nil {
		f.checker, err = f.newChecker(ctx, block)
		if err != nil {
			return err
		}
	}
	f.ballots.awaitForBlock(ctx, block)
	checked, err := f.checker.Check(ctx, block)
	if err != nil {
		return err
	}
	f.awaitsPurge.Store(!f.checker.Erased.Explained())
	if len(f.Chain.Tip().Validators) > 0 {
		f.pins = append(f.pins, pin{f.Chain.State.Durable(), time.Now()})
	}
	f.broken = check.Commit(ctx, f.Chain, checked)
	if f.broken != nil {
		return f.broken
	}
	f.ballots.forget(checked)
	return nil
}

func (f *follower) unpin(size int64) {
	for len(f.pins) > 0 && (time.Since(f.pins[0].at) > maxPinAge || size-f.pins[0].Size() > maxPinTransactions) {
		f.pins[0].Close()
		f.pins = f.pins[1:]
	}
}

// newChecker finds the executor's first key: in the state, or else in next, which is then the first block.
func (f *follower) newChecker(ctx context.Context, next *ledger.Block) (*check.Checker, error) {
	config := check.Config{
		Interpreter: f.Interpreter, Containers: f.Containers, Validator: f.Account, Voted: f.ballots.find,
	}
	keys, err := f.Chain.ExecutorKeys(ctx)
	if len(keys) > 0 {
		config.Executor = keys[0].PublicKey
	} else if err == nil {
		config.Executor, err = check.ExecutorKey(next)
	}
	if err != nil {
		return nil, err
	}
	if id := ledger.ID(config.Executor); id != f.Chain.ID {
		return nil, &check.Fault{Block: next.Num, Reason: fmt.Sprintf("it is of ledger %s, not %s", id, f.Chain.ID)}
	}
	return check.Following(f.Chain, config), nil
}
