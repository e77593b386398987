package abi

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// An index entry is a key of ledger.IndexContract that sorts as its record does. The state is read only forwards, so
// a record has one entry for each direction. docs/reference/formats.md gives the bytes.

const orderedDigits = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"

// ordered turns bytes into text that sorts as they do.
var ordered = base64.NewEncoding(orderedDigits).WithPadding(base64.NoPadding)

// The first byte of a field.
const (
	hasValue = 1
	isNull   = 2
)

// Entry is a record's place in one direction of an index.
type Entry struct {
	// Key is one of ledger.IndexContract. It is empty where an index leaves a document out.
	Key string
	// Value is the length of the record's key without its prefix. For a document it is that text.
	Value jsonx.Raw
}

// EntryRange holds all entries of one of a contract's indexes.
func EntryRange(contract, id string) ledger.Range {
	return ledger.PrefixRange(ledger.IndexContract, contract+":"+id+":")
}

func (x *Index) entryPrefix(contract string, descending bool) string {
	if descending {
		return contract + ":" + x.ID + ":d"
	}
	return contract + ":" + x.ID + ":a"
}

// Entry returns the entry of a record, given its row.
func (x *Index) Entry(contract, key string, row []Value, descending bool) Entry {
	b, rest := make([]byte, 0, 96), strings.TrimPrefix(key, x.collection.Prefix)
	for _, place := range x.Fields {
		b = x.collection.Fields[place].Type.appendOrdered(b, row[place])
	}
	b = append(append(b, rest...), 0)
	if descending {
		invert(b)
	}
	return Entry{
		Key:   x.entryPrefix(contract, descending) + ordered.EncodeToString(b),
		Value: strconv.AppendInt(nil, int64(len(rest)), 10),
	}
}

// EntryOf is Entry for a record's value.
func (x *Index) EntryOf(contract, key string, value jsonx.Raw, descending bool) Entry {
	if x.indexer != nil {
		return x.documentEntry(contract, key, x.indexer.Entry(x.collection.document(key, value)), descending)
	}
	row, _ := x.collection.Row(key, value)
	return x.Entry(contract, key, row, descending)
}

// Entries returns all that a record has in the collection's indexes. An absent record has none.
func (c *Collection) Entries(contract, key string, value jsonx.Raw) []Entry {
	if value == nil || len(c.Indexes) == 0 {
		return nil
	}
	if c.Indexes[0].indexer != nil {
		return c.documentEntries(contract, key, value)
	}
	row, _ := c.Row(key, value)
	entries := make([]Entry, 0, 2*len(c.Indexes))
	for _, index := range c.Indexes {
		entries = append(entries, index.Entry(contract, key, row, false), index.Entry(contract, key, row, true))
	}
	return entries
}

// RecordKey returns the key of an entry's record.
func (x *Index) RecordKey(entry Entry) (string, error) {
	if x.indexer != nil {
		var rest string
		err := jsonx.Unmarshal(entry.Value, &rest)
		return x.collection.Prefix + rest, err
	}
	tail := entry.Cursor()
	b, err := ordered.DecodeString(tail[min(len(tail), 1):])
	length, lengthErr := strconv.Atoi(string(entry.Value))
	if err != nil || lengthErr != nil || length < 0 || length >= len(b) {
		return "", fmt.Errorf("an entry of index %s of %s is malformed", x, x.collection.Name)
	}
	if entry.IsDescending() {
		invert(b)
	}
	return x.collection.Prefix + string(b[len(b)-1-length:len(b)-1]), nil
}

// Cursor returns what Selection.After takes to go on after an entry.
func (e Entry) Cursor() string { return e.Key[strings.LastIndexByte(e.Key, ':')+1:] }

// IsDescending tells which of a record's two entries it is.
func (e Entry) IsDescending() bool { return strings.HasPrefix(e.Cursor(), "d") }

