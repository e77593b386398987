package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// Term is one stretch as the lease's holder. All that it holds in memory is read afresh at its
// start, so a commit that fails needs no undoing: it ends the term.
type Term struct {
	cancel context.CancelFunc
	epoch  atomic.Int64 // 0 until it has fenced off earlier terms
	ended  chan struct{}
	router *router
}

// SetEpoch records the epoch by which the term has fenced off earlier ones.
func (t *Term) SetEpoch(epoch int64) { t.epoch.Store(epoch) }

// Explain sets what callers are told until the term takes requests.
func (t *Term) Explain(reason error) { t.router.setReason(reason) }

// Open sends requests to a handler until ctx ends.
func (t *Term) Open(ctx context.Context, handler http.Handler) { t.router.serve(ctx, handler) }

// ErrAgain ends a term that has work to do before the next. Nothing is wrong.
var ErrAgain = errors.New("the term is to begin again")

// fatalError ends the process: only its operator can make it safe to go on.
type fatalError string

func (e fatalError) Error() string { return string(e) }

// Fatalf makes an error after which no further term begins.
func Fatalf(format string, args ...any) error { return fatalError(fmt.Sprintf(format, args...)) }

// IsFatal reports whether an error is from Fatalf.
func IsFatal(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return fatal
}

// beginTerm sends fatal an error after which another term would be wrong.
func (n *Node) beginTerm(ctx context.Context, fatal chan<- error) *Term {
	ctx, cancel := context.WithCancel(ctx)
	t := &Term{cancel: cancel, ended: make(chan struct{}), router: &n.router}
	n.router.stopRouting()
	go func() {
		defer close(t.ended)
		env, unregister := forTerm(n.env)
		defer unregister()
		watchIndex(env, n.store, t)
		err := n.serve(ctx, env, t)
		_, wrong := errors.AsType[*check.Fault](err)
		if wrong || IsFatal(err) || errors.Is(err, ledger.ErrUnknownRules) || errors.Is(err, chain.ErrOtherLedger) {
			select {
			case fatal <- err:
			default:
			}
		} else if ctx.Err() == nil && !errors.Is(err, ErrAgain) {
			n.env.Log.Error("a term ended, and another will begin", "error", err)
			n.router.setReason(err)
		}
	}()
	return t
}

// isOver reports whether a new term is needed, given the newest epoch. There may be no term.
func (t *Term) isOver(epoch int64) bool {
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

func (t *Term) stop() {
	if t != nil {
		t.cancel()
	}
}

// end stops a term, waits for it, and returns no term.
func (t *Term) end() *Term {
	if t != nil {
		t.stop()
		<-t.ended
	}
	return nil
}
