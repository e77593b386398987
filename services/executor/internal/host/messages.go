package host

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// This file implements protocol.Instance: what the host does with each message of a contract.

const (
	// maxStrayMessages is how many messages for no call an instance may send. Each costs the executor time.
	maxStrayMessages = 10_000
	// slowRead is how long a read may take before its time is added to the call's deadline. A read that
	// slow is the database's fault, not the contract's.
	slowRead = 50 * time.Millisecond
)

var attemptAbandoned = &protocol.Rejection{Code: "unavailable", Message: "the executor has given this attempt up"}

func (in *instance) Context() context.Context { return in.ctx }

func (in *instance) Connected(conn protocol.Conn, features protocol.Features) {
	in.conn, in.features = conn, features
	close(in.connected)
}

func (in *instance) Read(token string, read protocol.ReadFunc) *protocol.Rejection {
	return in.withCall(token, func(d *delivery) *protocol.Rejection {
		began := time.Now()
		err := read(d.ctx, d.session.Reader(), d.Calls[d.next].Receiver)
		if took := time.Since(began); took > slowRead {
			d.deadline = d.deadline.Add(took)
		}
		if err == nil {
			return nil
		}
		if refusal, refused := errors.AsType[*ledger.Error](err); refused {
			// The contract drops the call without saying which values it used, so all of them count.
			d.finish(&contract.Outcome{Refusal: refusal, UsedAny: true})
			return &protocol.Rejection{Code: refusal.Code, Message: refusal.Message}
		}
		d.abandon(err)
		d.finish(nil)
		return attemptAbandoned
	})
}

func (in *instance) Finish(token string, outcome *contract.Outcome) *protocol.Rejection {
	return in.withCall(token, func(d *delivery) *protocol.Rejection {
		outcome.UsedAny = outcome.Used == nil && (in.features.Prefetch || in.features.Runs)
		d.finish(outcome)
		return nil
	})
}

func (in *instance) Malformed(token string, cause error) *protocol.Rejection {
	return in.withCall(token, func(d *delivery) *protocol.Rejection {
		return d.violate("%s sent a malformed message: %v", d.Calls[0].Receiver, cause)
	})
}

// withCall runs handle with the delivery locked, if token names the delivery's first unfinished call.
func (in *instance) withCall(token string, handle func(*delivery) *protocol.Rejection) *protocol.Rejection {
	var d *delivery
	id, index, ok := protocol.ParseToken(token)
	if ok {
		d = in.pool.find(in, id)
	}
	if d == nil || index >= len(d.Calls) {
		in.CountStray()
		return protocol.InvalidToken
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case index < d.next || isClosed(in.lost):
		in.CountStray()
		return protocol.InvalidToken
	case d.session == nil:
		// The caller has left. The contract drops a call whose message is rejected, so this one is over.
		d.next = index
		d.finish(nil)
		return protocol.InvalidToken
	case index > d.next:
		return d.violate("%s went on to a later call of its run without ending this one", d.Calls[0].Receiver)
	}
	return handle(d)
}

func (in *instance) Violate(format string, args ...any) {
	if in.ctx.Err() == nil {
		in.lose(in.report(failure(protocol.CodeViolation, format, args...)))
	}
}

func (in *instance) Warn(code, format string, args ...any) {
	p := in.pool
	p.host.logs.note(logName{p.name, p.owner}, p.host.now(), failure(code, format, args...))
	p.host.log.Warn("a contract's log has a warning", "contract", p.name, "code", code)
}

func (in *instance) CountStray() {
	count := in.strayMessages.Add(1)
	if count == maxStrayMessages {
		in.Violate("%s sent %d messages that belong to no call", in.pool.name, maxStrayMessages)
	}
}
