package state

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	cacheSegments = 64
	// indexSlotBytes is what an entry takes in the index, at average load.
	indexSlotBytes = 28
)

// cache holds committed versions, absent keys included. They are packed into segments, since a map
// of strings this large is a fifth of the executor's work in garbage collection. The oldest segment
// is evicted first, which needs no bookkeeping on a hit: a hot key is back after one read.
type cache struct {
	limitBytes int
	seed       maphash.Seed
	index      map[uint64]place // by the key's hash; of two that share one, the later stays
	segments   [][]byte         // oldest first
	first      uint32           // the number of the oldest
}

type place struct{ segment, offset uint32 }

// record is a version in its segment. A header of 18 bytes has the position, the room for a value,
// the value's length and the name's length. The name and that room follow.
type record []byte

const headerBytes = 18

var order = binary.LittleEndian

func (r record) room() int    { return int(order.Uint32(r[8:])) }
func (r record) name() []byte { return r[headerBytes:][:order.Uint16(r[16:])] }
func (r record) size() int    { return headerBytes + len(r.name()) + r.room() }

// version copies the value, which set may overwrite. No JSON is empty, so that stands for none.
func (r record) version() Version {
	version := Version{Position: int64(order.Uint64(r))}
	if length := order.Uint32(r[12:]); length > 0 {
		version.Value = bytes.Clone(r[headerBytes+len(r.name()):][:length])
	}
	return version
}

func (r record) set(version Version) {
	order.PutUint64(r, uint64(version.Position))
	order.PutUint32(r[12:], uint32(len(version.Value)))
	copy(r[headerBytes+len(r.name()):], version.Value)
}

func newCache(limitBytes int) cache {
	return cache{limitBytes: limitBytes, seed: maphash.MakeSeed(), index: map[uint64]place{}}
}

func appendName(b []byte, key ledger.Key) []byte {
	return append(append(append(b, key.Contract...), 0), key.Key...)
}

// find returns nil if there is no record of that name.
func (c *cache) find(name []byte) (record, uint64) {
	hash := maphash.Bytes(c.seed, name)
	if at, found := c.index[hash]; found {
		if r := record(c.segments[at.segment-c.first][at.offset:]); bytes.Equal(r.name(), name) {
			return r, hash
		}
	}
	return nil, hash
}

func (c *cache) get(key ledger.Key) (Version, bool) {
	if r, _ := c.find(appendName(make([]byte, 0, 128), key)); r != nil {
		return r.version(), true
	}
	return Version{}, false
}

func (c *cache) put(key ledger.Key, version Version) {
	name := appendName(make([]byte, 0, 128), key)
	r, hash := c.find(name)
	if r != nil && len(version.Value) <= r.room() {
		r.set(version)
		return
	}
	delete(c.index, hash)
	size, segmentBytes := headerBytes+len(name)+len(version.Value), c.limitBytes/cacheSegments
	if size > segmentBytes {
		return
	}
	if last := len(c.segments) - 1; last < 0 || len(c.segments[last])+size > segmentBytes {
		for len(c.segments) > 0 && (len(c.segments)+1)*segmentBytes+len(c.index)*indexSlotBytes > c.limitBytes {
			c.evict()
		}
		c.segments = append(c.segments, make([]byte, 0, segmentBytes))
	}
	last := len(c.segments) - 1
	offset := len(c.segments[last])
	c.segments[last] = c.segments[last][:offset+size]
	r = c.segments[last][offset:]
	order.PutUint32(r[8:], uint32(len(version.Value)))
	order.PutUint16(r[16:], uint16(len(name)))
	copy(r.name(), name)
	r.set(version)
	c.index[hash] = place{c.first + uint32(last), uint32(offset)}
}

func (c *cache) evict() {
	for rest := record(c.segments[0]); len(rest) > 0; rest = rest[rest.size():] {
		if hash := maphash.Bytes(c.seed, rest.name()); c.index[hash].segment == c.first {
			delete(c.index, hash)
		}
	}
	c.segments[0], c.segments, c.first = nil, c.segments[1:], c.first+1
}
