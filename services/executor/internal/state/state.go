// Package state is the multi-version state. Postgres holds the newest committed value of each key.
// Over it lie the versions that are settled but not committed, or that a snapshot may still need.
package state

import (
	"context"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Version is a key's value, nil if it has none, and the position of the transaction that wrote it. A sealed value
// is in the form of ledger.SealValue, here and in all that this package returns.
type Version struct {
	Value    jsonx.Raw
	Position int64
}

// Values returns the value of each version.
func Values(versions []Version) []jsonx.Raw {
	values := make([]jsonx.Raw, len(versions))
	for i, version := range versions {
		values[i] = version.Value
	}
	return values
}

// MaxLoadBytes bounds the values of one read from a Database. Past it comes contract.ErrReadTooLarge.
const MaxLoadBytes = 2 * ledger.MaxReadBytes

// Database reads the newest committed state.
type Database interface {
	// Versions gives an absent key the position -1.
	Versions(ctx context.Context, keys []ledger.Key) ([]Version, error)
	Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error)
	// ReceiptBefore returns nil unless the transaction's position is below size.
	ReceiptBefore(ctx context.Context, id ledger.Hash, size int64) (*ledger.Receipt, error)
	// Revisions is contract.Reader's History.
	Revisions(ctx context.Context, key ledger.Key, before int64, limit int) ([]contract.Revision, error)
}

// link is one version in a key's chain, newest first. The last link is older than every snapshot.
type link struct {
	Version
	time  time.Time
	older *link
}

func (l *link) before(size int64) Version {
	for l.Position >= size && l.older != nil {
		l = l.older
	}
	return l.Version
}

// settled is a transaction whose versions are still in chains.
type settled struct {
	id       ledger.Hash
	position int64
	leaf     []byte
	keys     []ledger.Key
	links    []*link
}

// State is safe for concurrent use. Callers order their own Holds and Apply.
type State struct {
	database Database

	mu        sync.Mutex
	size      int64 // transactions settled
	committed int64
	pruned    int64         // versions below this position have left the chains
	pins      map[int64]int // how many snapshots need the chains from each position on
	chains    contract.KeyMap[*link]
	recent    []*settled
	recentIDs map[ledger.Hash]*settled
	cache     cache
	since     since // kept here, so that Holds allocates nothing
}

// New opens the state of a ledger that holds size transactions.
func New(database Database, size int64, cacheBytes int) *State {
	return &State{
		database: database, size: size, committed: size, pruned: size,
		pins:      map[int64]int{},
		recentIDs: map[ledger.Hash]*settled{},
		cache:     newCache(cacheBytes),
	}
}

// Apply settles a transaction and returns its position. Bases are the versions of the written keys
// in a snapshot that is still open. Apply overwrites them with the versions that were replaced.
func (s *State) Apply(receipt *ledger.Receipt, leaf []byte, bases []Version) int64 {
	entry := &settled{
		id: receipt.ID, leaf: leaf, keys: make([]ledger.Key, len(bases)), links: make([]*link, len(bases)),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.position = s.size
	for i, write := range receipt.Writes {
		older := s.chain(write.Key)
		if older == nil {
			older = &link{Version: bases[i]}
		}
		bases[i] = older.Version
		newest := &link{Version: Version{Value: write.Stored(), Position: s.size}, time: receipt.Time, older: older}
		s.chains.Set(write.Key, newest)
		entry.keys[i], entry.links[i] = write.Key, newest
	}
	s.recent, s.recentIDs[entry.id] = append(s.recent, entry), entry
	s.size++
	return entry.position
}

// Committed records that Postgres holds the first size transactions, and lets go of the versions
// that no snapshot needs.
func (s *State) Committed(size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.committed = size
	for pin := range s.pins {
		size = min(size, pin)
	}
	for ; s.pruned < size; s.pruned++ {
		entry := s.recent[0]
		s.recent[0], s.recent = nil, s.recent[1:]
		delete(s.recentIDs, entry.id)
		for i, key := range entry.keys {
			entry.links[i].older = nil
			if s.chain(key) == entry.links[i] {
				s.cache.put(key, entry.links[i].Version)
				s.chains.Delete(key)
			}
		}
	}
}

func (s *State) chain(key ledger.Key) *link {
	newest, _ := s.chains.Get(key)
	return newest
}
