package nonces

import (
	"hash/maphash"
	"slices"
)

// SegmentSize is the number of hashes that Recent forgets at a time.
const SegmentSize = 1 << 15

// Recent holds the hashes of the newest transactions, in 12 bytes each. It is not safe for concurrent use.
type Recent struct {
	first, size int64
	segments    []*segment
	// seed keeps senders from choosing nonces that crowd one slot.
	seed maphash.Seed
}

// segment is a hash table with open addressing. A slot is 0, or one more than an index of hashes.
type segment struct {
	hashes [SegmentSize]Hash
	slots  [2 * SegmentSize]uint16
}

// NewRecent returns one whose first hash will be that of a position.
func NewRecent(first int64) *Recent {
	return &Recent{first: first, size: first, seed: maphash.MakeSeed()}
}

// First is the position of the oldest hash.
func (r *Recent) First() int64 { return r.first }

// Size is the position of the next hash.
func (r *Recent) Size() int64 { return r.size }

// Add takes the hash of the next position.
func (r *Recent) Add(hash Hash) {
	index := (r.size - r.first) % SegmentSize
	if index == 0 {
		r.segments = append(r.segments, &segment{})
	}
	last, slot := r.segments[len(r.segments)-1], r.firstSlot(hash)
	for last.slots[slot] != 0 {
		slot++
	}
	last.hashes[index], last.slots[slot] = hash, uint16(index+1)
	r.size++
}

// firstSlot has a type that wraps around where the slots end.
func (r *Recent) firstSlot(hash Hash) uint16 { return uint16(maphash.Comparable(r.seed, hash)) }

// Find appends the entries that have a hash.
func (r *Recent) Find(found []Entry, hash Hash) []Entry {
	first := r.firstSlot(hash)
	for i, segment := range r.segments {
		for slot := first; segment.slots[slot] != 0; slot++ {
			if index := segment.slots[slot] - 1; segment.hashes[index] == hash {
				found = append(found, Entry{hash, r.first + int64(i)*SegmentSize + int64(index)})
			}
		}
	}
	return found
}

// Forget drops the whole segments before a position.
func (r *Recent) Forget(before int64) {
	count := max(0, min(before, r.size)-r.first) / SegmentSize
	r.segments, r.first = slices.Delete(r.segments, 0, int(count)), r.first+count*SegmentSize
}
