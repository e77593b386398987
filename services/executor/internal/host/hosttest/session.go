package hosttest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Session is a contract.Session and its contract.Reader, over a map.
type Session struct {
	State    map[string]jsonx.Raw
	Outcomes []*contract.Outcome
	// Revisions holds each key's history, newest first.
	Revisions map[string][]contract.Revision
	// Reads counts the calls of Get.
	Reads int
	// FirstReadErr is the error of the first Get.
	FirstReadErr error
}

// NewSession returns a session with an empty state.
func NewSession() *Session { return &Session{State: map[string]jsonx.Raw{}} }

// Reader implements contract.Session.
func (s *Session) Reader() contract.Reader { return s }

// Finish implements contract.Session.
func (s *Session) Finish(outcome *contract.Outcome) {
	s.Outcomes = append(s.Outcomes, outcome)
	maps.Copy(s.State, outcome.Writes)
}

// Get implements contract.Reader.
func (s *Session) Get(_ context.Context, keys ...ledger.Key) (values []jsonx.Raw, err error) {
	s.Reads++
	if s.Reads == 1 && s.FirstReadErr != nil {
		return nil, s.FirstReadErr
	}
	for _, key := range keys {
		values = append(values, s.State[key.Key])
	}
	return values, nil
}

// Range implements contract.Reader.
func (s *Session) Range(_ context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	for _, key := range slices.Sorted(maps.Keys(s.State)) {
		if keys.Contains(key) && len(items) < limit {
			items = append(items, contract.Item{Key: key, Value: s.State[key]})
		}
	}
	return items, nil
}

// Transaction implements contract.Reader. Every id names the same purchase by bob.
func (s *Session) Transaction(_ context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return &ledger.Receipt{
		ID: id, Sender: "bob", Status: ledger.StatusExecuted, Time: time.Unix(0, 5000), Result: jsonx.Raw("1"),
		Actions: []ledger.Trace{
			{Code: "shop", Action: "buy", Args: jsonx.Raw("{}")}, {Code: "token", Action: "transfer", Depth: 1},
		},
	}, nil
}

// History implements contract.Reader.
func (s *Session) History(
	_ context.Context, key ledger.Key, before int64, limit int,
) (page []contract.Revision, err error) {
	for _, revision := range s.Revisions[key.Key] {
		if revision.Position < before && len(page) < limit {
			page = append(page, revision)
		}
	}
	return page, nil
}
