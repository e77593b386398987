package engine

import (
	"hash/maphash"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// claim is a guess that a job will use a key. Claims only spare attempts that would go stale: no
// result depends on them, so a hash of the key will do.
type claim struct {
	key    uint64
	writes bool
}

var claimSeed = maphash.MakeSeed()

func claimsOf(reads, writes []ledger.Key) []claim {
	claims := make([]claim, 0, len(reads)+len(writes))
	for _, key := range reads {
		claims = append(claims, claim{key: maphash.Comparable(claimSeed, key)})
	}
	for _, key := range writes {
		claims = append(claims, claim{key: maphash.Comparable(claimSeed, key), writes: true})
	}
	return claims
}

// claimSet counts the claims on each key.
type claimSet map[uint64]struct{ all, writes int32 }

func (s claimSet) add(claims []claim, sign int32) {
	for _, c := range claims {
		count := s[c.key]
		if c.writes {
			count.writes += sign
		}
		if count.all += sign; count.all == 0 {
			delete(s, c.key)
		} else {
			s[c.key] = count
		}
	}
}

func (s claimSet) conflicts(claims []claim) bool {
	return len(s) > 0 && slices.ContainsFunc(claims, func(c claim) bool {
		count, claimed := s[c.key]
		return claimed && (c.writes || count.writes > 0)
	})
}

// footprint is what an attempt touched, which the next one is likely to touch again.
type footprint struct {
	reads, writes []ledger.Key
	ranges        []ledger.Range
	// returns is set if the first contract ran again later in the transaction.
	returns bool
}

// learn keeps the footprint of an attempt that is thrown away.
func (j *Job) learn(attempt *interpret.Attempt) {
	last := &footprint{reads: make([]ledger.Key, 0, len(attempt.Reads.Values)), ranges: attempt.Reads.Ranges}
	for key := range attempt.Reads.Values {
		last.reads = append(last.reads, key)
	}
	for _, write := range attempt.Receipt.Writes {
		last.writes = append(last.writes, write.Key)
	}
	for i, action := range attempt.Receipt.Actions {
		last.returns = last.returns || i > 0 && action.Receiver == j.contract()
	}
	reads, writes := j.Hints()
	j.last, j.claims = last, claimsOf(append(reads, last.reads...), append(writes, last.writes...))
}

// writesLate reports whether the job may write its first contract's keys after its first call, too
// late for the other first calls of a run to see.
func (j *Job) writesLate() bool { return len(j.Actions) > 1 || j.last != nil && j.last.returns }

// addTo marks the footprint as read.
func (f *footprint) addTo(reads *contract.Reads) {
	for _, key := range slices.Concat(f.reads, f.writes) {
		reads.Values[key] = nil
	}
	reads.Ranges = append(reads.Ranges, f.ranges...)
}
