package ledger

import (
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// Log is the right edge of the RFC 6962 Merkle log: enough to extend it and to know its root.
// The zero value is the empty log.
type Log struct {
	size int64
	// edge[level] is the root of a full subtree of 2^level leaves, where size has that bit set.
	edge [63]tlog.Hash
}

// OpenLog reads the edge of a log of that size from its stored hashes.
func OpenLog(size int64, stored tlog.HashReader) (Log, error) {
	log := Log{size: size}
	var levels []int
	var indexes []int64
	for level := range log.edge {
		if size>>level&1 == 1 {
			levels = append(levels, level)
			indexes = append(indexes, tlog.StoredHashIndex(level, size>>level-1))
		}
	}
	hashes, err := stored.ReadHashes(indexes)
	if err != nil {
		return Log{}, err
	}
	for i, level := range levels {
		log.edge[level] = hashes[i]
	}
	return log, nil
}

// Size is the number of leaves.
func (l *Log) Size() int64 { return l.size }

// Append adds a leaf, and appends to stored the hashes that it completes, in tlog's storage order.
func (l *Log) Append(stored, leaf []byte) []byte {
	hash := tlog.RecordHash(leaf)
	stored = append(stored, hash[:]...)
	completed := bits.TrailingZeros64(^uint64(l.size))
	for level := range completed {
		hash = tlog.NodeHash(l.edge[level], hash)
		stored = append(stored, hash[:]...)
	}
	l.edge[completed] = hash
	l.size++
	return stored
}

// Root returns the root of a log that is not empty.
func (l *Log) Root() Hash {
	lowest := bits.TrailingZeros64(uint64(l.size))
	root := l.edge[lowest]
	for level := lowest + 1; level < len(l.edge); level++ {
		if l.size>>level&1 == 1 {
			root = tlog.NodeHash(l.edge[level], root)
		}
	}
	return Hash(root)
}
