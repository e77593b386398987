package contract

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/indenture/indenture/internal/ledger"
)

// KeyMap is a map by key that also finds the keys of a range. Its zero value is empty.
type KeyMap[V any] struct{ contracts map[string]*contractKeys[V] }

type contractKeys[V any] struct {
	values map[string]V
	// order is nil until a range is asked for, since most contracts never read one.
	order *btree.Set[string]
}

// Get returns a key's value, or false if it has none.
func (m *KeyMap[V]) Get(key ledger.Key) (value V, found bool) {
	if own := m.contracts[key.Contract]; own != nil {
		value, found = own.values[key.Key]
	}
	return value, found
}

// Set gives a key a value.
func (m *KeyMap[V]) Set(key ledger.Key, value V) {
	own := m.contracts[key.Contract]
	if own == nil {
		if m.contracts == nil {
			m.contracts = map[string]*contractKeys[V]{}
		}
		own = &contractKeys[V]{values: map[string]V{}}
		m.contracts[key.Contract] = own
	}
	own.values[key.Key] = value
	if own.order != nil {
		own.order.Insert(key.Key)
	}
}

// Delete removes a key, if it is there.
func (m *KeyMap[V]) Delete(key ledger.Key) {
	own := m.contracts[key.Contract]
	if own == nil {
		return
	}
	delete(own.values, key.Key)
	if len(own.values) == 0 {
		delete(m.contracts, key.Contract) // a map never shrinks
	} else if own.order != nil {
		own.order.Delete(key.Key)
	}
}

// In yields the keys of a range in order. Like Set, it needs the map to itself.
func (m *KeyMap[V]) In(keys ledger.Range) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		own := m.contracts[keys.Contract]
		if own == nil {
			return
		}
		if own.order == nil {
			own.order = &btree.Set[string]{}
			for key := range own.values {
				own.order.Insert(key)
			}
		}
		own.order.Ascend(keys.Start, func(key string) bool { return keys.Contains(key) && yield(key, own.values[key]) })
	}
}
