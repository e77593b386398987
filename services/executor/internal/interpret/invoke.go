package interpret

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// A guess must not cost more than the reads that it saves.
const (
	maxPrefetchKeys  = 2048
	maxPrefetchBytes = 1 << 20
)

// invoke makes the current call as a run of its own.
func (a *Attempt) invoke(ctx context.Context, containers contract.Runner) error {
	s := &session{ctx: ctx, waiting: []turn{{attempt: a, call: &a.current.call}}}
	return s.run(containers, nil)
}

// turn is one call of a run.
type turn struct {
	attempt *Attempt
	call    *contract.Call
	// guess is set until it is known whether the attempt comes to this call.
	guess *invocation
	// standIn reads for the call if it does not. What the call does then counts for nothing.
	standIn *Attempt
}

// session implements contract.Session, for calls that are all for one contract.
type session struct {
	ctx      context.Context
	waiting  []turn
	finished func()

	containers contract.Runner
	receiver   string
	since      time.Time
	// held mirrors what the contract holds: the prefetched values, under the writes of its run.
	held map[string]held
}

type held struct {
	// value is in its stored form.
	value jsonx.Raw
	// borrowed is set if the value is not the view's.
	borrowed bool
}

// run sends the calls. An error concerns the first that is still waiting.
func (s *session) run(containers contract.Runner, expected []ledger.Key) error {
	leader := s.waiting[0].attempt
	callee := leader.current.callee
	s.receiver = callee.Name
	run := contract.Run{Calls: make([]contract.Call, len(s.waiting)), Session: s}
	s.containers = containers
	if leader.current.nested != nil {
		recall, stop := recallAfter(maxNestedWait)
		defer stop()
		run.Nested, run.Recall = true, recall
	}
	for i := range s.waiting {
		run.Calls[i] = *s.waiting[i].call
	}
	runner := contract.Runner(callee.builtin)
	if callee.builtin == nil {
		var err error
		run.Values, err = s.prefetch(leader, expected)
		if err != nil {
			return err
		}
		runner = containers
	}
	s.since = leader.in.Stopwatch()
	if err := runner.Run(s.ctx, callee.Contract, run); err != nil {
		return &Stopped{Contract: callee.Name, Cause: err}
	}
	return nil
}

