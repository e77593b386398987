package state

import (
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Snapshot is the state after a fixed number of transactions. It implements contract.Reader, and
// holds memory until it is closed.
type Snapshot struct {
	state *State
	size  int64
	// pin keeps every version from here on in the chains. Postgres may move on during a read, and
	// the chains are what corrects for that.
	pin int64
}

// Latest opens a snapshot of all that is settled.
func (s *State) Latest() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open(s.size)
}

// Durable opens a snapshot of all that is committed, which is all that may be shown outside.
func (s *State) Durable() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open(s.committed)
}

// At opens a snapshot after size transactions, or returns nil if its versions are gone.
func (s *State) At(size int64) *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size < s.pruned || size > s.size {
		return nil
	}
	return s.open(size)
}

func (s *State) open(size int64) *Snapshot {
	pin := min(size, s.committed)
	s.pins[pin]++
	return &Snapshot{state: s, size: size, pin: pin}
}

// Size is the number of transactions that the snapshot shows.
func (v *Snapshot) Size() int64 { return v.size }

// Close must be called once.
func (v *Snapshot) Close() {
	s := v.state
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins[v.pin]--
	if s.pins[v.pin] == 0 {
		delete(s.pins, v.pin)
	}
}

// Versions reads keys, with one query for all that are not in memory.
func (v *Snapshot) Versions(ctx context.Context, keys ...ledger.Key) ([]Version, error) {
	s := v.state
	versions := make([]Version, len(keys))
	var missing []ledger.Key
	var places []int
	s.mu.Lock()
	for i, key := range keys {
		if chain := s.chain(key); chain != nil {
			versions[i] = chain.before(v.size)
		} else if cached, found := s.cache.get(key); found {
			versions[i] = cached
		} else {
			missing, places = append(missing, key), append(places, i)
		}
	}
	s.mu.Unlock()
	if len(missing) == 0 {
		return versions, nil
	}

	loaded, err := s.database.Versions(ctx, missing)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, key := range missing {
		if chain := s.chain(key); chain != nil {
			versions[places[i]] = chain.before(v.size)
		} else {
			versions[places[i]] = loaded[i]
			s.cache.put(key, loaded[i])
		}
	}
	return versions, nil
}

// ManyVersions is Versions for keys whose values may be more than one transaction can read: those
// that transactions overwrite, or that a whole block needs.
func (v *Snapshot) ManyVersions(ctx context.Context, keys ...ledger.Key) ([]Version, error) {
	versions, err := v.Versions(ctx, keys...)
	if !errors.Is(err, contract.ErrReadTooLarge) {
		return versions, err
	}
	versions = versions[:0]
	for part := range slices.Chunk(keys, ledger.MaxReadBytes/ledger.MaxValueBytes) {
		loaded, err := v.Versions(ctx, part...)
		if err != nil {
			return nil, err
		}
		versions = append(versions, loaded...)
	}
	return versions, nil
}

// Bases returns what Apply needs to know of a receipt's writes.
func (v *Snapshot) Bases(ctx context.Context, receipt *ledger.Receipt) ([]Version, error) {
	keys := make([]ledger.Key, len(receipt.Writes))
	for i, write := range receipt.Writes {
		keys[i] = write.Key
	}
	return v.ManyVersions(ctx, keys...)
}

// Get implements contract.Reader.
func (v *Snapshot) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := v.Versions(ctx, keys...)
	return Values(versions), err
}

// Range implements contract.Reader.
func (v *Snapshot) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	// Taken again after the query, the changes cover every commit that the query may have seen.
	changes := func() contract.Changes { return v.changes(keys) }
	stored := func(limit int) ([]contract.Item, error) { return v.state.database.Range(ctx, keys, limit) }
	return contract.Overlay(changes, stored, limit)
}

func (v *Snapshot) changes(keys ledger.Range) contract.Changes {
	v.state.mu.Lock()
	defer v.state.mu.Unlock()
	changes := contract.Changes{}
	for key, chain := range v.state.chains.In(keys) {
		changes[key] = chain.before(v.size).Value
	}
	return changes
}

// Transaction implements contract.Reader.
func (v *Snapshot) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	v.state.mu.Lock()
	entry := v.state.recentIDs[id]
	v.state.mu.Unlock()
	if entry != nil && entry.position < v.size {
		return ledger.DecodeReceipt(entry.leaf)
	}
	return v.state.database.ReceiptBefore(ctx, id, v.size)
}

// History implements contract.Reader. Revisions from the pin on come from the chains, whether or not the database
// has them by now.
func (v *Snapshot) History(
	ctx context.Context, key ledger.Key, before int64, limit int,
) (revisions []contract.Revision, err error) {
	for _, writer := range v.recentWriters(key, min(before, v.size)) {
		revisions, err = contract.AppendRevision(revisions, key, writer.position, writer.leaf)
		if err != nil || len(revisions) == limit {
			return revisions, err
		}
	}
	older, err := v.state.database.Revisions(ctx, key, min(before, v.pin), limit-len(revisions))
	return append(revisions, older...), err
}

func (v *Snapshot) recentWriters(key ledger.Key, before int64) (writers []*settled) {
	s := v.state
	s.mu.Lock()
	defer s.mu.Unlock()
	// A chain's last link only says what the database held.
	for l := s.chain(key); l != nil && l.older != nil && l.Position >= v.pin; l = l.older {
		if l.Position < before {
			writers = append(writers, s.recent[l.Position-s.pruned])
		}
	}
	return writers
}
