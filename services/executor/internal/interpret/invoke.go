package interpret

import (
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

// invoke sends the current call of each attempt, all for one contract, as one run.
func invoke(
	ctx context.Context, containers contract.Runner, attempts []*Attempt, expected []ledger.Key, finished func(),
) error {
	callee := attempts[0].current.callee
	s := &session{waiting: attempts, receiver: callee.Name, finished: finished}
	run := contract.Run{Calls: make([]contract.Call, len(attempts)), Session: s}
	for i, attempt := range attempts {
		run.Calls[i] = attempt.current.call
	}
	runner := contract.Runner(callee.builtin)
	if callee.builtin == nil {
		var err error
		run.Values, err = s.prefetch(ctx, expected)
		if err != nil {
			return err
		}
		runner = containers
	}
	s.since = attempts[0].in.Stopwatch()
	if err := runner.Run(ctx, callee.Contract, run); err != nil {
		return &Stopped{Contract: callee.Name, Cause: err}
	}
	return nil
}

// session implements contract.Session.
type session struct {
	waiting  []*Attempt
	receiver string
	finished func()
	since    time.Time
	// held mirrors what the contract holds: the prefetched values, under the writes of its run.
	held map[string]held
}

type held struct {
	value    jsonx.Raw
	borrowed bool
}

func (s *session) prefetch(ctx context.Context, expected []ledger.Key) ([]contract.Item, error) {
	s.held = map[string]held{}
	if s.waiting[0].bare {
		return nil, nil
	}
	keys := make([]ledger.Key, 0, 4)
	want := func(names ...string) {
		for _, name := range names {
			if _, wanted := s.held[name]; !wanted && len(keys) < maxPrefetchKeys {
				s.held[name], keys = held{}, append(keys, ledger.Key{Contract: s.receiver, Key: name})
			}
		}
	}
	for _, attempt := range s.waiting {
		want(attempt.current.reads...)
		want(attempt.current.writes...)
	}
	for _, key := range expected {
		if key.Contract == s.receiver {
			want(key.Key)
		}
	}
	values, err := s.waiting[0].fetch(ctx, keys)
	if errors.Is(err, contract.ErrReadTooLarge) {
		clear(s.held) // a guess must not fail a call that reads none of this
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	items, size := make([]contract.Item, 0, len(keys)), 0
	for i, key := range keys {
		size += len(values[i])
		if size > maxPrefetchBytes {
			delete(s.held, key.Key)
			continue
		}
		_, borrowed := s.waiting[0].Reads.Borrowed[key]
		s.held[key.Key], items = held{values[i], borrowed && len(s.waiting) > 1},
			append(items, contract.Item{Key: key.Key, Value: values[i]})
	}
	return items, nil
}

func (s *session) Reader() contract.Reader { return reader{s.waiting[0]} }

func (s *session) Finish(outcome *contract.Outcome) {
	attempt, now := s.waiting[0], s.waiting[0].in.Stopwatch()
	if outcome.SentAt.After(s.since) {
		s.since = outcome.SentAt
	}
	attempt.Receipt.CPUMicros += now.Sub(s.since).Microseconds()
	s.waiting, s.since = s.waiting[1:], now
	attempt.prefetched = attempt.prefetched || len(s.held) > 0
	if outcome.UsedAny {
		s.offerAll(attempt)
	}
	for _, name := range outcome.Used {
		key := ledger.Key{Contract: s.receiver, Key: name}
		used, sent := s.held[name]
		if !sent {
			message := fmt.Sprintf("the call used key %q, which it was not sent", name)
			outcome.Failure = &contract.Failure{Code: "protocol_violation", Message: message, Fatal: true}
			break
		}
		if used.borrowed {
			attempt.borrow(key, used.value)
		}
		attempt.note(key, used.value)
	}
	attempt.complete(outcome)
	if len(s.waiting) > 0 && outcome.Failure == nil && outcome.Refusal == nil {
		s.passOn(attempt, &outcome.Effects)
	}
	if s.finished != nil {
		s.finished()
	}
}

// offerAll makes an attempt rest on every value that its contract holds.
func (s *session) offerAll(attempt *Attempt) {
	attempt.vague = true
	for name, value := range s.held {
		key := ledger.Key{Contract: s.receiver, Key: name}
		if value.borrowed {
			attempt.borrow(key, value.value)
		}
		attempt.offer(key, value.value)
	}
}

// passOn shows a call's writes to the rest of the run. It does so even where the executor refused
// them, since the contract has moved on with them.
func (s *session) passOn(attempt *Attempt, effects *contract.Effects) {
	writes := make([]ledger.Write, 0, len(effects.Writes)+len(effects.Deletes))
	add := func(name string, value jsonx.Raw) {
		if jsonx.IsNull(value) {
			value = nil
		}
		writes = append(writes, ledger.Write{Key: ledger.Key{Contract: s.receiver, Key: name}, Value: value})
		if s.held != nil {
			s.held[name] = held{value, true}
		}
	}
	for name, value := range effects.Writes {
		add(name, value)
	}
	for _, name := range effects.Deletes {
		add(name, nil)
	}
	attempt.batch.publish(attempt.index, writes)
}
