package abi

// A chaincode's CouchDB indexes are those of collections which follow from its definition. Their records are
// documents: any value fits, and an index holds only those that have its fields.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// maxDocumentIndexes bounds those of the world state and of all private collections together.
const maxDocumentIndexes = 256

// parseDocuments gives chaincode a collection for its world state and for each private collection, if that has an
// index. Those that its ABI declares serve only reports, since they must not refuse what a peer would store.
func (a *ABI) parseDocuments() error {
	a.enforced = a.collections
	if a.fabric == nil {
		return nil
	}
	a.enforced = nil
	if len(a.fabric.Indexes) > maxDocumentIndexes {
		return fmt.Errorf("chaincode has at most %d indexes", maxDocumentIndexes)
	}
	for i := range a.fabric.Indexes {
		declared := &a.fabric.Indexes[i]
		if err := a.addDocumentIndex(declared); err != nil {
			return fmt.Errorf("index %.200s: %w", jsonx.MustMarshal(declared.Fields), err)
		}
	}
	return nil
}

func (a *ABI) addDocumentIndex(declared *mango.Index) error {
	indexer, err := declared.Compile()
	if err != nil {
		return err
	}
	name, prefix := "state", fabric.StatePrefix
	if declared.Collection != "" {
		name, prefix = declared.Collection, fabric.PrivatePrefix(declared.Collection)
		if a.fabric.Collection(name) == nil {
			return fmt.Errorf("it is for the private collection %s, which the chaincode does not have", quote(name))
		}
	}
	c := a.CollectionOf(prefix)
	if c == nil {
		c = &Collection{Name: name, Prefix: prefix}
		a.enforced = append(a.enforced, c)
	}
	id := declared.ID()
	if !slices.ContainsFunc(c.Indexes, func(other *Index) bool { return other.ID == id }) {
		c.Indexes = append(c.Indexes, &Index{ID: id, Names: declared.Fields, collection: c, indexer: indexer})
	}
	if len(c.Indexes) > mango.MaxIndexes {
		return fmt.Errorf("the world state and each private collection have at most %d indexes", mango.MaxIndexes)
	}
	return nil
}

func (c *Collection) document(key string, value jsonx.Raw) mango.Document {
	return mango.NewDocument(fabric.KeyOf(c.Prefix, key), fabric.ValueOf(value))
}

func (c *Collection) documentEntries(contract, key string, value jsonx.Raw) (entries []Entry) {
	document := c.document(key, value)
	for _, index := range c.Indexes {
		b := index.indexer.Entry(document)
		entries = append(entries,
			index.documentEntry(contract, key, b, false), index.documentEntry(contract, key, b, true))
	}
	return entries
}

// documentEntry spells the bytes that the indexer has made. They may cut the key, so the value holds it.
func (x *Index) documentEntry(contract, key string, b []byte, descending bool) Entry {
	if b == nil {
		return Entry{}
	}
	if descending {
		b = slices.Clone(b)
		invert(b)
	}
	return Entry{
		Key:   x.entryPrefix(contract, descending) + ordered.EncodeToString(b),
		Value: jsonx.AppendString(nil, strings.TrimPrefix(key, x.collection.Prefix)),
	}
}
