package contract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Reads is all that an attempt learned of the ledger.
type Reads struct {
	// Values holds every key that was read, alone or in a range. An absent key has nil.
	Values map[ledger.Key]jsonx.Raw
	// Ranges end where their page ended. They held no key but those among Values.
	Ranges []ledger.Range
	// Transactions says of each id that was looked up whether it was found.
	Transactions map[ledger.Hash]bool
	// Histories holds, for each key whose history was read, the position of its newest revision or -1. Writing the
	// same value again changes a history, so Values are not enough.
	Histories map[ledger.Key]int64

	// Offered marks the Values that a call was sent without saying whether it used them. They can go
	// stale like any other, but are no part of the digest.
	Offered map[ledger.Key]bool

	// Hidden marks the Values that a call asked for and may not see. The digest has them as absent.
	Hidden map[ledger.Key]bool

	// Borrowed holds what the attempt took from earlier attempts of its run, which may yet be thrown
	// away. Torn is set if such a value changed under it. Neither is part of the digest.
	Borrowed map[ledger.Key]jsonx.Raw
	Torn     bool
}

// Count returns the number of keys, ranges and past transactions.
func (r *Reads) Count() int { return len(r.Values) + len(r.Ranges) + len(r.Transactions) }

// Covers reports whether a write to key could make the reads stale.
func (r *Reads) Covers(key ledger.Key) bool {
	_, read := r.Values[key]
	return read || r.InRange(key)
}

// InRange reports whether key lies in one of the ranges.
func (r *Reads) InRange(key ledger.Key) bool {
	return slices.ContainsFunc(r.Ranges, func(keys ledger.Range) bool {
		return keys.Contract == key.Contract && keys.Contains(key.Key)
	})
}

var digestBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Digest is the receipt's commitment to the reads. It does not depend on their order, and leaves out
// the keys of the contracts in without. docs/reference/formats.md gives the bytes.
func (r *Reads) Digest(without ...string) ledger.Hash {
	buffer := digestBuffers.Get().(*[]byte)
	defer digestBuffers.Put(buffer)
	b := append((*buffer)[:0], "indenture/reads/v1\n"...)

	keys := make([]ledger.Key, 0, len(r.Values))
	for key := range r.Values {
		if !slices.Contains(without, key.Contract) && !r.Offered[key] {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, ledger.Key.Compare)
	for _, key := range keys {
		value := r.Values[key]
		if r.Hidden[key] {
			value = nil
		}
		b = field(field(field(append(b, 'k'), key.Contract), key.Key), value)
	}
	r.sortRanges()
	for _, keys := range r.Ranges {
		b = field(field(field(append(b, 'r'), keys.Contract), keys.Start), keys.End)
	}
	if len(r.Transactions) > 0 {
		for _, id := range slices.SortedFunc(maps.Keys(r.Transactions), func(a, b ledger.Hash) int {
			return bytes.Compare(a[:], b[:])
		}) {
			kind := byte('u')
			if r.Transactions[id] {
				kind = 't'
			}
			b = field(append(b, kind), id[:])
		}
	}
	if len(r.Histories) > 0 {
		for _, key := range slices.SortedFunc(maps.Keys(r.Histories), ledger.Key.Compare) {
			b = field(field(append(b, 'h'), key.Contract), key.Key)
			b = field(b, binary.BigEndian.AppendUint64(nil, uint64(r.Histories[key])))
		}
	}
	*buffer = b
	return sha256.Sum256(b)
}

// sortRanges also drops repeats. Once a receipt is sealed, it changes nothing.
func (r *Reads) sortRanges() {
	slices.SortFunc(r.Ranges, func(a, b ledger.Range) int {
		return cmp.Or(cmp.Compare(a.Contract, b.Contract), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	r.Ranges = slices.Compact(r.Ranges)
}

func field[T ~string | ~[]byte](b []byte, content T) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(content))), content...)
}
