package state

import (
	"iter"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Holds reports whether an attempt that ran on this snapshot may come after all that is settled: its
// reads still hold, and it is not dated before what it used.
func (v *Snapshot) Holds(reads *contract.Reads, receipt *ledger.Receipt) bool {
	s := v.state
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == v.size && !reads.Torn && len(reads.Borrowed) == 0 {
		return true // nothing has settled since, and it read only the snapshot
	}
	s.since = since{view: v}
	if !reads.HoldIn(&s.since) {
		return false
	}
	if !s.since.latest.After(receipt.Time) {
		reads = noReads // none of them is later, so spare looking them up again
	}
	_, tooEarly := reads.Predates(receipt, s.since.writtenAt)
	return !tooEarly
}

var noReads = &contract.Reads{}

// since is the contract.Present of what has settled after a snapshot. Its user holds the state's lock.
type since struct {
	view *Snapshot
	// latest is the latest time of the versions that Value has returned.
	latest time.Time
}

func (s *since) Value(key ledger.Key) (jsonx.Raw, bool) {
	newest := s.view.newer(key)
	if newest == nil {
		return nil, false
	}
	if newest.time.After(s.latest) {
		s.latest = newest.time
	}
	return newest.Value, true
}

func (s *since) Values(keys ledger.Range) iter.Seq2[string, jsonx.Raw] {
	return func(yield func(string, jsonx.Raw) bool) {
		for key, newest := range s.view.state.chains.In(keys) {
			if newest.Position >= s.view.size && !yield(key, newest.Value) {
				return
			}
		}
	}
}

func (s *since) HasTransaction(id ledger.Hash) (has, known bool) {
	recent := s.view.state.recentIDs[id] != nil
	return recent, recent
}

func (s *since) LastWrite(key ledger.Key) (int64, bool) {
	if newest := s.view.newer(key); newest != nil {
		return newest.Position, true
	}
	return 0, false
}

func (s *since) writtenAt(key ledger.Key) time.Time {
	if newest := s.view.newer(key); newest != nil {
		return newest.time
	}
	return time.Time{}
}

// newer returns the key's newest version, if the snapshot does not show it.
func (v *Snapshot) newer(key ledger.Key) *link {
	if newest := v.state.chain(key); newest != nil && newest.Position >= v.size {
		return newest
	}
	return nil
}
