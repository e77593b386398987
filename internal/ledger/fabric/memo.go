package fabric

import "sync"

// maxMemoEntries bounds a memo.
const maxMemoEntries = 1 << 14

// memo remembers results that are costly to work out, and never changes one. Its zero value is ready.
type memo[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	value, found := m.entries[key]
	return value, found
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	if len(m.entries) >= maxMemoEntries {
		for other := range m.entries { // any one
			delete(m.entries, other)
			break
		}
	}
	m.entries[key] = value
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
