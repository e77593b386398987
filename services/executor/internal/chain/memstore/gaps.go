package memstore

import (
	"context"
	"maps"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Gaps implements chain.Store.
func (s *Store) Gaps(context.Context) (chain.Gaps, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.gaps), nil
}

// SaveGaps implements chain.Store.
func (s *Store) SaveGaps(_ context.Context, gaps chain.Gaps) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps = maps.Clone(gaps)
	return nil
}