// appendOrdered adds bytes that sort as the value does. No value's bytes begin those of another.
func (t FieldType) appendOrdered(b []byte, v Value) []byte {
	if !v.Valid {
		return append(b, isNull)
	}
	b = append(b, hasValue)
	switch t {
	case Text:
		// Only a bound can be longer, and its further bytes decide nothing.
		return append(append(b, v.Text[:min(len(v.Text), MaxIndexedTextBytes+1)]...), 0)
	case Boolean:
		return append(b, v.Text[0])
	case Time:
		at, _ := parseTime(v.Text)
		return binary.BigEndian.AppendUint64(b, uint64(at.UnixMicro())^1<<63)
	}
	const negative, zero, positive = 1, 2, 3
	n, _ := parseNumber([]byte(v.Text))
	if n.digits() == 0 {
		return append(b, zero)
	}
	sign := len(b)
	b = append(append(append(append(b, positive, byte(128+n.point)), n.head...), n.tail...), 0)
	if n.negative {
		b[sign] = negative
		invert(b[sign+1:])
	}
	return b
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// Selection picks a stretch of an index, as the contract protocol spells it.
type Selection struct {
	// Equal holds the values of the index's first fields.
	Equal []jsonx.Raw `json:"equal"`
	// These bound the next field. Null is no bound.
	Greater        jsonx.Raw `json:"gt"`
	GreaterOrEqual jsonx.Raw `json:"gte"`
	Less           jsonx.Raw `json:"lt"`
	LessOrEqual    jsonx.Raw `json:"lte"`

	// Stretch stands for all of those in an index of documents.
	Stretch mango.Stretch `json:"-"`

	Descending bool   `json:"descending"`
	After      string `json:"after"`
}

// edge is an end of a stretch: the entries that begin with some bytes, which the stretch takes in or leaves out.
type edge struct {
	prefix   []byte
	excluded bool
}

// Range returns the entries that a selection picks. Its End may be no later than its Start.
func (x *Index) Range(contract string, s Selection) (ledger.Range, error) {
	first, last, err := x.edges(s)
	if err != nil {
		return ledger.Range{}, err
	}
	if s.Descending {
		first, last = last, first
		invert(first.prefix)
		invert(last.prefix)
	}
	prefix := x.entryPrefix(contract, s.Descending)
	keys := ledger.Range{
		Contract: ledger.IndexContract,
		Start:    prefix + boundary(first.prefix, first.excluded), End: prefix + boundary(last.prefix, !last.excluded),
	}
	if s.After == "" {
		return keys, nil
	}
	if s.After[0] != prefix[len(prefix)-1] || len(s.After) > ledger.MaxIndexKeyBytes ||
		strings.Trim(s.After, orderedDigits) != "" {
		return ledger.Range{}, errors.New(`"after" must be the "next" of the same find`)
	}
	return keys.After(prefix + s.After[1:]), nil
}

func (x *Index) edges(s Selection) (low, high edge, err error) {
	if x.indexer != nil {
		return edge{slices.Clone(s.Stretch.Start), false}, edge{slices.Clone(s.Stretch.End), true}, nil
	}
	bounded := !jsonx.IsNull(s.Greater) || !jsonx.IsNull(s.GreaterOrEqual) || !jsonx.IsNull(s.Less) ||
		!jsonx.IsNull(s.LessOrEqual)
	if len(s.Equal) > len(x.Fields) || bounded && len(s.Equal) == len(x.Fields) {
		return low, high, fmt.Errorf(`index %s has too few fields: "equal" takes the first, and a bound the next`, x)
	}
	var equal []byte
	for i, value := range s.Equal {
		equal, err = x.appendField(equal, i, value)
		if err != nil {
			return low, high, err
		}
	}
	if !bounded {
		return edge{prefix: equal}, edge{prefix: slices.Clone(equal)}, nil
	}
	low, err = x.edge(equal, len(s.Equal), s.Greater, s.GreaterOrEqual)
	if err == nil {
		high, err = x.edge(equal, len(s.Equal), s.Less, s.LessOrEqual)
	}
	return low, high, err
}

func (x *Index) edge(equal []byte, field int, excluded, included jsonx.Raw) (e edge, err error) {
	e.prefix, e.excluded = slices.Clone(equal), !jsonx.IsNull(excluded)
	switch {
	case e.excluded && !jsonx.IsNull(included):
		err = errors.New("a find has at most one lower and one upper bound")
	case e.excluded:
		e.prefix, err = x.appendField(e.prefix, field, excluded)
	case !jsonx.IsNull(included):
		e.prefix, err = x.appendField(e.prefix, field, included)
	default:
		e.prefix = append(e.prefix, hasValue) // no range holds null
	}
	return e, err
}

func (x *Index) appendField(b []byte, place int, encoded jsonx.Raw) ([]byte, error) {
	field := x.collection.Fields[x.Fields[place]]
	value, err := field.Type.read(encoded)
	if err != nil {
		return nil, fmt.Errorf("a value for the field %s %w", field.Name, err)
	}
	return field.Type.appendOrdered(b, value), nil
}

// boundary spells the place before all entries that begin with some bytes, or the place past them.
func boundary(prefix []byte, past bool) string {
	if !past {
		return ordered.EncodeToString(prefix)
	}
	for i := range slices.Backward(prefix) {
		if prefix[i] != 0xff {
			prefix[i]++
			return ordered.EncodeToString(prefix[:i+1])
		}
	}
	return "~"
}
