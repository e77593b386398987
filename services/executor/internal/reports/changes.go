package reports

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// changes holds the newest value of each key that was written. They are packed, since a map of 100,000 strings would
// be walked by each of a busy ledger's collections of garbage.
type changes struct {
	packed []byte
	// places has the offset of each key's newest change, by the key's hash. Of two that share one, the later stays.
	places map[uint64]int
}

// change is one key's stored value, which is empty where the key is gone.
type change struct {
	contract, key, value []byte
	blockNum             int64
}

// A packed change is its block's number, the lengths of its three texts, and those.
const (
	changeHeaderBytes = 8 + 1 + 2 + 4
	placeBytes        = 24
)

var changeSeed = maphash.MakeSeed()

func (c *changes) sizeBytes() int { return len(c.packed) + placeBytes*len(c.places) }

func (c *changes) set(key ledger.Key, value []byte, blockNum int64) {
	hash := maphash.Comparable(changeSeed, key)
	if offset, known := c.places[hash]; known {
		old, _ := c.at(offset)
		if string(old.key) == key.Key && string(old.contract) == key.Contract && len(old.value) == len(value) {
			binary.LittleEndian.PutUint64(c.packed[offset:], uint64(blockNum))
			copy(old.value, value)
			return
		}
	}
	if c.places == nil {
		c.places = map[uint64]int{}
	}
	c.places[hash] = len(c.packed)
	b := append(binary.LittleEndian.AppendUint64(c.packed, uint64(blockNum)), byte(len(key.Contract)))
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(b, uint16(len(key.Key))), uint32(len(value)))
	c.packed = append(append(append(b, key.Contract...), key.Key...), value...)
}

func (c *changes) at(offset int) (found change, next int) {
	b := c.packed[offset:]
	key := changeHeaderBytes + int(b[8])
	value := key + int(binary.LittleEndian.Uint16(b[9:]))
	end := value + int(binary.LittleEndian.Uint32(b[11:]))
	blockNum := int64(binary.LittleEndian.Uint64(b))
	return change{b[changeHeaderBytes:key], b[key:value], b[value:end], blockNum}, offset + end
}

// sorted returns the offset of each key's newest change, in the order of the keys.
func (c *changes) sorted() []int {
	offsets := make([]int, 0, len(c.places))
	for offset := 0; offset < len(c.packed); _, offset = c.at(offset) {
		offsets = append(offsets, offset)
	}
	compare := func(a, b int) int {
		x, _ := c.at(a)
		y, _ := c.at(b)
		return cmp.Or(bytes.Compare(x.contract, y.contract), bytes.Compare(x.key, y.key))
	}
	slices.SortFunc(offsets, func(a, b int) int { return cmp.Or(compare(a, b), b-a) })
	return slices.CompactFunc(offsets, func(a, b int) bool { return compare(a, b) == 0 })
}
