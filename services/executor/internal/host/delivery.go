package host

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"sync"
	"time"

	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// maxArgsBytes is the total size of args past which a delivery takes no further call.
const maxArgsBytes = 1 << 20

// delivery tracks the calls of a protocol.Delivery until they have ended. The protocol's goroutines end
// the calls themselves, so the caller of Run wakes only once, however many calls there are.
type delivery struct {
	protocol.Delivery
	ctx    context.Context
	alone  bool
	recall <-chan struct{}
	payer  string
	turn   uint64 // orders those that wait for an instance

	placed   chan error
	instance *instance

	mu sync.Mutex
	// session is nil once nobody waits for the calls. The contract may still be at work on them.
	session  contract.Session
	next     int // the index of the first unfinished call
	sentAt   time.Time
	deadline time.Time
	ended    chan error // takes one value
}

func newDelivery(ctx context.Context, run contract.Run) *delivery {
	var random [protocol.IDLength * 3 / 4]byte
	_, _ = rand.Read(random[:]) // it never fails
	return &delivery{
		Delivery: protocol.Delivery{
			ID: base64.RawURLEncoding.EncodeToString(random[:]), Calls: run.Calls, Values: run.Values,
		},
		ctx: ctx, alone: run.Alone, recall: run.Recall, payer: run.Payer,
		session: run.Session, ended: make(chan error, 1),
	}
}

// fit cuts the delivery down to what an instance takes in one message.
func (d *delivery) fit(in *instance) {
	count := 1
	if in.features.Runs && !d.alone {
		for size := len(d.Calls[0].Args); count < len(d.Calls) && size < maxArgsBytes; count++ {
			size += len(d.Calls[count].Args)
		}
	}
	if !in.features.Prefetch {
		d.Values = nil
	}
	d.instance, d.Calls, d.Concurrent = in, d.Calls[:count], len(in.deliveries) > 0
}

// execute sends the calls, and waits until they have ended.
func (d *delivery) execute() error {
	d.mu.Lock()
	d.sentAt = time.Now()
	d.deadline = d.sentAt.Add(d.timeout())
	d.mu.Unlock()
	d.instance.conn.Send(&d.Delivery)
	return d.wait(d.ctx.Done())
}

func (d *delivery) timeout() time.Duration {
	if d.instance.pool.debugged {
		return 24 * time.Hour
	}
	return d.instance.pool.host.config.ExecutionTimeout
}

func (d *delivery) wait(cancelled <-chan struct{}) error {
	in := d.instance
	timer := time.NewTimer(d.timeout())
	defer timer.Stop()
	for {
		select {
		case err := <-d.ended:
			return d.leave(err)
		case <-cancelled:
			return d.leave(d.ctx.Err())
		case <-in.lost:
			return d.fail(in.cause)
		case <-timer.C:
		}
		d.mu.Lock()
		left, next := time.Until(d.deadline), d.next
		d.mu.Unlock()
		switch {
		case next == len(d.Calls): // all calls have ended, and d.ended will soon say so
		case left > 0:
			timer.Reset(left)
		case isClosed(in.conn.Broken()): // in.lost will soon give a more exact cause
		default:
			in.pool.lowerPriority()
			call := &d.Calls[next]
			timedOut := failure(codeTimeout, "%s did not end %s within %s", call.Receiver, call.Action, d.timeout())
			return d.fail(in.report(timedOut))
		}
	}
}

// detach invalidates the tokens of the unfinished calls, and returns how many those are.
func (d *delivery) detach() (left int, finished bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	left = len(d.Calls) - d.next
	finished, d.session = left == 0 && d.session != nil, nil
	return left, finished
}

// leave stops waiting for the calls. It retires the instance only if cause is a *contract.Failure.
func (d *delivery) leave(cause error) error {
	if _, failed := errors.AsType[*contract.Failure](cause); failed {
		d.detach()
		d.instance.pool.retire(d.instance)
		d.instance.pool.release(d)
		return cause
	}
	left, finished := d.detach()
	if left > 0 {
		// Keep the room taken and the time-out running. Otherwise a hung call would never be noticed.
		go func() { _ = d.wait(nil) }()
		return cause
	}
	d.instance.pool.release(d)
	if finished {
		return nil
	}
	return cause
}

// fail ends the delivery together with its instance, and says whether its call is surely to blame.
func (d *delivery) fail(cause error) error {
	p := d.instance.pool
	left, finished := d.detach()
	shared := p.retire(d.instance)
	// A result may have been lost in the crash, so a later call of this delivery may be the cause too.
	shared = shared || left > 1
	p.release(d)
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
func (d *delivery) finish(outcome *contract.Outcome) {
	if d.session != nil {
		outcome.SentAt = d.sentAt
		if p := d.instance.pool; outcome.Failure != nil && p.confidential {
			p.host.logs.note(logName{p.name, p.owner}, p.host.now(), outcome.Failure)
			outcome.Failure = p.withoutDetail(outcome.Failure, codeReported)
		}
		d.session.Finish(outcome)
	}
	d.next++
	if d.next == len(d.Calls) {
		d.end(nil)
	} else {
		d.deadline = time.Now().Add(d.timeout())
	}
}

// abandon makes Run return err. The caller holds mu.
func (d *delivery) abandon(err error) {
	d.session = nil
	d.end(err)
}

func (d *delivery) end(err error) {
	select {
	case d.ended <- err:
	default: // the first cause counts
	}
}

// violate ends the delivery, because its first unfinished call broke the protocol. The caller holds mu.
func (d *delivery) violate(format string, args ...any) *protocol.Rejection {
	failed := failure(protocol.CodeViolation, format, args...)
	rejection := &protocol.Rejection{Code: failed.Code, Message: failed.Message}
	d.abandon(d.instance.report(failed))
	return rejection
}
