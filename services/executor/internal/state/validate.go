package state

import (
	"bytes"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/sabotage"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Holds reports whether an attempt that ran on this snapshot would do the same if it ran now, after
// all that is settled. Values are compared, not versions: a call is a function of the values it reads.
func (v *Snapshot) Holds(reads *contract.Reads, receipt *ledger.Receipt) bool {
	if sabotage.Skips(sabotage.ReadValidation) {
		return true
	}
	s := v.state
	s.mu.Lock()
	defer s.mu.Unlock()
	if reads.Torn {
		return false
	}
	for key, value := range reads.Borrowed {
		if newest := v.newer(key); newest == nil || !bytes.Equal(newest.Value, value) {
			return false
		}
	}
	if s.size == v.size {
		return true
	}
	for key, value := range reads.Values {
		if newest := v.newer(key); newest != nil && (!bytes.Equal(newest.Value, value) || newest.time.After(receipt.Time)) {
			return false
		}
	}
	for _, write := range receipt.Writes {
		if newest := v.newer(write.Key); newest != nil && newest.time.After(receipt.Time) {
			return false
		}
	}
	for id, found := range reads.Transactions {
		if !found && s.recentIDs[id] != nil {
			return false
		}
	}
	// Each contract's chains are scanned once, however many ranges there are: all settling waits for this.
	scanned := map[string][]string{}
	for _, keys := range reads.Ranges {
		unseen, known := scanned[keys.Contract]
		if !known {
			unseen = v.unseen(keys.Contract, reads, receipt.Time)
			scanned[keys.Contract] = unseen
		}
		if at, _ := slices.BinarySearch(unseen, keys.Start); at < len(unseen) && keys.Contains(unseen[at]) {
			return false
		}
	}
	return true
}

// unseen returns in order a contract's keys that would be phantoms in a range. Those that a range
// showed are among the values that were read.
func (v *Snapshot) unseen(name string, reads *contract.Reads, at time.Time) (keys []string) {
	for key, newest := range v.state.chains[name] {
		if newest.Position >= v.size && (!bytes.Equal(newest.Value, reads.Values[ledger.Key{Contract: name, Key: key}]) || newest.time.After(at)) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// newer returns the key's newest version, if the snapshot does not show it.
func (v *Snapshot) newer(key ledger.Key) *link {
	if newest := v.state.chain(key); newest != nil && newest.Position >= v.size {
		return newest
	}
	return nil
}
