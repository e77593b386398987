package sched

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// claim is a guess that a job will use a key. Claims only spare attempts that would go stale. No
// result depends on them, so a hash of the key will do.
type claim struct {
	key    uint64
	writes bool
}

// claimSeed is random, so that no sender can choose keys that collide with another's.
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
		count.all += sign
		if c.writes {
			count.writes += sign
		}
		if count.all == 0 {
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
}

// learn keeps the footprint of an attempt that is thrown away.
func (j *Job) learn(attempt *interpret.Attempt) {
	read := attempt.Reads.Values
	learned := &footprint{
		reads:  slices.AppendSeq(make([]ledger.Key, 0, len(read)), maps.Keys(read)),
		ranges: attempt.Reads.Ranges,
	}
	slices.SortFunc(learned.reads, ledger.Key.Compare)
	for _, write := range attempt.Receipt.Writes {
		learned.writes = append(learned.writes, write.Key)
	}
	reads, writes := j.Request.Hints()
	j.footprint = learned
	j.claims = claimsOf(append(reads, learned.reads...), append(writes, learned.writes...))
}