// prefetch reads the keys that the calls are likely to want, as the first of them would see them.
func (s *session) prefetch(leader *Attempt, expected []ledger.Key) ([]contract.Item, error) {
	s.held = make(map[string]held, 3*len(s.waiting))
	if leader.bare {
		return nil, nil
	}
	keys := s.wanted(leader, expected)
	values, err := leader.view.Get(s.ctx, keys...)
	if errors.Is(err, contract.ErrReadTooLarge) {
		clear(s.held) // a guess must not fail a call that reads none of this
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	items, size := make([]contract.Item, 0, len(keys)), 0
	for i, key := range keys {
		value, written := leader.writes[key]
		if !written {
			value, written = leader.shared.value(key, leader.index)
		}
		if !written {
			value = values[i]
		}
		size += len(value)
		plain, _ := ledger.Unseal(value)
		erased := plain == nil && value != nil
		// Whether a call of another chaincode is private depends on what has been read by then.
		withheld := leader.current.input != nil && ledger.IsSealedValue(value)
		if erased || withheld || size > maxPrefetchBytes {
			delete(s.held, key.Key)
			continue
		}
		s.held[key.Key], items = held{value, written}, append(items, contract.Item{Key: key.Key, Value: plain})
	}
	return items, nil
}

// wanted lists the hinted and the expected keys once each, and enters them in held.
func (s *session) wanted(leader *Attempt, expected []ledger.Key) []ledger.Key {
	keys := make([]ledger.Key, 0, min(4*len(s.waiting), maxPrefetchKeys))
	want := func(names ...string) {
		for _, name := range names {
			key := ledger.Key{Contract: s.receiver, Key: name}
			// A key that a later attempt has written has no one value for the whole run.
			if _, wanted := s.held[name]; !wanted && len(keys) < maxPrefetchKeys &&
				(len(s.waiting) == 1 || !leader.shared.isWrittenAfter(key, leader.index)) {
				s.held[name], keys = held{}, append(keys, key)
			}
		}
	}
	for _, t := range s.waiting {
		hinted := cmp.Or(t.guess, t.attempt.current)
		want(hinted.reads...)
		want(hinted.writes...)
		for _, key := range cmp.Or(t.guess, t.attempt.lastExplicit).likely {
			if key.Contract == s.receiver {
				want(key.Key.Key)
			}
		}
	}
	for _, key := range expected {
		if key.Contract == s.receiver {
			want(key.Key)
		}
	}
	return keys
}

// next returns the first unfinished call, once it is known whose it is.
func (s *session) next() *turn {
	t := &s.waiting[0]
	if a := t.attempt; t.guess != nil && !a.reaches(s.ctx, t.guess) {
		a.misguessed = true
		t.standIn = a.in.Attempt(a.view, a.Rules, a.request, a.Receipt.Time)
		t.standIn.shared, t.standIn.index, t.standIn.current = a.shared, a.index, t.guess
	}
	t.guess = nil
	return t
}

func (s *session) Reader() contract.Reader {
	t := s.next()
	if t.standIn != nil {
		return reader{t.standIn}
	}
	if t.call.Fabric != nil {
		return chaincodeReader{reader{t.attempt}, s.containers}
	}
	return reader{t.attempt}
}

func (s *session) Finish(outcome *contract.Outcome) {
	t := s.next()
	attempt, now := t.attempt, t.attempt.in.Stopwatch()
	if outcome.SentAt.After(s.since) {
		s.since = outcome.SentAt
	}
	attempt.Receipt.CPUMicros += now.Sub(s.since).Microseconds()
	if t.standIn == nil {
		s.noteUsed(attempt, outcome)
		attempt.complete(s.ctx, outcome)
	}
	s.waiting, s.since = s.waiting[1:], now
	if len(s.waiting) > 0 && s.held != nil && outcome.Failure == nil && outcome.Refusal == nil {
		s.hold(attempt, &outcome.Effects)
	}
	if s.finished != nil {
		s.finished()
	}
}

// noteUsed makes an attempt rest on the values that its call took from those which the contract holds.
func (s *session) noteUsed(attempt *Attempt, outcome *contract.Outcome) {
	attempt.prefetched = attempt.prefetched || len(s.held) > 0
	if outcome.UsedAny {
		attempt.vague = true
		for name, value := range s.held {
			attempt.take(ledger.Key{Contract: s.receiver, Key: name}, value, attempt.offer)
		}
	}
	for _, name := range outcome.Used {
		value, sent := s.held[name]
		if !sent {
			message := fmt.Sprintf("the call used key %q, which it was not sent", name)
			if attempt.current.callee.Confidential { // a failure is public, and the name may be sealed
				message = "the call used a key that it was not sent"
			}
			outcome.Failure = &contract.Failure{Code: "protocol_violation", Message: message, Fatal: true}
			return
		}
		attempt.take(ledger.Key{Contract: s.receiver, Key: name}, value, attempt.record)
	}
}

// take counts a held value as read. Where the attempt has written the key, the value should have been that.
func (a *Attempt) take(key ledger.Key, taken held, count func(ledger.Key, jsonx.Raw)) {
	if own, written := a.writes[key]; written {
		a.Reads.Torn = a.Reads.Torn || !bytes.Equal(own, taken.value)
		return
	}
	if ledger.IsSealedValue(taken.value) {
		a.doubtful = key.Contract
	}
	if taken.borrowed {
		a.borrow(key, taken.value)
	}
	count(key, taken.value)
}

// hold shows a call's writes to the rest of the run. It does so even where they count for nothing,
// since the contract has moved on with them.
func (s *session) hold(attempt *Attempt, effects *contract.Effects) {
	for name, value := range effects.Writes {
		if jsonx.IsNull(value) {
			value = nil
		}
		s.held[name] = held{attempt.heldForm(ledger.Key{Contract: s.receiver, Key: name}, value), true}
	}
	for _, name := range effects.Deletes {
		s.held[name] = held{nil, true}
	}
}
