package executor

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/check"
)

// term is one stretch as the lease's holder. All that it holds in memory is read afresh at its
// start, so a commit that fails needs no undoing: it ends the term.
type term struct {
	cancel context.CancelFunc
	epoch  atomic.Int64 // 0 until it has fenced off earlier terms
	ended  chan struct{}
}

// beginTerm sends fatal an error after which another term would be wrong.
func (n *node) beginTerm(ctx context.Context, fatal chan<- error) *term {
	ctx, cancel := context.WithCancel(ctx)
	t := &term{cancel: cancel, ended: make(chan struct{})}
	n.router.stopRouting()
	go func() {
		defer close(t.ended)
		env, unregister := forTerm(n.env)
		defer unregister()
		err := n.serve(ctx, env, t)
		_, wrong := errors.AsType[*check.Fault](err)
		if wrong || isRefusal(err) || errors.Is(err, ledger.ErrUnknownRules) || errors.Is(err, chain.ErrOtherLedger) {
			select {
			case fatal <- err:
			default:
			}
		} else if ctx.Err() == nil {
			n.env.Log.Error("a term ended, and another will begin", "error", err)
			n.router.setReason(err)
		}
	}()
	return t
}

// isOver reports whether a new term is needed, given the newest epoch. There may be no term.
func (t *term) isOver(epoch int64) bool {
	if t == nil {
		return true
	}
	select {
	case <-t.ended:
		return true
	default:
		own := t.epoch.Load()
		return own != 0 && epoch > own
	}
}

func (t *term) stop() {
	if t != nil {
		t.cancel()
	}
}

// end stops a term, waits for it, and returns no term.
func (t *term) end() *term {
	if t != nil {
		t.stop()
		<-t.ended
	}
	return nil
}
