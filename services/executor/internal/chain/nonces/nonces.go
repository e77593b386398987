// Package nonces has the parts of the index that finds a transaction by its nonce. The index holds only short
// hashes, so it gives candidates, which the caller must compare with the transactions themselves.
//
// A random insert into a large tree would cost every commit a page for each transaction. So the newest hashes
// wait in memory (Recent), and are merged into sorted pages in batches (Page). A Filter over both answers most
// look-ups of a fresh nonce without the database.
package nonces

import (
	"cmp"
	"encoding/binary"

	"github.com/indenture/indenture/internal/ledger"
)

// Hash is the first HashBytes of a nonce's key, big-endian.
type Hash = int64

// HashBytes is the stored length of a Hash.
const HashBytes = 7

// Of returns the hash of a transaction's nonce. For one that is not signed, or is hidden, the id stands in.
func Of(tx *ledger.Transaction) Hash {
	key, signed := tx.UsedNonce()
	if !signed {
		return Shorten(tx.ID[:])
	}
	return Shorten(key[:])
}

// Shorten reads a Hash from the start of a key, or of its stored form.
func Shorten(key []byte) Hash { return readNumber(key[:HashBytes]) }

// AppendHash appends the stored form.
func AppendHash(stored []byte, hash Hash) []byte { return appendNumber(stored, hash, HashBytes) }

func readNumber(stored []byte) int64 {
	var whole [8]byte
	copy(whole[len(whole)-len(stored):], stored)
	return int64(binary.BigEndian.Uint64(whole[:]))
}

func appendNumber(stored []byte, number int64, length int) []byte {
	var whole [8]byte
	binary.BigEndian.PutUint64(whole[:], uint64(number))
	return append(stored, whole[len(whole)-length:]...)
}

// Entry says which transaction has a hash.
type Entry struct {
	Hash     Hash
	Position int64
}

// Compare orders entries as pages hold them.
func (e Entry) Compare(other Entry) int {
	if e.Hash == other.Hash {
		return cmp.Compare(e.Position, other.Position)
	}
	return cmp.Compare(e.Hash, other.Hash)
}
