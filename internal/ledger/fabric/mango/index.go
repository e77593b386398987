package mango

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Limits of indexes. They keep an entry within the ledger's limit on an index's keys, whatever the record.
const (
	// MaxIndexes is for the world state, and for each private collection.
	MaxIndexes     = 32
	maxIndexFields = 8
	// A longer part of an entry is cut, and a hash of all of it follows.
	maxPartBytes  = 160
	partHashBytes = 16
	// maxFilterWork bounds what a partial filter may cost for each record that is written.
	maxFilterWork = 100_000
	// maxFilterBytes bounds one that is parsed, which stays in memory with its ABI.
	maxFilterBytes = 128 << 10
)

// Index is one that chaincode declares.
type Index struct {
	// Collection is empty for the world state.
	Collection string `json:"collection,omitzero"`
	// Design and Name are how use_index asks for it.
	Design string   `json:"ddoc,omitzero"`
	Name   string   `json:"name,omitzero"`
	Fields []string `json:"fields"`
	// Filter leaves documents out. Such an index serves only the queries that ask for it.
	Filter jsonx.Raw `json:"partial_filter_selector,omitzero"`
}

// ID changes whenever a record could have another entry.
func (x *Index) ID() string {
	hash := sha256.Sum256(fmt.Appendf(nil, "couchdb\x00%s\x00%s\x00%x", x.Collection, []byte(x.Filter), x.Fields))
	return fmt.Sprintf("%x", hash[:6])
}

// Indexer makes the entries of an index. It is safe for concurrent use.
type Indexer struct {
	// columns are the index's fields, and then the key.
	columns []field
	filter  *selector
}

var keyField = field{idField, []string{idField}}

// Compile checks an index.
func (x *Index) Compile() (*Indexer, error) {
	if len(x.Fields) == 0 || len(x.Fields) > maxIndexFields {
		return nil, fmt.Errorf("an index has 1 to %d fields, not %d", maxIndexFields, len(x.Fields))
	}
	indexer := &Indexer{}
	for _, name := range x.Fields {
		column, err := parseField(name)
		if err == nil {
			err = column.checkStored()
		}
		if err != nil {
			return nil, err
		}
		indexer.columns = append(indexer.columns, column)
	}
	indexer.columns = append(indexer.columns, keyField)
	if x.Filter == nil {
		return indexer, nil
	}
	source, _ := decode(x.Filter)
	var err error
	if indexer.filter, err = parseSelector(source, &room{limit: maxFilterBytes}); err != nil {
		return nil, fmt.Errorf("partial_filter_selector: %w", err)
	}
	return indexer, nil
}

// Document is a record that has been parsed, once for all its indexes.
type Document struct{ members object }

// NewDocument takes any key and value.
func NewDocument(key string, value []byte) Document { return Document{documentOf(key, value)} }

// Entry returns bytes that sort as a document does in the index, or nil if it lacks a field or fails the filter.
func (x *Indexer) Entry(document Document) []byte {
	parts := partsOf(x.columns, document.members)
	if parts == nil {
		return nil
	}
	// A filter that costs too much lets the document in. A query applies it again.
	budget := Budget{spent: maxWork - maxFilterWork}
	if !x.filter.matches(document.members, &budget) && budget.check() == nil {
		return nil
	}
	return appendCut(nil, parts)
}

// partsOf returns the ordered value of each column, or nil if one is missing.
func partsOf(columns []field, document object) [][]byte {
	parts := make([][]byte, len(columns))
	for i, column := range columns {
		value, found := column.in(document)
		if found != present {
			return nil
		}
		parts[i] = column.ordered(value)
	}
	return parts
}

// appendCut joins parts as an entry holds them. Equal values stay together, but long ones that begin alike lose their
// order.
func appendCut(b []byte, parts [][]byte) []byte {
	for _, part := range parts {
		b = append(b, head(part)...)
		if len(part) > maxPartBytes {
			hash := sha256.Sum256(part)
			b = append(b, hash[:partHashBytes]...)
		}
	}
	return b
}

func head(part []byte) []byte { return part[:min(len(part), maxPartBytes)] }

// clusterOf returns what begins a stretch of entries that may be out of order, or nil for an entry that is in none.
// The first parts are known to be the same in all entries.
func clusterOf(parts [][]byte, known int) []byte {
	long := slices.IndexFunc(parts[known:], func(part []byte) bool { return len(part) > maxPartBytes })
	if long < 0 {
		return nil
	}
	return append(appendCut(nil, parts[:known+long]), head(parts[known+long])...)
}
