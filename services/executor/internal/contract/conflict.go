package contract

import (
	"bytes"
	"iter"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The executor settles an attempt by the two rules in this file, and the checker judges a block by them.

// Present is the ledger at the place that an attempt is to take. It may leave out whatever has not
// been written since the attempt's view.
type Present interface {
	// Value returns a key's value, or false if the key is left out.
	Value(key ledger.Key) (jsonx.Raw, bool)
	// Values yields the keys of a range.
	Values(keys ledger.Range) iter.Seq2[string, jsonx.Raw]
	// HasTransaction reports whether a transaction is in the ledger. known is false if it is left out.
	HasTransaction(id ledger.Hash) (has, known bool)
	// LastWrite returns the position of the transaction that wrote a key last, or false if the key is left out.
	LastWrite(key ledger.Key) (int64, bool)
}

// HoldIn reports whether the attempt would read the same in the present, and so do the same. Values
// are compared, not versions: a call is a function of the values that it reads.
func (r *Reads) HoldIn(present Present) bool {
	if r.Torn {
		return false
	}
	// A borrowed value was not in the view, so it holds only if it has been written since.
	for key, borrowed := range r.Borrowed {
		if value, known := present.Value(key); !known || !bytes.Equal(value, borrowed) {
			return false
		}
	}
	for key, read := range r.Values {
		if value, known := present.Value(key); known && !bytes.Equal(value, read) {
			return false
		}
	}
	for id, found := range r.Transactions {
		if has, known := present.HasTransaction(id); known && has != found {
			return false
		}
	}
	for key, last := range r.Histories {
		if position, known := present.LastWrite(key); known && position != last {
			return false
		}
	}
	return len(r.Ranges) == 0 || !r.hasPhantom(present)
}

// hasPhantom reports whether a range now holds a key that it did not show. Each key is looked at once,
// however the ranges overlap, because all settling waits for this.
func (r *Reads) hasPhantom(present Present) bool {
	r.sortRanges()
	var covered ledger.Range
	for _, keys := range r.Ranges {
		if keys.Contract == covered.Contract {
			if covered.End == "" || keys.End != "" && keys.End <= covered.End {
				continue
			}
			keys.Start = max(keys.Start, covered.End)
		}
		covered = keys
		for key, value := range present.Values(keys) {
			if !bytes.Equal(value, r.Values[ledger.Key{Contract: keys.Contract, Key: key}]) {
				return true
			}
		}
	}
	return false
}

// Predates finds a key that makes a receipt's time wrong: a transaction must not be dated before a
// value that it read or overwrote. writtenAt returns the zero time for a key that does not count.
func (r *Reads) Predates(receipt *ledger.Receipt, writtenAt func(ledger.Key) time.Time) (ledger.Key, bool) {
	for i := range receipt.Writes {
		if key := receipt.Writes[i].Key; writtenAt(key).After(receipt.Time) {
			return key, true
		}
	}
	for key := range r.Values {
		if writtenAt(key).After(receipt.Time) {
			return key, true
		}
	}
	return ledger.Key{}, false
}
