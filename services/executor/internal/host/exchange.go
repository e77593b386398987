package host

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// idLength is that of an exchange's id. A call's token is the id and then the call's index.
	idLength = 20
	// maxLineArgsBytes is the size of args past which a line takes no further call.
	maxLineArgsBytes = 1 << 20
)

// exchange is one line of calls. The goroutines that serve /v1/send end its calls themselves, so
// Run's goroutine wakes once, however many there are.
type exchange struct {
	ctx    context.Context
	id     string
	calls  []contract.Call
	values []contract.Item
	alone  bool
	recall <-chan struct{}

	placed   chan error
	instance *instance
	crowded  bool

	mu sync.Mutex
	// session is nil once nobody waits for the calls. The contract may still be at work on them.
	session  contract.Session
	next     int
	sentAt   time.Time
	deadline time.Time
	ended    chan error // takes one value
}

func newExchange(ctx context.Context, run contract.Run) *exchange {
	var random [idLength * 3 / 4]byte
	_, _ = rand.Read(random[:]) // it never fails
	return &exchange{
		ctx: ctx, id: base64.RawURLEncoding.EncodeToString(random[:]), calls: run.Calls, values: run.Values,
		alone: run.Alone, recall: run.Recall, session: run.Session, ended: make(chan error, 1),
	}
}

// fit cuts the exchange down to what an instance takes in one line.
func (x *exchange) fit(in *instance) {
	count := 1
	if in.runs && !x.alone {
		for size := len(x.calls[0].Args); count < len(x.calls) && size < maxLineArgsBytes; count++ {
			size += len(x.calls[count].Args)
		}
	}
	if !in.prefetch {
		x.values = nil
	}
	x.instance, x.calls, x.crowded = in, x.calls[:count], len(in.exchanges) > 0
}

// execute sends the line, and waits until its calls have ended.
func (x *exchange) execute() error {
	x.mu.Lock()
	x.sentAt = time.Now()
	x.deadline = x.sentAt.Add(x.timeout())
	x.mu.Unlock()
	x.instance.stream.send(x)
	return x.wait(x.ctx.Done())
}

func (x *exchange) timeout() time.Duration {
	if x.instance.pool.debugged {
		return 24 * time.Hour
	}
	return x.instance.pool.host.config.ExecutionTimeout
}

func (x *exchange) wait(cancelled <-chan struct{}) error {
	in := x.instance
	timer := time.NewTimer(x.timeout())
	defer timer.Stop()
	for {
		select {
		case err := <-x.ended:
			return x.leave(err)
		case <-cancelled:
			return x.leave(x.ctx.Err())
		case <-in.lost:
			return x.fail(in.cause)
		case <-timer.C:
		}
		x.mu.Lock()
		left, next := time.Until(x.deadline), x.next
		x.mu.Unlock()
		switch {
		case next == len(x.calls): // ended is about to say so
		case left > 0:
			timer.Reset(left)
		case in.stream.isBroken(): // lost is about to give a better cause
		default:
			in.pool.demote()
			call := &x.calls[next]
			return x.fail(in.report(failure(codeTimeout, "%s did not end %s within %s", call.Receiver, call.Action, x.timeout())))
		}
	}
}

// detach voids the tokens of the calls that are left, and returns how many those are.
func (x *exchange) detach() (left int, finished bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	left = len(x.calls) - x.next
	finished, x.session = left == 0 && x.session != nil, nil
	return left, finished
}

// leave stops waiting, through no fault of the contract's unless cause is a failure.
func (x *exchange) leave(cause error) error {
	if _, failed := errors.AsType[*contract.Failure](cause); failed {
		x.detach()
		x.instance.pool.retire(x.instance)
		x.instance.pool.release(x)
		return cause
	}
	left, finished := x.detach()
	if left > 0 {
		// The seat stays taken and the time-out stays in force, or a hung call could hide in here.
		go func() { _ = x.wait(nil) }()
		return cause
	}
	x.instance.pool.release(x)
	if finished {
		return nil
	}
	return cause
}

// fail ends the exchange together with its instance, and says whether its call is surely to blame.
func (x *exchange) fail(cause error) error {
	p := x.instance.pool
	left, finished := x.detach()
	// An ending may have been lost on its way, so the guilty call can also be a later one of the line.
	shared := p.retire(x.instance) || left > 1
	p.release(x)
	if finished {
		return nil
	}
	if failed, ok := errors.AsType[*contract.Failure](cause); ok {
		own := *failed
		own.Shared, own.Fatal = shared, own.Fatal && !shared
		return &own
	}
	return cause
}

// finish ends the first unfinished call. The caller holds mu.
func (x *exchange) finish(outcome *contract.Outcome) {
	if x.session != nil {
		outcome.SentAt = x.sentAt
		x.session.Finish(outcome)
	}
	if x.next++; x.next == len(x.calls) {
		x.end(nil)
	} else {
		x.deadline = time.Now().Add(x.timeout())
	}
}

// abandon makes Run return err. The caller holds mu.
func (x *exchange) abandon(err error) {
	x.session = nil
	x.end(err)
}

func (x *exchange) end(err error) {
	select {
	case x.ended <- err:
	default: // the first cause counts
	}
}

// refuse ends the first unfinished call for a read that the ledger refused. The contract drops the
// call without saying which values it used, so any may have led here. The caller holds mu.
func (x *exchange) refuse(refusal *ledger.Error) {
	x.finish(&contract.Outcome{Refusal: refusal, UsedAny: true})
}
