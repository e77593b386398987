package mango

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
)

// The first byte of an ordered value. CouchDB sorts values of different types in this order.
const (
	nullTag = iota + 1
	falseTag
	trueTag
	numberTag
	stringTag
	arrayTag
	objectTag
)

// appendOrdered adds bytes that compare as CouchDB compares the value. No value's bytes begin those of another.
// Selectors, sorts and indexes all compare these, so they agree.
func appendOrdered(b []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		if value {
			return append(b, trueTag)
		}
		return append(b, falseTag)
	case json.Number:
		n := floatOf(value)
		bits := math.Float64bits(n) | 1<<63 // minus zero is zero
		if n < 0 {
			bits = ^bits
		}
		return binary.BigEndian.AppendUint64(append(b, numberTag), bits)
	case string:
		return appendSortKey(append(b, stringTag), value)
	case []any:
		b = append(b, arrayTag)
		for _, element := range value {
			b = appendOrdered(b, element)
		}
		return append(b, 0)
	case object:
		b = append(b, objectTag)
		for _, name := range slices.Sorted(maps.Keys(value)) { // a peer sorts them before CouchDB sees them
			b = appendOrdered(appendOrdered(b, name), value[name])
		}
		return append(b, 0)
	}
	return append(b, nullTag)
}

// floatOf rounds as a peer does, which stores each number as a float64.
func floatOf(n json.Number) float64 {
	f, _ := strconv.ParseFloat(string(n), 64) // one that is too large is infinite
	return f
}

// ordered is appendOrdered for a field's value. Keys compare by their bytes, and are above all that is no string.
func (f field) ordered(value any) []byte {
	if f.name != idField {
		return appendOrdered(nil, value)
	}
	if key, isKey := value.(string); isKey {
		return append(f.orderedPrefix(key), 0)
	}
	return appendOrdered([]byte{nullTag}, value)
}

// orderedPrefix begins the ordered form of every string with a prefix.
func (f field) orderedPrefix(prefix string) []byte {
	b := []byte{stringTag}
	if f.name != idField {
		return appendSortPrefix(b, prefix)
	}
	for _, c := range []byte(prefix) {
		b = append(b, c+1) // which frees zero to end it: UTF-8 has no 0xFF
	}
	return b
}

// past returns the lowest bytes that are above all with a prefix. The prefix begins with a tag.
func past(prefix []byte) []byte {
	for prefix[len(prefix)-1] == 0xFF {
		prefix = prefix[:len(prefix)-1]
	}
	prefix = slices.Clone(prefix)
	prefix[len(prefix)-1]++
	return prefix
}
