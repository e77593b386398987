package pgstore

import "context"

// UnfinishedImport follows the ledger's id in the head while an import is under way. An executor
// then takes the database for another ledger's, and so cannot fork a history that is half there.
const UnfinishedImport = " (its import is unfinished)"

// SetLedgerID changes the id in the head, if there is one.
func (s *Store) SetLedgerID(ctx context.Context, id string) error {
	_, err := s.reserved.Exec(ctx, `UPDATE head SET ledger = $1`, id)
	return err
}
